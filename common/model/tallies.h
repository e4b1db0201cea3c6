/* A few numbers by name, such as a device's error counters. */
#pragma once

#include <stddef.h>

#include "model/fact.h"

#define MOST_TALLIES 64
#define TALLY_NAME_SIZE 40

struct tally {
	const char *name; /* lasts as long as the process */
	struct fact value;
};

struct tallies {
	size_t count;
	struct tally items[MOST_TALLIES];
};

/* An absent value sets nothing, and neither does a new name past MOST_TALLIES. */
void tallies_set(struct tallies *tallies, const char *name, struct fact value);

/* Add a part of a sum, which is unreadable if any part is. */
void tallies_add(struct tallies *tallies, const char *name, struct fact part);

struct fact tallies_get(const struct tallies *tallies, const char *name);
