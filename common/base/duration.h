/* Lengths of time and moments, as people write them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HOUR_S ((int64_t)60 * 60)
#define DAY_S (24 * HOUR_S)

struct time_text {
	char text[32];
};

/* Parse "90s", "15m", "1h30m" or "7d". A bare number is refused, as its unit would be a guess. */
bool duration_parse(const char *text, int64_t *seconds);

/* In that form, to the two largest units. */
struct time_text duration_format(int64_t seconds);

/* Seconds since the epoch as "2026-03-01T14:05:00Z". */
struct time_text moment_format(int64_t seconds);

/* Parse that, with or without the seconds, the time of day or the zone, which may be an offset.
 * With no zone it is local time, unless `utc`. */
bool moment_parse(const char *text, bool utc, int64_t *seconds);
