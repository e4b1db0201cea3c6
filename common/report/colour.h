/* Statuses in colour: only on a terminal, and never with NO_COLOR. */
#pragma once

#include <stdio.h>

#include "model/finding.h"

struct status_word {
	char text[32];
};

/* The status's name, padded to `width`, as it is to be written to `out`. */
struct status_word colour_status(enum status status, int width, FILE *out);
