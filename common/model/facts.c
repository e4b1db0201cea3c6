#include "model/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

void facts_free(struct facts *facts)
{
	LIST_FREE(&facts->gpus);
	LIST_FREE(&facts->ports);
	LIST_FREE(&facts->ignored_ports);
	LIST_FREE(&facts->adapters);
	LIST_FREE(&facts->interfaces);
	LIST_FREE(&facts->cables);
	LIST_FREE(&facts->hops);
	LIST_FREE(&facts->links);
	LIST_FREE(&facts->dimms);
	LIST_FREE(&facts->mounts);
	LIST_FREE(&facts->lookups);
	LIST_FREE(&facts->scripts);
	LIST_FREE(&facts->details);
	LIST_FREE(&facts->holders);
	LIST_FREE(&facts->events);
	disks_free(&facts->disks);
	LIST_FREE(&facts->sel.events);
	benchmarks_free(&facts->benchmarks);
	LIST_FREE(&facts->notes);
}

struct gpu *facts_find_gpu(const struct facts *facts, struct pci_address pci)
{
	LIST_EACH (gpu, &facts->gpus)
		if (pci_same(gpu->pci, pci))
			return gpu;
	return NULL;
}

const struct adapter *facts_find_adapter(const struct facts *facts, struct pci_address pci)
{
	LIST_EACH (adapter, &facts->adapters)
		if (pci_same(adapter->pci, pci))
			return adapter;
	return NULL;
}

struct gpu *facts_add_gpu_like(struct facts *facts, const struct gpu *key)
{
	struct gpu *found = facts_find_gpu(facts, key->pci);

	LIST_EACH (gpu, &facts->gpus)
		if (!found && gpu_is_like(gpu, key) &&
		    (key->pci.known || !gpu->pci.known || fact_measured(gpu->tool_index)))
			found = gpu;
	if (!found && facts->gpus.count == MOST_DEVICES)
		return NULL;
	if (!found)
		found = LIST_APPEND(&facts->gpus);
	if (key->pci.known)
		found->pci = key->pci;
	if (!found->uuid[0])
		TEXT_COPY(found->uuid, key->uuid);
	found->vendor = fact_or(found->vendor, key->vendor);
	found->tool_index = fact_or(found->tool_index, key->tool_index);
	return found;
}

struct gpu *facts_add_gpu(struct facts *facts, struct pci_address pci)
{
	return facts_add_gpu_like(facts, &(struct gpu){ .pci = pci });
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

struct hop *facts_find_hop(const struct facts *facts, struct pci_address pci)
{
	LIST_EACH (hop, &facts->hops)
		if (pci_same(hop->pci, pci))
			return hop;
	return NULL;
}

struct hop *facts_add_hop(struct facts *facts, struct pci_address pci)
{
	struct hop *hop = facts_find_hop(facts, pci);

	if (!hop && facts->hops.count < MOST_DEVICES) {
		hop = LIST_APPEND(&facts->hops);
		hop->pci = pci;
	}
	return hop;
}

/* facts_add_TYPE, for the records that go by their `name`. */
#define DEFINE_ADDER(type, list)                                             \
	struct type *facts_add_##type(struct facts *facts, const char *name) \
	{                                                                    \
		LIST_EACH (known, &facts->list)                              \
			if (strcmp(known->name, name) == 0)                  \
				return known;                                \
		if (facts->list.count == MOST_DEVICES)                       \
			return NULL;                                         \
		TEXT_COPY(LIST_APPEND(&facts->list)->name, name);            \
		return &facts->list.items[facts->list.count - 1];            \
	}

// clang-format off
DEFINE_ADDER(interface, interfaces)
DEFINE_ADDER(dimm, dimms)
DEFINE_ADDER(mount, mounts)
DEFINE_ADDER(script, scripts)
static DEFINE_ADDER(detail, details)

struct lookup *facts_add_lookup(struct facts *facts, enum requirement_kind kind, const char *name)
{
	LIST_EACH (known, &facts->lookups)
		if (known->kind == kind && strcmp(known->name, name) == 0)
			return known;

