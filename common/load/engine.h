/* What loads the hardware. An engine only measures: check/load.c judges, and probe/ retries. */
#pragma once

#include "base/words.h"
#include "read/source.h"

/* The variables that leave NCCL no way between two GPUs but their NICs. */
#define NCCL_OVER_NETWORK \
	"NCCL_P2P_DISABLE=1 NCCL_SHM_DISABLE=1 NCCL_NVLS_ENABLE=0 NCCL_MNNVL_ENABLE=0"

struct load_request {
	const struct source *source;
	struct gpu *const *gpus;
	size_t count;
	int64_t bytes;     /* the largest message */
	bool over_network; /* between the GPUs, through their NICs */
};

struct load_result {
	struct measurement measured;
	struct collective_rows sizes; /* of an all-reduce, ascending */
	struct peer_copies copies;    /* as far as they got */
	char version[64];             /* of the library or the tool */
};

struct load_engine {
	const char *name; /* public: in reports, and in the state */
	/* Fails, saying how to get what is missing, if the engine cannot run here. It loads
	 * nothing, and leaves no library in this process. */
	int (*find)(const struct load_request *request, struct error *err);
	/* `result` is zeroed beforehand, and freed by the caller. */
	void (*measure)(const struct load_request *request, struct load_result *result);
};

/* Each of these measures a checked all-reduce over the request's GPUs. */
extern const struct load_engine nccl_tests_engine, builtin_engine;

/* The site's nccl-tests, if it has set them up; otherwise the first engine that can run. NULL if
 * none can. */
const struct load_engine *all_reduce_choose(const struct load_request *request, struct error *err);

/* The copies between every two of the request's GPUs. */
extern const struct load_engine peer_copy_engine;

void load_result_free(struct load_result *result);

/* Add the variables that show a program these GPUs alone, in this order. */
void load_show_gpus(const struct facts *facts, struct gpu *const *gpus, size_t count,
		    struct words *variables);
