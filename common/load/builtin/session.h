/* One GPU, open in a child, with the kernels loaded. A function that returns false has set the
 * driver's `trouble`. All but the first two need the session to be selected. */
#pragma once

#include "load/builtin/driver.h"
#include "load/builtin/kernels.h"
#include "load/engine.h"

struct session {
	struct driver *driver;
	const struct gpu *gpu;
	struct gpu_handle handle;
	gpu_module module;
	struct kernel_traits traits;
	unsigned int sms;
	bool shares_host_memory; /* so filling it would starve the host */
	gpu_address report;      /* a struct kernel_report */
	gpu_event started, stopped;
};

/* Give this process the environment of a load, with `variables` too, which may be NULL; load the
 * driver; and open a session for each of the request's GPUs. The last stays selected. */
bool sessions_open(struct session *sessions, struct driver *driver,
		   const struct load_request *request, const struct words *variables);

bool session_select(const struct session *session);

/* How much it is safe to allocate. */
bool session_room(const struct session *session, size_t *bytes);

/* Memory of the host, near the GPU, that every GPU reaches at the same address. */
bool session_allocate_pinned(const struct session *session, size_t bytes, void **memory);

/* Queue a kernel on enough threads to fill every SM. */
bool session_launch(const struct session *session, const char *kernel, void *job);
u64 session_threads(const struct session *session);

bool session_finish(const struct session *session);

/* Around a launch of a kernel that reports. The second waits for it. */
bool session_clear_report(const struct session *session);
bool session_read_report(const struct session *session, struct kernel_report *report);

/* The GPU's own time for what is queued between the first two. The third waits for that. */
bool session_start_timer(const struct session *session);
bool session_stop_timer(const struct session *session);
bool session_read_timer(const struct session *session, double *seconds);

enum direction { COPY_WITHIN, COPY_UP, COPY_DOWN };

struct copy {
	enum direction direction;
	gpu_address from, to;
	void *host; /* in place of one of those */
	size_t bytes;
};

bool session_queue_copies(const struct session *session, const struct copy *copy, int times);

/* In GB/s: the best of a few tries, as an idle link or memory takes a moment to speed up. */
bool session_time_copy(const struct session *session, const struct copy *copy, double *rate);

/* A pattern that no earlier run has used. */
struct pattern_job pattern_over(gpu_address memory, size_t bytes);

bool session_fill(const struct session *session, struct pattern_job job);

/* Wrong words are LOAD_WRONG, with a message that starts with `what`. */
bool session_verify(const struct session *session, struct pattern_job job, const char *what);
