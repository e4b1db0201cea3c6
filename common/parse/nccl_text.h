/* The output of nccl-tests and rccl-tests, with NCCL's own log and the launcher's words among it.
 * Line ends are not relied on: a whole log may be one line, and a row may be broken by another
 * rank's message. */
#pragma once

#include <jansson.h>

#include "parse/format.h"

#define MOST_COLUMNS 32

/* Positions count from a table's first "time" column. */
struct nccl_layout {
	bool has_root;
	size_t algbw;
	size_t busbw;
	size_t checks[2];  /* out of place, and in place */
	bool counts_wrong; /* "#wrong"; the older "error" is a rounding error */
};

/* Set `benchmarks`, and zero the rest. */
struct nccl_text {
	struct benchmarks *benchmarks;
	bool has_run; /* the last collective is this text's */
	struct nccl_layout layout;
	bool next_without_nvlink;
	bool all_without_nvlink;
	enum line_use use; /* of the last line */

	/* The row that is being read. */
	bool in_row;
	bool root_due;
	int64_t bytes;
	size_t filled;
	double cells[MOST_COLUMNS]; /* negative for "N/A" */
};

/* Whether such output can begin with this line. */
bool nccl_text_opens(const char *line);

/* A line_handler whose context is the nccl_text. It never fails. */
int nccl_text_line(void *context, char *line, size_t length, struct error *err);

/* One of NCCL's own messages, from its "host:pid:thread [device]" on. */
void nccl_log_message(struct benchmarks *benchmarks, const char *message);

/* What `-J` writes. Returns whether the document is one. */
bool nccl_read_json(struct benchmarks *benchmarks, const json_t *document);
