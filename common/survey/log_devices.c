#include "survey/log_devices.h"

#include <string.h>

#include "base/text.h"
#include "read/block_device.h"
#include "read/pci_sysfs.h"
#include "state/job_store.h"

/* What the kernel rules keep as evidence, and two of their counters. */
#define RECOVERIES "pcie_recovery"
#define FIRMWARE_SOURCES "pcie_error_source"
#define FIRMWARE_ERRORS "logged_pcie"
#define CORRECTED_ERRORS "logged_aer"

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
	facts_note(facts, "a kernel record of %s is not checked, as the node has no such %s",
		   pci_format(device->pci).text, device->kind == DEVICE_GPU ? "GPU" : "NIC");
	return true;
}

static bool has_link(const struct source *source, struct pci_address pci, const char *name)
{
	char target[PATH_MAX];

	return sysroot_read_link(source->root, target, PCI_DEVICE "/%s", pci_format(pci).text,
				 name) == 0;
}

/* A device that failed to start, and has no driver now, has not been dealt with since. */
static void confirm_by_binding(const struct source *source, struct log_event *event)
{
	const struct device *device = &event->verdict.device;

	if (!sysroot_has(source->root, PCI_DEVICE, pci_format(device->pci).text))
		return;
	if (has_link(source, device->pci, "physfn")) {
		finding_only_warn(&event->verdict, ", but it is a virtual function");
	} else if (!has_link(source, device->pci, "driver")) {
		event->needs_confirming = false;
		event->time_s = fact_or(source->facts->host.uptime_s, event->time_s);
	} else if (device->kind == DEVICE_NIC) {
		finding_only_warn(&event->verdict, ", but it has a driver now");
	}
}

/* Whether it is certain that no GPU, NVSwitch or NIC is at or below `port`. */
static bool is_off_path(const struct source *source, struct pci_address port)
{
	struct file_names names = { 0 };
	bool off_path = fact_true(source->facts->host.bus_listed) &&
			sysroot_list(source->root, &names, PCI_DEVICES) == 0;

	LIST_EACH (name, &names) {
		struct pci_address pci;

		if (off_path && pci_parse(name->text, &pci) &&
		    pci_sysfs_is_at_or_below(source->root, pci, port))
			off_path = !facts_find_gpu(source->facts, pci) &&
				   !pci_sysfs_may_carry_jobs(source->root, pci);
	}
	LIST_FREE(&names);
	return off_path;
}

/* The kernel recovers by resetting a port, and with it all that is below. */
static bool was_recovered_off_path(const struct source *source, const struct log_event *error)
{
	LIST_EACH (recovery, &source->facts->events)
		if (strcmp(recovery->counter, RECOVERIES) == 0 &&
		    recovery->sequence.value > error->sequence.value &&
		    pci_sysfs_is_at_or_below(source->root, error->verdict.device.pci,
					     recovery->verdict.device.pci) &&
		    is_off_path(source, recovery->verdict.device.pci))
			return true;
	return false;
}

/* The firmware's errors are counted for the whole node, and can drain it. Those of a device that no
 * job needs go to that device's own count, which only warns. */
static void discount_firmware_errors(const struct source *source, struct log_event *origin)
{
	LIST_EACH (total, &source->facts->events)
		if (strcmp(total->counter, FIRMWARE_ERRORS) == 0)
			total->count -= origin->count < total->count ? origin->count : total->count;
	TEXT_COPY(origin->counter, CORRECTED_ERRORS);
}

/* A mapped device that has been taken down again was a job's or a container's. */
static bool is_jobs_disk(const struct sysroot *root, const char *disk)
{
	if (text_after(disk, "dm-") && sysroot_has(root, "sys/class/block") &&
	    !sysroot_has(root, "sys/class/block/%s", disk))
		return true;
	return block_device_is_users(root, disk);
}

static void weigh(const struct source *source, struct log_event *event)
{
	struct finding *verdict = &event->verdict;
	const struct device *device = &verdict->device;

	if (strcmp(event->counter, FIRMWARE_SOURCES) == 0 && is_off_path(source, device->pci))
		discount_firmware_errors(source, event);
	if (verdict->status != STATUS_FAIL)
		return;
	if (event->needs_confirming && device->pci.known)
		confirm_by_binding(source, event);
	else if (device->kind == DEVICE_PCI && was_recovered_off_path(source, event))
		finding_only_warn(verdict, ", recovered, with no GPU or NIC below it");
	else if (device->kind == DEVICE_HOST && is_jobs_disk(source->root, device->name))
		finding_only_warn(verdict, ", but it is not one of the node's disks");
}

void log_devices_weigh(const struct source *source, struct facts *log)
{
	struct facts with_log = *source->facts;
	struct source view = *source;

	with_log.events = log->events;
	view.facts = &with_log;
	LIST_EACH (event, &log->events)
		weigh(&view, event);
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
		weigh(source, event);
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
