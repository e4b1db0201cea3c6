/* A load on several GPUs from one child, which tells the parent of each result as it comes. */
#pragma once

#include "load/builtin/session.h"

struct collective {
	const struct load_request *request;
	struct driver driver;
	struct session sessions[MOST_DEVICES]; /* one for each of the request's GPUs */
	int out_fd;
	const void *context; /* the load's */
};

struct collective_load {
	/* Runs in the child when the sessions are open. Its failure is the driver's `trouble`. */
	void (*run)(struct collective *collective);
	const struct words *variables; /* for the child's environment; may be NULL */
	const void *context;
};

/* Start the child, and wait for it for deadline.probe. */
void collective_measure(const struct collective_load *load, const struct load_request *request,
			struct load_result *result);

/* Its two halves, for a process that is started in another way. The first is the child's work, and
 * the second takes each line that it writes. Until the last line, the result is LOAD_HUNG. */
void collective_serve(const struct collective_load *load, const struct load_request *request,
		      int out_fd);
int collective_take_line(struct load_result *result, const char *line, struct error *err);

/* In the child. */
void collective_send_size(const struct collective *collective, size_t bytes, double busbw);
void collective_send_copy(const struct collective *collective, const struct peer_copy *copy);
void collective_send_version(const struct collective *collective, const char *version);

/* Only for a load whose `run` cannot return. The child must then exit. */
void collective_send_end(const struct collective *collective, const struct measurement *end);

/* The largest power of two up to `wanted` of which every GPU has room for two buffers, or `wanted`
 * itself. */
bool collective_fit(struct collective *collective, size_t wanted, size_t *bytes);

/* The `find` of an engine that needs only the driver. */
int collective_find(const struct load_request *request, struct error *err);
