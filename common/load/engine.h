/* What loads the hardware. An engine only measures: check/ judges, and probe/ retries. */
#pragma once

#include "base/words.h"
#include "model/rdma_exchange.h"
#include "model/trainings.h"
#include "read/source.h"

/* The variables that leave NCCL no way between two GPUs but their NICs. */
#define NCCL_OVER_NETWORK                                                               \
	"NCCL_P2P_DISABLE=1 NCCL_SHM_DISABLE=1 NCCL_NVLS_ENABLE=0 NCCL_MNNVL_ENABLE=0 " \
	"NCCL_NET_DISABLE_INTRA=0"

struct rdma_request {
	const struct port *const *ports; /* of the source's facts */
	size_t count;
	enum rdma_operation operation;
	const char *peer; /* or NULL */
};

struct load_request {
	const struct source *source;
	struct gpu *const *gpus;
	size_t count;
	int64_t bytes;     /* the largest message */
	bool over_network; /* between the GPUs, through their NICs */

	struct rdma_request rdma;         /* for perftest, in place of GPUs */
	struct collective_series *series; /* see nccl_series.h */
	/* Told of each device's turn, by an engine that loads one after another. May be NULL. */
	void (*on_turn)(size_t device, size_t count);
};

struct load_result {
	struct measurement measured;
	struct collective_rows sizes; /* of an all-reduce, ascending */
	struct peer_copies copies;    /* as far as they got */
	char version[64];             /* of the library or the tool */
	const char *advice;           /* how to get what it lacked; or NULL */

	struct training_results trainings;
	size_t served;       /* transfers */
	bool peer_is_absent; /* it does not listen, or not yet */
	struct {
		struct words command;  /* as it was run, with its GPUs */
		struct words left_out; /* flags that the build lacks */
		int64_t cycles;        /* that were done */
	} series;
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
extern const struct load_engine nccl_engine, nccl_tests_engine, builtin_engine;

/* The site's nccl-tests, if it has set them up; otherwise the first engine that can run. NULL if
 * none can. */
const struct load_engine *all_reduce_choose(const struct load_request *request, struct error *err);

/* The copies between every two of the request's GPUs. */
extern const struct load_engine peer_copy_engine;

/* One transfer from the request's first port: to its second, which may be the same, or to the like
 * port of the peer. */
extern const struct load_engine perftest_engine;

/* Serves a peer each operation on each of the request's ports. */
extern const struct load_engine perftest_server_engine;

/* A training on each of the request's GPUs, or on the processor if it has none. Each gets one of
 * `trainings`, with an ending of its own; `measured` says only whether the first one began. */
extern const struct load_engine torch_engine;

void load_result_free(struct load_result *result);

/* Add the variables that show a program these GPUs alone, in this order. */
void load_show_gpus(const struct facts *facts, struct gpu *const *gpus, size_t count,
		    struct words *variables);
