/* The kit's command line. */
#pragma once

#include <stdint.h>

#include "base/words.h"

struct kit_options {
	struct words settings; /* lines of the config */
	const char *loads;     /* their names, separated by commas; NULL for all */
	bool no_probes;
	int64_t burn_s;
	int64_t repeats;
	int64_t limit_s; /* of the whole run */
};

extern const char kit_usage[];

/* False if they are wrong. The caller frees `settings` either way. */
bool kit_read_options(int argc, char **argv, struct kit_options *options);
