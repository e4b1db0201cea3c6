#include <stdio.h>

#include "base/log.h"
#include "command.h"
#include "report/reason.h"
#include "state/store.h"

struct clearing {
	const char *accept;
	struct device accepted;
	struct findings cleared;
};

static bool is_cleared(const struct fault *fault, const struct clearing *clearing)
{
	const struct device *device = &fault->finding.device;

	return !clearing->accept || pci_same(device->pci, clearing->accepted.pci) ||
	       (clearing->accepted.kind != DEVICE_NODE &&
		device_same_place(device, &clearing->accepted));
}

static void clear(struct state *state, void *context)
{
	struct clearing *clearing = context;

	if (clearing->accept)
		clearing->accepted = inventory_forget(&state->inventory, clearing->accept);
	LIST_EACH (fault, &state->faults)
		if (is_cleared(fault, clearing))
			*LIST_APPEND(&clearing->cleared) = fault->finding;
	LIST_REMOVE_IF(fault, &state->faults, is_cleared(fault, clearing));
}

static void print_result(const struct clearing *clearing)
{
	if (clearing->accept)
		log_notice("%s is no longer expected as it was", clearing->accept);
	LIST_EACH (finding, &clearing->cleared)
		log_notice("cleared: %s", reason_describe(finding).text);
	if (!clearing->accept && !clearing->cleared.count)
		puts("no fault is open");
}

int command_clear(struct setup *setup, const struct invocation *invocation)
{
	struct clearing clearing = { .accept = invocation->accept };
	struct state state = { 0 };
	struct error err;
	int rc = config_require_state_dir(&setup->config, &err);

	if (rc == 0)
		rc = store_update(setup->config.state_dir, &state, clear, &clearing, &err);
	if (rc == 0 && clearing.accept && clearing.accepted.kind == DEVICE_NODE)
		rc = error_set(&err,
			       "the inventory has no device '%s'; give a name or a PCI address "
			       "from 'gpu-nhc check'",
			       clearing.accept);
	if (rc < 0)
		log_error("%s", err.text);
	else
		print_result(&clearing);
	LIST_FREE(&clearing.cleared);
	state_free(&state);
	return rc < 0 ? EXIT_USAGE : EXIT_HEALTHY;
}
