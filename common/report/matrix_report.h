/* The figures of `probe sweep --full`. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "config/config.h"
#include "model/facts.h"
#include "model/sweep_matrix.h"

/* Adds the cells and the manifest to the JSON's "probe", and prints a chart for people. The
 * manifest follows the chart, unless it has a file of its own. */
void report_matrix(const struct sweep_matrix *matrix, const struct config *config,
		   const struct host *host, json_t *figures, FILE *text, FILE *manifest_file);
