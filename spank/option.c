/* --gpu-check, for srun, sbatch and salloc. */
#include "base/macros.h"
#include "hooks.h"

static struct plugin_arguments site = { .allow_off = true };

/* A failure on the node would drain it, so the prolog judges the value again instead. */
static int check_value(int tag UNUSED, const char *value, int remote)
{
	enum check_level level = LEVEL_BASIC;
	struct error err;

	if (remote || plugin_arguments_allow(&site, value ? value : "", &level, &err) == 0)
		return 0;
	slurm_error("%s", err.text);
	return -1;
}

static struct spank_option option = {
	.name = (char *)"gpu-check",
	.arginfo = (char *)"basic|deep|off",
	.usage = (char *)"How the job's GPUs are checked; deep also runs a CUDA test on them.",
	.has_arg = 1,
	.cb = check_value,
};

void option_register(spank_t spank, const struct plugin_arguments *arguments)
{
	if (arguments)
		site.allow_off = arguments->allow_off;
	if (spank_context() != S_CTX_SLURMD)
		spank_option_register(spank, &option);
}

const char *option_value(spank_t spank)
{
	char *value = NULL;

	return spank_option_getopt(spank, &option, &value) == ESPANK_SUCCESS ? value : NULL;
}
