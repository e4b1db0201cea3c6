/* NCCL, open in the child of a collective load. A function that returns false has set the driver's
 * `trouble`. Whatever goes wrong before the first all-reduce has been queued is LOAD_NOT_RUN. */
#pragma once

#include <pthread.h>

#include "base/deadline.h"
#include "load/builtin/all_reduce.h"
#include "load/nccl_api.h"

enum nccl_stage { NCCL_STARTING, NCCL_FORMED, NCCL_RUNNING, NCCL_CLOSING };

struct nccl_session {
#define DECLARE(result, symbol, ...) result (*symbol)(__VA_ARGS__);
	NCCL_FUNCTIONS(DECLARE)
#undef DECLARE
	struct collective *collective;
	char version[32];
	nccl_communicator communicators[MOST_DEVICES]; /* one for each of the request's GPUs */

	_Atomic enum nccl_stage stage;
	struct deadline start_by;
	int input_fd;
	pthread_t watcher;
};

/* Load the library and send its version. From then on the process is ended, with its result sent,
 * if NCCL takes half of deadline.probe to start or fails in the background; and silently if
 * `input_fd` is closed at its other end. That may be -1. After success nccl_close must follow. */
bool nccl_open(struct nccl_session *nccl, struct collective *collective, int input_fd);

/* The communicators are left to the process's exit, as destroying them can hang. */
void nccl_close(struct nccl_session *nccl);

/* Form a communicator of this process's GPUs alone. */
bool nccl_join_all(struct nccl_session *nccl);

/* Or of its one GPU with those of other processes. The id's maker must outlive their joining. */
bool nccl_make_id(struct nccl_session *nccl, nccl_id *id);
bool nccl_join(struct nccl_session *nccl, const nccl_id *id, unsigned int rank, unsigned int ranks);

/* The `queue` of an all_reduce whose context is the session. */
bool nccl_queue(const struct all_reduce *all_reduce, size_t bytes);
