/* The output of ib_write_bw, ib_read_bw and ib_send_bw, from either side or from both at once. */
#pragma once

#include "model/benchmarks.h"

/* Set `benchmarks`, and zero the rest. */
struct perftest_text {
	struct benchmarks *benchmarks;
	bool has_run;    /* the last transfer is this text's */
	double gbps_per; /* the table's unit; 0 before its header */
	bool took_line;  /* the last one */
};

/* Whether such output can begin with this line. */
bool perftest_opens(const char *line);

/* A line_handler whose context is the perftest_text. It never fails. */
int perftest_line(void *context, char *line, size_t length, struct error *err);
