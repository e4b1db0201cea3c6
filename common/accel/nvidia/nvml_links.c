/* The error counters of a GPU's NVLinks, and its links to a Grace processor. */
#include "accel/nvidia/nvml_query.h"
#include "base/text.h"

#define NO_OLDER_CALL UINT32_MAX
#define FIRST_WITH_C2C 9      /* the major compute capability of Hopper */
#define FIRST_WITH_NVLINK5 10 /* of Blackwell */
#define MOST_COUNTERS 5

struct link_counter {
	const char *name;
	unsigned int field;
	unsigned int older_call;
};

static const struct link_counter nvlink_counters[MOST_COUNTERS] = {
	{ "nvlink_replays", NV_FI_DEV_NVLINK_ERROR_DL_REPLAY, NV_NVLINK_ERROR_DL_REPLAY },
	{ "nvlink_recoveries", NV_FI_DEV_NVLINK_ERROR_DL_RECOVERY, NV_NVLINK_ERROR_DL_RECOVERY },
	{ "nvlink_crc", NV_FI_DEV_NVLINK_ERROR_DL_CRC, NV_NVLINK_ERROR_DL_CRC_FLIT },
	{ "nvlink_recoveries", NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_SUCCESSFUL_EVENTS,
	  NO_OLDER_CALL },
	{ "nvlink_failed_recoveries", NV_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_FAILED_EVENTS,
	  NO_OLDER_CALL },
};

static const struct link_counter nvlink5_counters[MOST_COUNTERS] = {
	{ "nvlink_symbol_errors", NV_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS, NO_OLDER_CALL },
	{ "nvlink_rx_errors", NV_FI_DEV_NVLINK_COUNT_RCV_ERRORS, NO_OLDER_CALL },
	{ "nvlink_integrity_errors", NV_FI_DEV_NVLINK_COUNT_LOCAL_LINK_INTEGRITY_ERRORS,
	  NO_OLDER_CALL },
	{ "nvlink_effective_errors", NV_FI_DEV_NVLINK_COUNT_EFFECTIVE_ERRORS, NO_OLDER_CALL },
};

static const struct link_counter c2c_counters[MOST_COUNTERS] = {
	{ "c2c_crc", NV_FI_DEV_C2C_LINK_ERROR_INTR, NO_OLDER_CALL },
	{ "c2c_repeated_replays", NV_FI_DEV_C2C_LINK_ERROR_REPLAY_B2B, NO_OLDER_CALL },
};

/* A counter over all links. */
struct sum {
	struct tallies total;
	uint64_t answered; /* a bit for each link */
};

static void add_answer(struct sum *sum, unsigned int link, struct fact count)
{
	if (!fact_measured(count))
		return;
	tallies_add(&sum->total, "", count);
	sum->answered |= 1ULL << link;
}

/* A sum that lacks a link would be taken for a reset, and the next whole one for a rise. So it is
 * unreadable unless every active link has answered, and absent if the GPU has no such counter. */
static struct fact sum_over_links(struct query *query, const struct link_counter *counter,
				  const nv_field fields[NV_NVLINK_MAX_LINKS], uint64_t active)
{
	struct sum sum = { .answered = 0 };
	unsigned long long count = 0;
	bool failed = false;

	active &= (1ULL << NV_NVLINK_MAX_LINKS) - 1;
	for (unsigned int link = 0; link < NV_NVLINK_MAX_LINKS; link++) {
		query->result = fields[link].result;

		const struct fact answer =
			query_outcome(query, query_field_value(&fields[link]), 0, INT64_MAX);

		add_answer(&sum, link, answer);
		failed |= answer.state == FACT_UNREADABLE && (active >> link & 1);
	}

	const bool ask_older = !sum.answered && counter->older_call != NO_OLDER_CALL;

	for (unsigned int link = 0; ask_older && link < NV_NVLINK_MAX_LINKS; link++) {
		ASK(query, nvmlDeviceGetNvLinkErrorCounter, link, counter->older_call, &count);
		add_answer(&sum, link, query_outcome(query, (int64_t)count, 0, INT64_MAX));
	}
	if (sum.answered ? (active & ~sum.answered) != 0 : failed)
		return fact_unreadable();
	return tallies_get(&sum.total, "");
}

/* Asked for together, they cost the driver three calls. Older drivers need some for each link. One
 * that cannot be read is left out, and so keeps its last reading. */
static void read_counters(struct query *query, const struct link_counter counters[MOST_COUNTERS],
			  uint64_t active)
{
	nv_field fields[MOST_COUNTERS * NV_NVLINK_MAX_LINKS];
	struct tallies sums = { 0 };
	unsigned int asked = 0;

	for (; asked < ARRAY_SIZE(fields) && counters[asked / NV_NVLINK_MAX_LINKS].name; asked++)
		fields[asked] = (nv_field){ .id = counters[asked / NV_NVLINK_MAX_LINKS].field,
					    .scope = asked % NV_NVLINK_MAX_LINKS,
					    .result = NV_ERROR_NOT_SUPPORTED };
	if (!ASK(query, nvmlDeviceGetFieldValues, (int)asked, fields) &&
	    query_flag(query, 0).state == FACT_UNREADABLE)
		return;
	for (size_t i = 0; i < asked / NV_NVLINK_MAX_LINKS; i++)
		tallies_add(&sums, counters[i].name,
			    sum_over_links(query, &counters[i], &fields[i * NV_NVLINK_MAX_LINKS],
					   active));
	for (size_t i = 0; i < sums.count; i++)
		tallies_set(&query->health->counters, sums.items[i].name,
			    fact_or(sums.items[i].value, fact_absent()));
}

void nvml_read_nvlink_counters(struct query *query)
{
	if (fact_true(query->health->nvlinks))
		read_counters(query, nvlink_counters, query->active_nvlinks);
}

static void read_c2c(struct query *query)
{
	struct gpu_health *health = query->health;
	const struct fact count = query_field(query, FIELD_ID(C2C_LINK_COUNT), 0, MOST_NVLINKS);
	uint64_t active = 0;

	if (!fact_true(count))
		return;
	for (unsigned int link = 0; link < count.value; link++) {
		const struct fact state = query_field(
			query, (nv_field){ .id = NV_FI_DEV_C2C_LINK_GET_STATUS, .scope = link }, 0,
			1);

		if (!fact_measured(state)) {
			health->c2c_links = state;
			return;
		}
		active |= (uint64_t)state.value << link;
	}
	health->c2c_links = fact_of(__builtin_popcountll(active));
	health->c2c_down = fact_of(count.value - health->c2c_links.value);
	read_counters(query, c2c_counters, active);
}

void nvml_read_newer_links(struct query *query, const struct gpu *gpu)
{
	int64_t major = 0;

	text_leading_integer(gpu->compute_capability, &major);
	if (major >= FIRST_WITH_NVLINK5 && fact_true(query->health->nvlinks))
		read_counters(query, nvlink5_counters, query->active_nvlinks);
	if (major >= FIRST_WITH_C2C)
		read_c2c(query);
}
