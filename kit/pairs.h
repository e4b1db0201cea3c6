/* Which of nvidia-smi's values each of our facts must equal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum pair_kind {
	PAIR_TEXT,
	PAIR_NUMBER, /* the sum of the numbers that the values start with */
	PAIR_CHOICE, /* the first of `meanings` that is not 0 */
	PAIR_COUNT,  /* the sum of `meanings` */
};

struct pair {
	const char *fact;  /* its key in the facts' JSON, or its counter's name */
	const char *names; /* of nvidia-smi's values: patterns, separated by '|' */
	enum pair_kind kind;
	const char *meanings; /* "PATTERN=NUMBER|...", for a pattern of "NAME: VALUE" */
	int64_t slack;        /* how far ours may lie outside nvidia-smi's two readings */
	int64_t divisor;      /* of nvidia-smi's number; 0 for none */
	int64_t bit;          /* or the field of two bits, if ours is a mask */
};

/* Each ends with an empty row. */
extern const struct pair driver_pairs[];
extern const struct pair gpu_pairs[];

/* Whether this fact of a GPU is our own finding, or the kernel's, and so has no counterpart. */
bool pair_is_not_expected(const char *fact);
