/* A job's GPUs on this node. The plain `scontrol --details show job` has them too, but fetches
 * every node of the cluster to print them. */
#include <string.h>

#include "base/text.h"
#include "base/text_buffer.h"
#include "cluster/call.h"
#include "cluster/job.h"

/* What a client says on standard error may come first. */
static void take_json_line(void *context, char *line)
{
	struct text_buffer *buffer = context;

	if (buffer->length || line[0] == '{')
		text_buffer_add_line(buffer, line);
}

static bool read_own(const struct slurm *slurm, int64_t id, struct job_gres *gres)
{
	char name[24];
	const char *const argv[] = { "scontrol", "--json", "--details", "show", "job", name, NULL };
	struct text_buffer buffer = { 0 };
	struct error ignored;

	TEXT_FORMAT(name, "%lld", (long long)id);
	if (slurm_call(slurm, "scontrol_show_job", argv,
		       (struct call){ .on_line = take_json_line, .context = &buffer },
		       &ignored) == 0 &&
	    buffer.text)
		job_gres_parse_json(gres, buffer.text, id, slurm->config->node);
	free(buffer.text);
	LIST_EACH (gpu, gres)
		gres->whole_gpus += gpu->whole;
	return gres->count > 0;
}

/* There is a line for each partition that the node is in. GPUs of no type may be a mere count. */
static void take_used_line(void *context, char *line)
{
	struct job_gres *gres = context;
	struct slurm_node used = { 0 };
	char *copy = must_allocate(strdup(line));

	slurm_node_parse_gres(&used, copy);
	free(copy);
	gres->whole_gpus = used.gpus.value;
	gres->count = 0;
	job_gres_parse(gres, line);
}

int slurm_read_job_gres(const struct slurm *slurm, int64_t id, struct job_gres *gres,
			struct error *err)
{
	char nodes[sizeof("--nodes=") + sizeof(slurm->config->node)];
	const char *const argv[] = {
		"sinfo", "--local", "--all", "--noheader", "--Node", nodes, "--Format=GresUsed:",
		NULL
	};

	if (read_own(slurm, id, gres))
		return 0;
	gres->of_all_jobs = true;
	TEXT_FORMAT(nodes, "--nodes=%s", slurm->config->node);
	return slurm_call(slurm, "sinfo_gres_used", argv,
			  (struct call){ .on_line = take_used_line, .context = gres }, err);
}
