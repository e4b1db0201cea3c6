/* The srun of a pair test without MPI, and the passing on of its ranks' lines. */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/size.h"
#include "base/text.h"
#include "rank.h"

static void tell_ranks(void *context, const char *text, size_t length)
{
	const struct rank_step *step = context;

	if (text)
		send(step->input_fd, text, length, MSG_NOSIGNAL | MSG_DONTWAIT);
	else
		shutdown(step->input_fd, SHUT_WR);
}

static int take_cut(struct rank_step *step, unsigned int rank, char *words, struct error *err)
{
	const int end = text_index(load_end_names, strsep(&words, " "));

	if (end <= LOAD_OK || !words)
		return error_set(err, "sent a bad line");
	nccl_pair_cut_short(&step->pair, rank,
			    measurement_without_figure((enum load_end)end, "%s", words));
	return 0;
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	struct rank_step *step = context;

	if (!text_after(line, RANK_LINE)) {
		/* The first, as srun's last word is only that it failed. */
		if (!step->complaint[0] && (strstr(line, "error") || text_after(line, "gpu-nhc: ")))
			TEXT_COPY(step->complaint, line);
		return 0;
	}

	char *rest = line + strlen(RANK_LINE);
	const int rank = text_index((const char *const[]){ "0", "1", NULL }, strsep(&rest, " "));
	const char *node = strsep(&rest, " ");

	if (rank < 0 || !rest)
		return error_set(err, "sent a bad line");
	if (strcmp(node, step->nodes[0]) != 0 && strcmp(node, step->nodes[1]) != 0)
		return error_set(err, ON_OTHER_NODES);
	TEXT_COPY(step->pair.ranks[rank].node, node);
	return text_after(rest, RANK_CUT)
		       ? take_cut(step, (unsigned int)rank, rest + strlen(RANK_CUT), err)
		       : nccl_pair_take_line(&step->pair, (unsigned int)rank, rest, err);
}

/* Without the socket the ranks' input is empty, and they say so. */
void rank_step_prepare(struct rank_step *step, const struct fleet *fleet, const struct self *self,
		       struct tool_run *tool)
{
	char nodes[2 * HOST_NAME_SIZE];
	int ends[2] = { -1, 0 };

	socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
	step->input_fd = ends[0];
	step->pair = nccl_pair_create(tell_ranks, step);
	*tool = (struct tool_run){ .entry = "srun_fleet_rank",
				   .on_line = take_line,
				   .context = step,
				   .input_fd = ends[1],
				   .is_launcher = true };
	TEXT_FORMAT(nodes, "%s,%s", step->nodes[0], step->nodes[1]);
	slurm_add_step(&tool->argv, fleet->job, nodes, PAIR);
	words_split(&tool->argv, "--mpi=none --input=all", " ");
	words_add(&tool->argv, "%s", self->program);
	words_split(&tool->argv, "fleet rank", " ");
	words_add(&tool->argv, "--size=%lld", (long long)step->bytes);
	if (self->config[0])
		words_add(&tool->argv, "--config=%s", self->config);
	words_add(&tool->argv, "%lld", (long long)step->rail->gpu);
	if (step->rail->hca[0])
		words_add(&tool->argv, "%s:%lld", step->rail->hca,
			  (long long)rail_port(step->rail));
}

struct measurement rank_step_finish(struct rank_step *step, const struct tool_run *tool,
				    struct note *version)
{
	struct load_result result = { 0 };

	if (tool->input_fd) {
		close(step->input_fd);
		close(tool->input_fd);
	}
	nccl_pair_finish(&step->pair,
			 step->complaint[0] ? step->complaint : tool_trouble(tool).text, &result);
	load_result_free(&result);
	if (result.measured.end != LOAD_OK)
		return result.measured;
	TEXT_COPY(version->text, result.version);
	/* A smaller message is slower, and the node would be blamed for that. */
	if (result.measured.bytes < step->bytes - step->bytes % 1024)
		return measurement_without_figure(LOAD_NOT_RUN, "had room on the GPUs for only %s",
						  size_format(result.measured.bytes).text);
	return result.measured;
}
