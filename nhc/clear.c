#include <string.h>

#include "base/text.h"
#include "command.h"
#include "report/reason.h"

static bool is_of_device(const struct fault *fault, const struct device *accepted)
{
	const struct device *device = &fault->finding.device;

	return pci_same(device->pci, accepted->pci) || device_same_place(device, accepted);
}

/* `accepted` is NULL for every fault. */
static void close_faults(struct state *state, const struct device *accepted, struct events *events)
{
	LIST_EACH (fault, &state->faults)
		if (!accepted || is_of_device(fault, accepted))
			event_name_finding(events_add(events, "clear", "cleared: %s",
						      reason_describe(&fault->finding).text),
					   &fault->finding);
	LIST_REMOVE_IF(fault, &state->faults, !accepted || is_of_device(fault, accepted));
}

static void clear_all(struct state *state, void *context)
{
	struct amendment *amendment = context;

	close_faults(state, NULL, &amendment->events);
	if (state->log_lost)
		events_add(&amendment->events, "clear",
			   "cleared: the warning about lost kernel messages");
	state->log_lost = 0;
	state->flickers.count = 0;
	state->drain.cleared = true;
	if (!state->drain.hold)
		return;
	events_add(&amendment->events, "clear",
		   "cleared: the hold, and the offences that led to it");
	state_pardon(state);
}

static void forget_figures(struct state *state, const char *check, struct events *events)
{
	gpu_tests_forget_figures(&state->gpu_tests, check);
	if (strcmp(check, SWEEP_CHECK) != 0) {
		events_add(events, "accept",
			   "accepted: the GPUs' earlier test results are discarded");
		return;
	}
	state->good_sweeps.count = 0;
	events_add(events, "accept", "accepted: the node's earlier sweep results are discarded");
}

static void accept_device(struct state *state, void *context)
{
	struct amendment *amendment = context;
	const char *name = amendment->input;
	const struct device accepted = inventory_forget(&state->inventory, name);

	if (text_has_word(AUTOMATIC_CHECKS, " ", name)) {
		forget_figures(state, name, &amendment->events);
		return;
	}
	if (accepted.kind == DEVICE_NODE) {
		error_set(&amendment->refusal,
			  "the inventory has no device '%s'; give a name or a PCI address from "
			  "'gpu-nhc status' or 'gpu-nhc check --verbose'",
			  name);
		return;
	}
	event_name_device(events_add(&amendment->events, "accept",
				     "accepted: the present state of %s is now the baseline", name),
			  &accepted);
	close_faults(state, &accepted, &amendment->events);
}

int command_clear(struct setup *setup, const struct invocation *invocation)
{
	return amend_state(&setup->config, invocation->accept ? accept_device : clear_all,
			   &(struct amendment){ .input = invocation->accept }, "no fault is open");
}
