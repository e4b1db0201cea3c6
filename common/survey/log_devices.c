#include "survey/log_devices.h"

#include "state/job_store.h"

static bool has_or_had(const struct source *source, const struct device *device)
{
	if (device->kind == DEVICE_GPU && facts_find_gpu(source->facts, device->pci))
		return true;
	LIST_EACH (known, &source->earlier->inventory)
		if (known->device.kind == device->kind && pci_same(known->device.pci, device->pci))
			return true;
	/* A NIC whose firmware has failed leaves the list of RDMA devices, but not the bus. */
	return device->kind == DEVICE_NIC &&
	       sysroot_has(source->root, "sys/bus/pci/devices/%s", pci_format(device->pci).text);
}

static bool is_not_judged(const struct source *source, const struct device *device)
{
	struct facts *facts = source->facts;
	const struct gpu *gpu = facts_find_gpu(facts, device->pci);

	if (device->kind != DEVICE_GPU && device->kind != DEVICE_NIC)
		return false;
	if (!device->pci.known || !fact_true(facts->host.bus_listed) || has_or_had(source, device))
		return device->kind == DEVICE_GPU && gpu && gpu->set_aside;
	facts_note(facts, "a kernel record of %s is not judged, as the node has no such %s",
		   pci_format(device->pci).text, device->kind == DEVICE_GPU ? "GPU" : "NIC");
	return true;
}

/* Each prolog and epilog judges the log, so the jobs that have a GPU now had it for all records
 * that are new. With jobs of several users on it, nobody is named. */
static struct job_run find_run(const struct job_records *running, const struct log_event *event)
{
	struct job_run run = { .id = 0 };

	LIST_EACH (record, running) {
		if (!pci_set_has(&record->devices.gpus, event->verdict.device.pci) ||
		    !fact_measured(record->log_mark) ||
		    record->log_mark.value > event->sequence.value)
			continue;
		if (run.id && run.uid != record->job.uid)
			return (struct job_run){ .id = 0 };
		if (!run.id || record->job.id < run.id)
			run = job_run_of(&record->job);
	}
	return run;
}

void log_devices_resolve(const struct source *source)
{
	struct facts *facts = source->facts;
	struct job_records running = { 0 };
	bool listed = !source->config->state_dir[0];

	LIST_REMOVE_IF(event, &facts->events, is_not_judged(source, &event->verdict.device));
	LIST_EACH (event, &facts->events) {
		if (event->verdict.device.kind != DEVICE_GPU)
			continue;
		if (!listed)
			job_store_list_running(source->config->state_dir, facts->host.boot_id,
					       &running);
		listed = true;
		event->verdict.during = find_run(&running, event);
	}
	job_records_free(&running);
}
