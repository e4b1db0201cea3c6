/* The report for people. Needs libsmartcols, which only gpu-nhc links. */
#pragma once

#include <stdio.h>

#include "report/report.h"

void report_print(const struct report *report, FILE *out);

/* Two of its parts, for commands with tables of their own. */
void report_print_findings(const struct report *report, FILE *out);
void report_print_notes(const struct report *report, FILE *out);
