#include "model/gpu.h"

#include <string.h>

#include "base/text.h"

const char *const affinity_names[] = { "PIX", "PXB", "PHB", "NODE", "SYS", NULL };

bool gpu_is_present(const struct gpu *gpu)
{
	return !fact_is(gpu->on_bus, false);
}

const struct vendor *gpu_vendor(const struct gpu *gpu)
{
	return vendor_of(gpu->vendor);
}

bool gpu_wants_driver(const struct gpu *gpu)
{
	return !gpu->out_of_scope && gpu_is_present(gpu) && gpu_vendor(gpu)->has_library;
}

struct device gpu_device(const struct gpu *gpu)
{
	struct device device = { .kind = DEVICE_GPU, .pci = gpu->pci, .name = "gpu" };

	if (fact_measured(gpu->index))
		TEXT_APPEND(device.name, "%lld", (long long)gpu->index.value);
	TEXT_COPY(device.part, gpu->uuid);
	TEXT_COPY(device.serial, gpu->serial);
	TEXT_COPY(device.slot, gpu->slot);
	device.module = gpu->module;
	return device;
}

static bool is_nameless(const struct gpu *gpu)
{
	return !gpu->pci.known && !gpu->uuid[0] && !fact_measured(gpu->tool_index);
}

bool gpu_is_like(const struct gpu *a, const struct gpu *b)
{
	const bool numbered = fact_measured(a->tool_index) && fact_measured(b->tool_index);
	const bool same_number = numbered && a->tool_index.value == b->tool_index.value;

	if (a->pci.known && b->pci.known)
		return pci_same(a->pci, b->pci);
	/* People blank the UUIDs before they share the text, so equal ones yield to the number. */
	if (a->uuid[0] && b->uuid[0])
		return strcmp(a->uuid, b->uuid) == 0 && (same_number || !numbered);
	if (numbered)
		return same_number && gpu_vendor(a) == gpu_vendor(b);
	return is_nameless(a) && is_nameless(b);
}

bool gpu_may_be_divided(const struct gpu *gpu)
{
	return fact_true(gpu->health.mig) || gpu->health.mig.state == FACT_UNREADABLE ||
	       gpu->kfd_nodes.count > 1 ||
	       (gpu->partition[0] && !text_after(gpu->partition, "SPX"));
}

void gpu_set_partition(struct gpu *gpu, const char *mode)
{
	const char *memory = strstr(gpu->partition, "NPS");
	const int compute_length = memory == gpu->partition ? 0 : (int)strcspn(gpu->partition, "/");
	char both[PARTITION_SIZE];

	if (text_has_word("SPX DPX TPX QPX CPX", " ", mode))
		TEXT_FORMAT(both, "%s%s%s", mode, memory ? "/" : "", memory ? memory : "");
	else if (text_after(mode, "NPS"))
		TEXT_FORMAT(both, "%.*s%s%.5s", compute_length, gpu->partition,
			    compute_length ? "/" : "", mode);
	else
		return;
	TEXT_COPY(gpu->partition, both);
}

void gpu_set_distance(struct gpu *gpu, const char *nic, struct fact distance)
{
	tallies_set(&gpu->distances, nic, distance);
	if (fact_measured(distance) &&
	    (!fact_measured(gpu->affinity) || distance.value < gpu->affinity.value))
		gpu->affinity = distance;
}

bool gpu_uuid_is_sound(const char *uuid)
{
	enum { LENGTH = 36 };
	const char *digits = text_after(uuid, "GPU-");

	return digits && strspn(digits, "0123456789abcdef-") == LENGTH && !digits[LENGTH] &&
	       strspn(digits, "0-") != LENGTH && strspn(digits, "f-") != LENGTH;
}

bool gpu_is_nearest_to(const struct gpu *gpu, const char *nic)
{
	return fact_measured(gpu->affinity) &&
	       fact_is(tallies_get(&gpu->distances, nic), gpu->affinity.value);
}

bool gpu_answers(const struct gpu *gpu)
{
	const struct gpu_health *health = &gpu->health;

	return fact_is(health->access, ACCESS_OK) &&
	       (health->temperature.state != FACT_UNREADABLE ||
		health->slowdown.state != FACT_UNREADABLE || fact_measured(health->recovery) ||
		fact_measured(health->ecc_uncorrected) || fact_measured(health->remap_failed));
}
