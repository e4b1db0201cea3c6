/* spank_gpu_nhc.so: the hooks and their arguments. Every srun loads it, so it links nothing but
 * libc and leaves all work to the worker. It never exits, and fails only to refuse a job. */
#include <slurm/spank.h>

#include "base/macros.h"
#include "launch.h"
#include "worker.h"

SPANK_PLUGIN(gpu_nhc, 1)

static void log_worker_line(const char *line)
{
	slurm_error("%s", line);
}

/* Returns the worker's exit status, or -1 after logging why there is none. */
static int run_hook(const char *hook, int count, char **arguments)
{
	struct launch launch = { .hook = hook, .log_line = log_worker_line };
	struct error err;
	int status = plugin_arguments_read(&launch.arguments, count, arguments, &err);

	if (status == 0)
		status = launch_worker(&launch, &err);
	if (status > 0 && status != WORKER_REFUSES_JOB)
		status = error_set(&err, "the worker exited with %d", status);
	if (status < 0)
		slurm_error("gpu-nhc: the %s's checks were NOT COMPLETED: %s", hook, err.text);
	return status;
}

int slurm_spank_job_prolog(spank_t spank UNUSED, int count, char **arguments)
{
	return run_hook("prolog", count, arguments) == WORKER_REFUSES_JOB ? -1 : 0;
}

int slurm_spank_job_epilog(spank_t spank UNUSED, int count, char **arguments)
{
	run_hook("epilog", count, arguments);
	return 0;
}
