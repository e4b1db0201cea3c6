#include "survey/earlier_reading.h"

#include <string.h>

#include "accel/accel.h"
#include "base/text.h"
#include "model/facts_json.h"

#define COPY_ALL(list)                 \
	LIST_EACH (item, &facts->list) \
	*LIST_APPEND(&copy.list) = *item

struct facts earlier_reading_copy(const struct facts *facts)
{
	struct facts copy = { .host = facts->host };

	COPY_ALL(gpus);
	COPY_ALL(ports);
	COPY_ALL(links);
	COPY_ALL(interfaces);
	/* A GPU that has stopped answering is to be named. And its processes are no condition: they
	 * end, and the driver may be slow just because it is freeing their memory. */
	LIST_EACH (gpu, &copy.gpus) {
		struct gpu_health *health = &gpu->health;

		if (fact_is(health->access, ACCESS_OK))
			health->access = fact_absent();
		health->memory_used_mib = health->processes_listed = health->holders_read =
			health->unowned_mib = health->ended_processes = fact_absent();
	}
	return copy;
}

static void keep_if_unreadable(struct fact *now, struct fact earlier)
{
	if (now->state == FACT_UNREADABLE)
		*now = fact_or(earlier, *now);
}

static void restore_gpus(const struct source *source, const struct facts *earlier)
{
	struct facts *facts = source->facts;
	bool driver_answered = fact_measured(facts->host.driver_fault);

	LIST_EACH (gpu, &facts->gpus)
		driver_answered |=
			gpu_vendor(gpu)->has_library && fact_measured(gpu->health.access);
	if (!driver_answered && fact_measured(earlier->host.driver_fault)) {
		facts->host.driver_fault = earlier->host.driver_fault;
		TEXT_COPY(facts->host.driver_trouble, earlier->host.driver_trouble);
	}
	LIST_EACH (before, &earlier->gpus) {
		struct gpu *gpu = facts_find_gpu(facts, before->pci);

		if (!gpu)
			continue;
		if (!gpu->health.counters.count)
			gpu->health.counters = before->health.counters;
		facts_keep_health(gpu, before);
		accel_update_recording(source, gpu);
	}
}

static void restore_ports(struct facts *facts, const struct facts *earlier)
{
	LIST_EACH (before, &earlier->ports) {
		struct port *port = facts_add_port(facts, before->nic, before->number);

		if (port && port->state.state == FACT_UNREADABLE && fact_measured(before->state))
			*port = *before;
		else if (port)
			keep_if_unreadable(&port->rate_mbps, before->rate_mbps);
	}
}

static void restore_links(struct facts *facts, const struct facts *earlier)
{
	LIST_EACH (before, &earlier->links) {
		const size_t count = facts->links.count;
		struct link *link = before->pci.known ? facts_add_link(facts, before->pci) : NULL;

		if (link && facts->links.count > count) {
			*link = *before;
		} else if (link) {
			keep_if_unreadable(&link->width, before->width);
			keep_if_unreadable(&link->speed_mts, before->speed_mts);
		}
	}
}

static void restore_interfaces(struct facts *facts, const struct facts *earlier)
{
	LIST_EACH (before, &earlier->interfaces) {
		const size_t count = facts->interfaces.count;
		struct interface *interface = facts_add_interface(facts, before->name);

		if (interface && facts->interfaces.count > count)
			*interface = *before;
	}
}

void earlier_reading_restore(const struct source *source, const struct facts *earlier)
{
	struct facts *facts = source->facts;

	restore_gpus(source, earlier);
	restore_ports(facts, earlier);
	restore_links(facts, earlier);
	if (facts->host.interfaces_listed.state == FACT_UNREADABLE)
		restore_interfaces(facts, earlier);
}
