/* fleet rank: one node's half of a pair test, by that node's config. */
#include "rank.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/size.h"
#include "base/text.h"
#include "check/floor.h"
#include "enforce/enforce.h"
#include "load/nccl_setup.h"
#include "load/runner.h"

struct task {
	const struct config *config;
	int64_t ordinal;
	const char *hca; /* with its port; or NULL */
	struct load_request request;
	struct nccl_rank rank;
};

static int parse(struct task *task, const struct invocation *given, struct error *err)
{
	const char *number = getenv("SLURM_PROCID");
	char *const *operands = given->operands + 1;

	if (!number || !text_has_word("0 1", " ", number) || !getenv("SLURM_JOB_ID"))
		return error_set(err, "it is a step of 'gpu-nhc fleet sweep', which starts it");
	task->rank.number = number[0] == '1';
	task->hca = operands[1];
	if (!text_to_integer(operands[0], &task->ordinal) || (task->hca && operands[2]) ||
	    !given->size || !size_parse(given->size, &task->request.bytes) ||
	    task->request.bytes < MIB)
		return error_set(err, "expected GPU [HCA:PORT], and a --size from 1M on");
	return 0;
}

/* A GPU that is set aside has no ordinal. */
static int find_gpu(const struct facts *facts, int64_t ordinal, struct gpu **found,
		    struct error *err)
{
	int64_t next = 0;

	LIST_EACH (gpu, &facts->gpus) {
		if (gpu->set_aside || next++ != ordinal)
			continue;
		*found = gpu;
		return gpu_why_unfit(gpu)
			       ? error_set(err, "%s %s", gpu_device(gpu).name, gpu_why_unfit(gpu))
			       : 0;
	}
	return error_set(err, "there is no GPU %lld", (long long)ordinal);
}

static int choose_network(struct task *task, struct error *err)
{
	/* Between two nodes of one NVLink domain, NCCL would leave the NIC out. */
	words_split(&task->rank.variables, NCCL_OVER_NETWORK, " ");
	if (!task->hca)
		return 0;
	words_add(&task->rank.variables, "NCCL_IB_HCA==%s", task->hca);
	nccl_require_rdma(task->config, &task->rank.variables);
	return nccl_refuse_sockets(task->config, err);
}

static void say(const struct task *task, const char *line)
{
	dprintf(STDOUT_FILENO, RANK_LINE "%u %s %s\n", task->rank.number, task->config->node, line);
}

static void say_cut(const struct task *task, struct measurement how)
{
	char line[MESSAGE_SIZE];

	TEXT_FORMAT(line, RANK_CUT "%s %s", load_end_names[how.end], how.why);
	say(task, line);
}

static void run_child(void *context, int out_fd)
{
	nccl_rank_serve(&((struct task *)context)->rank, out_fd);
}

static int pass_on(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	say(context, line);
	return 0;
}

/* In a child, whose own output goes nowhere, so that NCCL's cannot get among our lines. */
static void load(struct task *task)
{
	const struct source *source = task->request.source;
	const int input_fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	struct child child = {
		run_child, pass_on, task, { source->root->fd, input_fd }, .grace_ms = LOAD_GRACE_MS
	};

	if (input_fd < 0) {
		say_cut(task, measurement_without_figure(LOAD_NOT_RUN, "too many open files"));
		return;
	}
	task->rank.request = &task->request;
	task->rank.input_fd = input_fd;
	loads_run(source, &child, NULL, 1, deadline_in(task->config->probe.deadline_s * 1000));
	if (child.end != CHILD_EXITED || child.exit_status)
		say_cut(task, load_cut_short(&child, true));
	close(input_fd);
}

/* No result becomes its exit status, or srun would kill the other rank before that gave its own. */
int fleet_rank(struct fleet *fleet)
{
	struct task task = { &fleet->setup->config };
	struct gpu *gpu = NULL;
	struct outcome look;
	struct error err;

	if (parse(&task, fleet->invocation, &err) < 0) {
		log_error("fleet rank: %s", err.text);
		return EXIT_USAGE;
	}
	enforce_inspect(fleet->setup, (struct survey_request){ .devices_only = true }, &look);

	const struct source source = survey_source(&look.survey, fleet->setup, &look.state);

	task.request = (struct load_request){ &source, &gpu, 1, task.request.bytes };
	if (find_gpu(source.facts, task.ordinal, &gpu, &err) < 0 ||
	    nccl_engine.find(&task.request, &err) < 0 || choose_network(&task, &err) < 0)
		say_cut(&task, measurement_without_figure(LOAD_NOT_RUN, "%s", err.text));
	else
		load(&task);
	words_free(&task.rank.variables);
	outcome_free(&look);
	return EXIT_HEALTHY;
}
