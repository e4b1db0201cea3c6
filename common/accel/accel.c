#include <string.h>

#include "accel/ops.h"
#include "base/text.h"

const struct accel_ops *const accel_makers[VENDOR_COUNT] = {
	[VENDOR_NVIDIA] = &nvidia_ops,
	[VENDOR_AMD] = &amd_ops,
	[VENDOR_INTEL] = &intel_max_ops,
	[VENDOR_HABANA] = &gaudi_ops,
};

static const struct accel_ops *ops_of(const struct gpu *gpu)
{
	static const struct accel_ops none;

	return fact_measured(gpu->vendor) ? accel_makers[gpu->vendor.value] : &none;
}

void accel_add_list_readers(struct readers *readers)
{
	*LIST_APPEND(readers) = accel_bus_reader();
	for (size_t id = 0; id < VENDOR_COUNT; id++)
		if (accel_makers[id]->list_reader)
			*LIST_APPEND(readers) = accel_makers[id]->list_reader();
}

void accel_compare_lists(struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (fact_true(facts->host.bus_listed))
			gpu->on_bus = fact_or(gpu->on_bus, fact_of(false));
	for (size_t id = 0; id < VENDOR_COUNT; id++)
		if (accel_makers[id]->compare_lists)
			accel_makers[id]->compare_lists(facts);
}

const char *accel_why_set_aside(const struct source *source, const struct gpu *gpu)
{
	return ops_of(gpu)->why_set_aside ? ops_of(gpu)->why_set_aside(source, gpu) : NULL;
}

void gpu_reader_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct gpu *gpu = facts_find_gpu(reader->source->facts, reader->gpu);

	/* Its facts had arrived, and only the shutdown hung. */
	if (gpu->health.access.state != FACT_ABSENT)
		return;
	gpu->health.access = trouble->stuck_for_long ? fact_of(ACCESS_STUCK) : fact_unreadable();
	TEXT_COPY(gpu->health.trouble, trouble->why.text);
}

static void read_gpu(const struct reader *reader)
{
	const struct gpu *known = facts_find_gpu(reader->source->facts, reader->gpu);
	struct gpu gpu = { .pci = reader->gpu };
	struct facts part = { 0 };

	ops_of(known)->read_gpu(reader->source, known, &gpu, &part);
	*LIST_APPEND(&part.gpus) = gpu;
	reader_send(reader, &part);
}

/* Its name is stored with a stuck reader. */
static void add_gpu_reader(struct readers *readers, const struct gpu *gpu)
{
	const char *drivers = gpu_vendor(gpu)->drivers;
	struct reader *reader = LIST_APPEND(readers);

	*reader = (struct reader){ .read = read_gpu, .missed = gpu_reader_missed, .gpu = gpu->pci };
	TEXT_FORMAT(reader->name, "%.*s %s", (int)strcspn(drivers, " "), drivers,
		    pci_format(gpu->pci).text);
}

static struct accel_reading share_of(const struct accel_reading *reading, size_t id)
{
	struct accel_reading share = *reading;

	share.gpus.count = 0;
	LIST_EACH (gpu, &reading->source->facts->gpus)
		if (fact_is(gpu->vendor, (int64_t)id) && pci_set_has(&reading->gpus, gpu->pci))
			pci_set_add(&share.gpus, gpu->pci);
	return share;
}

void accel_start_reading(const struct accel_reading *reading)
{
	LIST_EACH (gpu, &reading->source->facts->gpus)
		if (pci_set_has(&reading->gpus, gpu->pci) && ops_of(gpu)->read_gpu &&
		    !fact_is(gpu->bound, false))
			add_gpu_reader(reading->readers, gpu);
	for (size_t id = 0; id < VENDOR_COUNT; id++) {
		const struct accel_reading share = share_of(reading, id);

		if (accel_makers[id]->start_reading)
			accel_makers[id]->start_reading(&share);
	}
}

int64_t accel_await_reading(const struct accel_reading *reading, struct deadline deadline,
			    struct deadline latest)
{
	int64_t moved_ms = 0;

	for (size_t id = 0; id < VENDOR_COUNT; id++) {
		const struct accel_reading share = share_of(reading, id);

		if (accel_makers[id]->await_reading)
			moved_ms += accel_makers[id]->await_reading(&share, deadline, latest);
	}
	return moved_ms;
}

void accel_finish_reading(const struct accel_reading *reading, struct deadline deadline)
{
	for (size_t id = 0; id < VENDOR_COUNT; id++) {
		const struct accel_reading share = share_of(reading, id);

		if (accel_makers[id]->finish_reading)
			accel_makers[id]->finish_reading(&share, deadline);
	}
}

void accel_update_recording(const struct source *source, struct gpu *gpu)
{
	if (source->root->mirror && ops_of(gpu)->update_recording)
		ops_of(gpu)->update_recording(source, gpu);
}

void accel_name_tools(const struct facts *facts, struct words *entries)
{
	for (size_t id = 0; id < VENDOR_COUNT; id++)
		if (accel_makers[id]->name_tools)
			accel_makers[id]->name_tools(facts, entries);
}

bool accel_tools_apply(const struct source *source, const char *vendor_name)
{
	LIST_EACH (gpu, &source->facts->gpus)
		if (!source->idle.gpus && strcmp(vendor_name, gpu_vendor(gpu)->name) == 0)
			return !ops_of(gpu)->must_stay_closed ||
			       !ops_of(gpu)->must_stay_closed(source);
	return false;
}

void accel_name_visible(const struct facts *facts, const struct gpu *gpu, struct words *names)
{
	if (ops_of(gpu)->name_visible)
		ops_of(gpu)->name_visible(facts, gpu, names);
}

struct gpu_sample accel_sample(const struct source *source, const struct gpu *gpu)
{
	return ops_of(gpu)->sample ? ops_of(gpu)->sample(source, gpu) : (struct gpu_sample){ 0 };
}
