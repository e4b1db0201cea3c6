/* Takes off what surrounds a line when it is gathered from many hosts or pasted somewhere:
 * Markdown's quotes and backticks, the labels of pdsh, clush, srun, mpirun and PyTorch, the
 * headings of `clush -b` and dshbak, and the JSON of journalctl. What they tell of its sender is
 * kept. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "model/benchmarks.h"

#define HOST_LIST_SIZE 1024

struct bare_line {
	char *text; /* may be changed in place; empty if there was only a wrapper */
	size_t length;
	const char *host;   /* a name or a host list; NULL if nothing names it */
	bool has_label;     /* `host` is from a label or a block, and not from the log itself */
	bool in_system_log; /* `text` still has the frame of syslog or journalctl */
	bool starts_boot;   /* the journal says so */
	struct fact task;   /* the launcher's number for the process that it started */
	struct fact rank;   /* PyTorch's, which differs under torchrun */
	struct fact local_rank;
};

typedef int bare_line_handler(void *context, struct bare_line *line, struct error *err);

/* Set `handle` and `context`, and zero the rest. */
struct wrappers {
	bare_line_handler *handle;
	void *context;

	json_t *names; /* whether each word that stood before a colon is a host's */
	json_t *boots; /* the last boot id of each host in a journal */
	char label[HOST_LIST_SIZE];
	char heading[HOST_LIST_SIZE]; /* that may begin a block */
	char block[HOST_LIST_SIZE];   /* the hosts whose output follows */
	bool after_rule;
};

/* A line_handler whose context is the wrappers. A journal's entry may give several lines. */
int wrappers_line(void *context, char *text, size_t length, struct error *err);

void wrappers_free(struct wrappers *wrappers);
