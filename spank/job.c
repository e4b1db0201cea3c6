/* The prolog and the epilog, each of which is a fresh process. */
#include <unistd.h>

#include "base/text.h"
#include "hooks.h"
#include "launch.h"
#include "worker.h"

#define MOST_VARIABLES 128

/* Only what slurmd itself sets. A user can add variables too, and theirs start with SPANK_. */
static void select_environment(const char *selected[MOST_VARIABLES + 1])
{
	size_t count = 0;

	for (char **variable = environ; variable && *variable && count < MOST_VARIABLES; variable++)
		if (text_after(*variable, "SLURM_") || text_after(*variable, "SLURMD_") ||
		    text_after(*variable, "CUDA_VISIBLE_DEVICES=") ||
		    text_after(*variable, "ROCR_VISIBLE_DEVICES="))
			selected[count++] = *variable;
	selected[count] = NULL;
}

static void log_line(const char *line)
{
	slurm_error("%s", line);
}

bool job_run_hook(spank_t spank, const char *hook, int count, char **words)
{
	const char *environment[MOST_VARIABLES + 1];
	struct launch launch = { .hook = hook, .environment = environment, .on_line = log_line };
	struct error err;
	int status = plugin_arguments_read(&launch.arguments, count, words, &err);

	if (status < 0 && !launch.arguments.config_in_doubt) {
		slurm_error("gpu-nhc: the %s ignores a %s", hook, err.text);
		status = 0;
	}
	select_environment(environment);
	if (status == 0) {
		options_apply(spank, hook, &launch.arguments);
		status = launch_worker(&launch, &err);
	}
	if (status < 0)
		slurm_error("gpu-nhc: the %s's checks were NOT COMPLETED: %s", hook, err.text);
	return status == WORKER_REFUSES_JOB;
}