	struct lookup *lookup = LIST_APPEND(&facts->lookups);

	lookup->kind = kind;
	TEXT_COPY(lookup->name, name);
	return lookup;
}

const char *facts_driver_version(const struct facts *facts)
{
	return facts->host.driver_version[0] ? facts->host.driver_version
					     : facts_detail(facts, "versions.amdgpu");
}

void facts_set_detail(struct facts *facts, const char *name, const char *value)
// clang-format on
{
	struct detail *detail =
		value[0] && strcmp(value, "N/A") != 0 ? facts_add_detail(facts, name) : NULL;

	if (detail)
		TEXT_COPY(detail->value, value);
}

const char *facts_detail(const struct facts *facts, const char *name)
{
	LIST_EACH (detail, &facts->details)
		if (strcmp(detail->name, name) == 0)
			return detail->value;
	return "";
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
	struct log_event *milder = NULL;

	LIST_EACH (earlier, &facts->events) {
		if (finding_same_subject(&earlier->verdict, &event->verdict) &&
		    earlier->verdict.status == event->verdict.status &&
		    strcmp(earlier->verdict.message, event->verdict.message) == 0) {
			earlier->count += event->count;
			earlier->verdict.boots |= event->verdict.boots;
			earlier->sequence = event->sequence;
			earlier->time_s = event->time_s;
			return;
		}
		if (earlier->verdict.status < event->verdict.status)
			milder = earlier;
	}
	if (facts->events.count < MOST_LOG_EVENTS) {
		*LIST_APPEND(&facts->events) = *event;
		return;
	}
	facts_note(facts, "only %d different kernel messages are listed", MOST_LOG_EVENTS);
	if (milder)
		*milder = *event;
}

void notes_add(struct notes *notes, const char *text)
{
	struct note note;

	TEXT_COPY(note.text, text);
	LIST_EACH (earlier, notes)
		if (strcmp(earlier->text, note.text) == 0)
			return;
	*LIST_APPEND(notes) = note;
}

void facts_note(struct facts *facts, const char *format, ...)
{
	struct note note;
	va_list args;

	va_start(args, format);
	text_copy_formatted(note.text, sizeof(note.text), format, args);
	va_end(args);
	notes_add(&facts->notes, note.text);
}

static int by_address(const void *a, const void *b)
{
	const struct gpu *first = a;
	const struct gpu *second = b;
	const int order = pci_compare(first->pci, second->pci);

	return order ? order
		     : (first->tool_index.value > second->tool_index.value) -
			       (first->tool_index.value < second->tool_index.value);
}

void facts_order_gpus(struct facts *facts, bool complete)
{
	int64_t index = 0;

	LIST_SORT(&facts->gpus, by_address);
	LIST_EACH (gpu, &facts->gpus)
		gpu->index = complete && gpu->pci.known ? fact_of(index++) : gpu->tool_index;
}

struct device facts_device(const struct facts *facts, enum device_kind kind, struct pci_address pci)
{
	const struct gpu *gpu = facts_find_gpu(facts, pci);
	const struct port *port = facts_find_nic(facts, pci);
	const struct hop *hop = facts_find_hop(facts, pci);
	struct device device = { .kind = kind, .pci = pci };

	if (kind == DEVICE_PCI && (gpu || port || hop))
		device.kind = gpu ? DEVICE_GPU : port ? DEVICE_NIC : hop->kind;
	if (gpu && device.kind == DEVICE_GPU)
		return gpu_device(gpu);
	if (port && device.kind == DEVICE_NIC) {
		TEXT_COPY(device.name, port->nic);
		TEXT_COPY(device.serial, port->serial);
		TEXT_COPY(device.slot, port->slot);
	} else if (kind != DEVICE_NODE) {
		TEXT_COPY(device.name, device_kind_names[device.kind]);
	}
	return device;
}
