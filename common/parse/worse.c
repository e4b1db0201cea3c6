#include "parse/worse.h"

#include <stddef.h>

#include "base/macros.h"

enum direction { HIGHER, LOWER, ANY_BIT, FABRIC_HEALTH, COMPUTE_MODE };

#define AT(member) offsetof(struct gpu, health.member)

static const struct {
	size_t offset;
	enum direction worse;
} readings[] = {
	{ AT(temperature), HIGHER },
	{ AT(memory_temperature), HIGHER },
	{ AT(margin), LOWER },
	{ AT(slowdown), ANY_BIT },
	{ AT(ecc_uncorrected), HIGHER },
	{ AT(retired_pages), HIGHER },
	{ AT(pending_pages), HIGHER },
	{ AT(page_limit_passed), HIGHER },
	{ AT(remap_failed), HIGHER },
	{ AT(nvlinks), LOWER },
	{ AT(fabric_state), LOWER },
	{ AT(fabric_health), FABRIC_HEALTH },
	{ AT(compute_mode), COMPUTE_MODE },
};

static struct fact choose(enum direction worse, struct fact earlier, struct fact later)
{
	if (!fact_measured(earlier) || !fact_measured(later))
		return fact_or(earlier, later);
	switch (worse) {
	case HIGHER:
		return fact_max(earlier, later);
	case LOWER:
		return fact_min(earlier, later);
	case ANY_BIT:
		return fact_of(earlier.value | later.value);
	case FABRIC_HEALTH:
		return earlier.value == FABRIC_UNHEALTHY || later.value == FABRIC_HEALTHY ? earlier
											  : later;
	default:
		return earlier.value == COMPUTE_PROHIBITED ? earlier : later;
	}
}

struct fact worse_reading(size_t offset, struct fact earlier, struct fact later)
{
	for (size_t i = 0; i < ARRAY_SIZE(readings); i++)
		if (readings[i].offset == offset)
			return choose(readings[i].worse, earlier, later);
	return later;
}

void worse_keep(struct gpu *later, const struct gpu *earlier)
{
	for (size_t i = 0; i < ARRAY_SIZE(readings); i++) {
		struct fact *fact = (void *)((char *)later + readings[i].offset);
		const struct fact *before =
			(const void *)((const char *)earlier + readings[i].offset);

		*fact = choose(readings[i].worse, *before, *fact);
	}
	for (size_t i = 0; i < earlier->health.counters.count; i++) {
		const struct tally *before = &earlier->health.counters.items[i];

		tallies_set(&later->health.counters, before->name,
			    fact_max(tallies_get(&later->health.counters, before->name),
				     before->value));
	}
}
