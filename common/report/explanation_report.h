/* The report of `explain`: on one node as `check` gives it, or on many hosts and a job in one
 * screen. */
#pragma once

#include <stdio.h>

#include "model/explanation.h"
#include "report/report.h"

/* `about` gives the checks' names, and the node's if the user has named it. */
json_t *explanation_to_json(const struct explanation *explanation, struct report about);
void explanation_print(const struct explanation *explanation, struct report about, FILE *out);
