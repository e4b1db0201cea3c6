#include "model/gpu_records.h"

#include <string.h>

#include "model/facts_json.h"

/* The GPU that comes at the record's number in PCI order, which is how nvidia-smi and amd-smi
 * count. That holds only if the tool saw as many GPUs as have an address. */
static const struct gpu *find_by_order(const struct gpu *record, const struct facts *told,
				       const struct facts *known)
{
	const struct gpu *found = NULL;
	int64_t placed = 0;
	int64_t unplaced = 0;

	LIST_EACH (gpu, &told->gpus)
		unplaced += !gpu->pci.known && gpu_vendor(gpu) == gpu_vendor(record);
	LIST_EACH (gpu, &known->gpus)
		if (gpu->pci.known && gpu_is_present(gpu) &&
		    gpu_vendor(gpu) == gpu_vendor(record) && fact_is(record->tool_index, placed++))
			found = gpu;
	if (!found ||
	    (found->uuid[0] && record->uuid[0] && strcmp(found->uuid, record->uuid) != 0) ||
	    fact_measured(found->tool_index))
		return NULL;
	if (placed == unplaced &&
	    (known->host.gpus_enumerated || fact_true(known->host.bus_listed)))
		return found;
	return fact_is(known->host.driver_gpus, placed) ? found : NULL;
}

static struct pci_address find_address(const struct gpu *record, const struct facts *told,
				       const struct facts *known)
{
	const struct gpu *found = NULL;
	size_t alike = 0;

	if (record->pci.known)
		return record->pci;
	LIST_EACH (gpu, &known->gpus) {
		if (gpu->pci.known && gpu_is_like(gpu, record)) {
			found = gpu;
			alike++;
		}
	}
	if (alike != 1)
		found = find_by_order(record, told, known);
	return found ? found->pci : record->pci;
}

/* All are looked up before any is changed, as `known` may be `told`. */
static void give_addresses(struct facts *told, const struct facts *known)
{
	struct {
		LIST_OF(struct pci_address);
	} addresses = { 0 };

	LIST_EACH (record, &told->gpus)
		*LIST_APPEND(&addresses) = find_address(record, told, known);
	for (size_t i = 0; i < addresses.count; i++)
		told->gpus.items[i].pci = addresses.items[i];
	LIST_FREE(&addresses);
}

/* One record may only show that the GPU was there, and another that it was lost. */
static void join_record(struct facts *joined, struct gpu *record)
{
	const struct gpu *earlier = facts_add_gpu_like(joined, record);

	record->health.access = fact_max(record->health.access, earlier->health.access);
	facts_tell_gpu(joined, record);
}

void gpu_records_join(struct facts *facts)
{
	struct facts joined = { 0 };

	facts_order_gpus(facts, false);
	give_addresses(facts, facts);
	LIST_EACH (record, &facts->gpus) {
		if (!gpu_vendor(record)->partitions_as_functions || !record->pci.function)
			join_record(&joined, record);
	}
	LIST_FREE(&facts->gpus);
	facts->gpus = joined.gpus;
}

void gpu_records_match(struct facts *told, const struct facts *known)
{
	give_addresses(told, known);
	LIST_REMOVE_IF(record, &told->gpus, !facts_find_gpu(known, record->pci));
}
