/* spank_gpu_nhc.so: the hooks. Every srun loads it, so it links nothing but libc and leaves all
 * work to the worker. It never exits, and fails only to refuse or move a job, or to refuse a value
 * of its options. */
#include "base/macros.h"
#include "hooks.h"
#include "job_cgroup.h"
#include "worker.h"

SPANK_PLUGIN(gpu_nhc, 1)

int slurm_spank_init(spank_t spank, int count, char **words)
{
	struct plugin_arguments arguments;
	struct error reported_by_prolog;
	const bool sound =
		plugin_arguments_read(&arguments, count, words, &reported_by_prolog) == 0;

	options_register(spank, sound ? &arguments : NULL);
	return 0;
}

int slurm_spank_job_prolog(spank_t spank, int count, char **words)
{
	return job_run_hook(spank, HOOK_PROLOG, count, words) ? -1 : 0;
}

int slurm_spank_job_epilog(spank_t spank, int count, char **words)
{
	return job_run_hook(spank, HOOK_EPILOG, count, words) ? -1 : 0;
}

int slurm_spank_init_post_opt(spank_t spank, int count, char **words)
{
	if (spank_context() == S_CTX_REMOTE)
		step_begin(spank, count, words);
	return 0;
}

/* The first hook whose words reach the user, and no longer root. */
int slurm_spank_user_init(spank_t spank UNUSED, int count UNUSED, char **words UNUSED)
{
	step_print_notices();
	return 0;
}

int slurm_spank_task_init_privileged(spank_t spank UNUSED, int count UNUSED, char **words UNUSED)
{
	job_cgroup_forget();
	return 0;
}

int slurm_spank_task_exit(spank_t spank, int count, char **words)
{
	step_task_ended(spank, count, words);
	return 0;
}

int slurm_spank_exit(spank_t spank UNUSED, int count UNUSED, char **words UNUSED)
{
	if (spank_context() == S_CTX_REMOTE)
		step_end();
	return 0;
}
