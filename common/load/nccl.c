#include "load/nccl.h"

#include "load/nccl_ranks.h"
#include "load/nccl_session.h"
#include "load/nccl_setup.h"
#include "load/runner.h"

/* The communicators come first, as they take memory too. */
static void reduce(struct collective *collective)
{
	struct nccl_session nccl;
	struct all_reduce all_reduce = { collective, nccl_queue, &nccl,
					 (unsigned int)collective->request->count,
					 .seed = pattern_over(0, 0).seed };

	if (!nccl_open(&nccl, collective, -1))
		return;
	if (nccl_join_all(&nccl) && all_reduce_allocate(&all_reduce))
		all_reduce_over_sizes(&all_reduce);
	nccl_close(&nccl);
}

static int find(const struct load_request *request, struct error *err)
{
	char path[PATH_MAX];

	return collective_find(request, err) < 0 ? -1 : nccl_find_library(request, path, err);
}

static void measure(const struct load_request *request, struct load_result *result)
{
	const struct config *config = request->source->config;
	struct words variables = { 0 };

	nccl_add_variables(config, &variables);
	words_add(&variables, NCCL_ON_LOOPBACK);
	if (request->over_network) {
		words_split(&variables, NCCL_OVER_NETWORK, " ");
		nccl_require_rdma(config, &variables);
	}
	collective_measure(&(struct collective_load){ reduce, &variables }, request, result);
	words_free(&variables);
}

const struct load_engine nccl_engine = { NCCL_ENGINE, find, measure };

struct local_rank {
	struct nccl_rank rank;
	struct nccl_pair *pair;
};

static void run_local_rank(void *context, int out_fd)
{
	struct nccl_rank *rank = &((struct local_rank *)context)->rank;

	rank->input_fd = out_fd;
	words_split(&rank->variables, NCCL_ON_LOOPBACK " NCCL_NET=Socket " NCCL_OVER_NETWORK, " ");
	/* NCCL refuses two ranks that have both host and GPU in common. */
	words_add(&rank->variables, "NCCL_HOSTID=gpu-nhc-%u", rank->number);
	nccl_rank_serve(rank, out_fd);
}

static int take_local_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	const struct local_rank *local = context;

	return nccl_pair_take_line(local->pair, local->rank.number, line, err);
}

static void tell_children(void *context, const char *text, size_t length)
{
	for (struct child *child = context; child < (struct child *)context + PAIR; child++) {
		if (text)
			child_tell(child, text, length);
		else
			child_hang_up(child);
	}
}

void nccl_measure_on_one_gpu(const struct load_request *request, struct load_result *result)
{
	const struct source *source = request->source;
	struct local_rank ranks[PAIR];
	struct child children[PAIR];
	struct nccl_pair pair = nccl_pair_create(tell_children, children);

	for (unsigned int i = 0; i < PAIR; i++) {
		ranks[i] = (struct local_rank){ { request, i }, &pair };
		children[i] = (struct child){ run_local_rank,
					      take_local_line,
					      &ranks[i],
					      { source->root->fd },
					      .takes_requests = true,
					      .grace_ms = LOAD_GRACE_MS,
					      .fd = -1 };
	}
	loads_run(source, children, NULL, PAIR,
		  deadline_in(source->config->probe.deadline_s * 1000));
	for (unsigned int i = 0; i < PAIR; i++)
		if (children[i].end != CHILD_EXITED)
			nccl_pair_cut_short(&pair, i, load_cut_short(&children[i], true));
	nccl_pair_finish(&pair, "ended early", result);
}
