/* The commands that `fleet status` ends with. They hold only nodes' names, which have been checked,
 * and PCI addresses. Pasted whole, they resume no node that has an active fault. */
#include <string.h>

#include "worklist.h"

struct choice {
	enum task task;
	bool held;       /* only nodes that are */
	bool in_service; /* likewise */
	struct pci_address
		gpu; /* if known: only nodes not in service, on which it is to be reset */
};

static bool needs_reset(const struct open_fault *fault)
{
	return open_fault_stands(fault) && fault->finding.action == ACTION_RESET_GPU &&
	       fault->finding.device.pci.known;
}

static bool is_chosen(const struct work_item *item, const void *context)
{
	const struct choice *choice = context;
	bool has_gpu = !choice->gpu.known;

	LIST_EACH (fault, &item->faults)
		has_gpu |= needs_reset(fault) && pci_same(fault->finding.device.pci, choice->gpu);
	if (item->phase == NODE_IN_SERVICE ? choice->gpu.known : choice->in_service)
		return false;
	return item->task == choice->task && has_gpu && (item->hold || !choice->held);
}

static const char *remote_shell(const char *hosts)
{
	return strpbrk(hosts, "[,") ? "clush -w" : "ssh";
}

/* On a node in service, a job could start in the middle of a reset. */
static void add_resets(const struct worklist *list, struct words *commands)
{
	struct words done = { 0 };

	LIST_EACH (item, list) {
		LIST_EACH (fault, &item->faults) {
			const struct choice choice = { TASK_RESET,
						       .gpu = fault->finding.device.pci };

			if (item->task != TASK_RESET || !needs_reset(fault) ||
			    words_have(&done, pci_format(choice.gpu).text))
				continue;

			char *hosts = worklist_hosts(list, is_chosen, &choice);

			words_add(&done, "%s", pci_format(choice.gpu).text);
			if (hosts[0])
				words_add(commands, "%s '%s' nvidia-smi --gpu-reset -i %s",
					  remote_shell(hosts), hosts, pci_format(choice.gpu).text);
			free(hosts);
		}
	}
	words_free(&done);

	char *in_service =
		worklist_hosts(list, is_chosen, &(struct choice){ TASK_RESET, .in_service = true });

	if (in_service[0])
		words_add(commands, "scontrol reboot '%s'", in_service);
	free(in_service);
}

static void add_task(const struct worklist *list, enum task task, const char *hosts,
		     struct words *commands)
{
	switch (task) {
	case TASK_REPLACE:
		words_add(commands,
			  "# replace: save the evidence first; the runbook has each repair");
		words_add(commands,
			  "%s '%s' 'gpu-nhc collect --archive /root/gpu-nhc-$(date "
			  "+%%FT%%H%%M).tar.gz'",
			  remote_shell(hosts), hosts);
		break;
	case TASK_REBOOT:
		words_add(commands, "# reboot: each waits for its jobs to end");
		words_add(commands, "scontrol reboot '%s'", hosts);
		break;
	case TASK_RESET:
		words_add(commands,
			  "# reset: once their jobs have ended; those in service by a reboot");
		add_resets(list, commands);
		break;
	case TASK_CONFIGURE:
		words_add(commands, "# configure: see what clears each fault, and correct that");
		words_add(commands, "%s '%s' gpu-nhc status", remote_shell(hosts), hosts);
		break;
	default:
		words_add(commands, "# resume: no fault is active, but they wait for an admin");
		words_add(commands, "scontrol update nodename='%s' state=resume", hosts);
	}
}

void worklist_add_commands(const struct worklist *list, enum task task, struct words *commands)
{
	char *hosts = worklist_hosts(list, is_chosen, &(struct choice){ task });
	char *held = worklist_hosts(list, is_chosen, &(struct choice){ task, .held = true });

	if (hosts[0] && task != TASK_NOTHING)
		add_task(list, task, hosts, commands);
	if (held[0] && task < TASK_RESUME)
		words_add(commands, "# and after that: scontrol update nodename='%s' state=resume",
			  held);
	free(hosts);
	free(held);
}
