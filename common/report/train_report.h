/* The figures of `probe train`. Each adds to the JSON's "probe". */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "model/trainings.h"

/* `version` may be empty. */
void report_torch_version(const char *version, json_t *figures);

/* Also prints the same for people. */
void report_trainings(const struct trainings *all, json_t *figures, FILE *text);
