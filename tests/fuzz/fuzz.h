/* libFuzzer targets. One program holds them all, and FUZZ_TARGET names the one to run. */
#pragma once

#include <stdint.h>

#include "base/lines.h"
#include "survey/setup.h"

struct input {
	const char *text; /* with a NUL after it */
	size_t length;
	const char *path; /* of a file that holds the same */
};

struct target {
	const char *name;
	void (*run)(const struct input *input);
};

/* Ends with an empty row. */
extern const struct target targets[];
extern struct setup *fuzz_setup;

/* For each of parse/format.c's formats. */
void fuzz_format(const struct input *input, const char *name);
