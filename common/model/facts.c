#include "model/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

const char *const affinity_names[] = { "PIX", "PXB", "PHB", "NODE", "SYS", NULL };

void facts_free(struct facts *facts)
{
	LIST_FREE(&facts->gpus);
	LIST_FREE(&facts->ports);
	LIST_FREE(&facts->links);
	LIST_FREE(&facts->events);
	LIST_FREE(&facts->notes);
}

struct gpu *facts_find_gpu(const struct facts *facts, struct pci_address pci)
{
	LIST_EACH (gpu, &facts->gpus)
		if (pci_compare(gpu->pci, pci) == 0)
			return gpu;
	return NULL;
}

struct gpu *facts_add_gpu(struct facts *facts, struct pci_address pci)
{
	struct gpu *gpu = facts_find_gpu(facts, pci);

	if (gpu || facts->gpus.count == MOST_DEVICES)
		return gpu;
	gpu = LIST_APPEND(&facts->gpus);
	gpu->pci = pci;
	return gpu;
}

struct port *facts_add_port(struct facts *facts, const char *nic, int64_t number)
{
	LIST_EACH (port, &facts->ports)
		if (!port->missing && port->number == number && strcmp(port->nic, nic) == 0)
			return port;
	if (facts->ports.count >= MOST_DEVICES)
		return NULL;

	struct port *port = LIST_APPEND(&facts->ports);

	TEXT_COPY(port->nic, nic);
	port->number = number;
	return port;
}

struct link *facts_add_link(struct facts *facts, struct pci_address pci)
{
	LIST_EACH (link, &facts->links)
		if (pci_compare(link->pci, pci) == 0)
			return link;
	if (facts->links.count == MOST_DEVICES)
		return NULL;

	struct link *link = LIST_APPEND(&facts->links);

	link->pci = pci;
	return link;
}

const struct port *facts_find_nic(const struct facts *facts, struct pci_address pci)
{
	LIST_EACH (port, &facts->ports)
		if (pci_same(port->pci, pci))
			return port;
	return NULL;
}

void facts_add_event(struct facts *facts, const struct log_event *event)
{
	struct log_event *mildest = NULL;

	LIST_EACH (earlier, &facts->events) {
		if (finding_same_subject(&earlier->verdict, &event->verdict) &&
		    earlier->verdict.status == event->verdict.status &&
		    strcmp(earlier->verdict.message, event->verdict.message) == 0) {
			earlier->count += event->count;
			earlier->sequence = event->sequence;
			earlier->time_s = event->time_s;
			return;
		}
		if (earlier->verdict.status < event->verdict.status)
			mildest = earlier;
	}
	if (facts->events.count < MOST_LOG_EVENTS) {
		*LIST_APPEND(&facts->events) = *event;
		return;
	}
	facts_note(facts, "only %d different kernel messages are listed", MOST_LOG_EVENTS);
	if (mildest)
		*mildest = *event;
}

void facts_note(struct facts *facts, const char *format, ...)
{
	struct note raw;
	struct note note;
	va_list args;

	va_start(args, format);
	vsnprintf(raw.text, sizeof(raw.text), format, args);
	va_end(args);
	TEXT_COPY(note.text, raw.text);
	LIST_EACH (earlier, &facts->notes)
		if (strcmp(earlier->text, note.text) == 0)
			return;
	*LIST_APPEND(&facts->notes) = note;
}

static int by_address(const void *a, const void *b)
{
	return pci_compare(((const struct gpu *)a)->pci, ((const struct gpu *)b)->pci);
}

void facts_order_gpus(struct facts *facts, bool complete)
{
	int64_t index = 0;

	LIST_SORT(&facts->gpus, by_address);
	LIST_EACH (gpu, &facts->gpus)
		gpu->index = complete && gpu->pci.known ? fact_of(index++) : fact_absent();
}

bool gpu_is_present(const struct gpu *gpu)
{
	return !fact_is(gpu->on_bus, false);
}

bool gpu_is_nvidia(const struct gpu *gpu)
{
	return !fact_is(gpu->vendor, VENDOR_AMD);
}

bool gpu_wants_driver(const struct gpu *gpu)
{
	return !gpu->out_of_scope && gpu_is_present(gpu) && gpu_is_nvidia(gpu);
}

struct device gpu_device(const struct gpu *gpu)
{
	struct device device = { .kind = DEVICE_GPU, .pci = gpu->pci, .name = "gpu" };

	if (fact_measured(gpu->index))
		TEXT_APPEND(device.name, "%lld", (long long)gpu->index.value);
	TEXT_COPY(device.part, gpu->uuid);
	return device;
}

struct device port_device(const struct port *port)
{
	struct device device = { .kind = DEVICE_NIC, .pci = port->pci, .port = port->number };

	TEXT_COPY(device.name, port->nic);
	if (port->number != 1)
		TEXT_APPEND(device.name, ":%lld", (long long)port->number);
	TEXT_COPY(device.part, port->guid);
	return device;
}

struct device facts_device(const struct facts *facts, enum device_kind kind, struct pci_address pci)
{
	const struct gpu *gpu = kind == DEVICE_GPU ? facts_find_gpu(facts, pci) : NULL;
	const struct port *port = kind == DEVICE_NIC ? facts_find_nic(facts, pci) : NULL;
	struct device device = { .kind = kind, .pci = pci };

	if (gpu)
		return gpu_device(gpu);
	if (kind != DEVICE_NODE)
		TEXT_COPY(device.name, port ? port->nic : device_kind_names[kind]);
	return device;
}
