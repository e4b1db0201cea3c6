/* The report for people. Needs libsmartcols, which only gpu-nhc links. */
#pragma once

#include <stdio.h>

#include "report/report.h"

void report_print(const struct report *report, FILE *out);
