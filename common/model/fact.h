/* One reading. A zeroed fact is absent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum fact_state {
	FACT_ABSENT, /* unsupported, or not in the input: its check is skipped */
	FACT_MEASURED,
	FACT_UNREADABLE, /* should be there, and is not: its check says `unknown` */
};

struct fact {
	enum fact_state state;
	int64_t value;
};

static inline struct fact fact_of(int64_t value)
{
	return (struct fact){ FACT_MEASURED, value };
}

static inline struct fact fact_absent(void)
{
	return (struct fact){ FACT_ABSENT, 0 };
}

static inline struct fact fact_unreadable(void)
{
	return (struct fact){ FACT_UNREADABLE, 0 };
}

static inline bool fact_measured(struct fact fact)
{
	return fact.state == FACT_MEASURED;
}

static inline bool fact_is(struct fact fact, int64_t value)
{
	return fact_measured(fact) && fact.value == value;
}

/* Measured, and not zero. */
static inline bool fact_true(struct fact fact)
{
	return fact_measured(fact) && fact.value != 0;
}

/* The first of the two that was measured. */
static inline struct fact fact_or(struct fact preferred, struct fact fallback)
{
	return fact_measured(preferred) ? preferred : fallback;
}

/* The larger of the two; one that was not measured loses. */
static inline struct fact fact_max(struct fact a, struct fact b)
{
	return fact_measured(b) && (!fact_measured(a) || b.value > a.value) ? b : a;
}

/* The smaller of the two; absent unless both were measured. */
static inline struct fact fact_min(struct fact a, struct fact b)
{
	if (!fact_measured(a) || !fact_measured(b))
		return fact_absent();
	return a.value < b.value ? a : b;
}

/* Record that a reading which was due did not arrive. */
static inline void fact_missed(struct fact *fact)
{
	if (fact->state == FACT_ABSENT)
		*fact = fact_unreadable();
}
