/* --gpu-check and --gpu-fault, for srun, sbatch and salloc. */
#include "base/macros.h"
#include "hooks.h"

enum { OPTION_CHECK, OPTION_FAULT };

static struct plugin_arguments site = { .allow_off = true };

static int apply(struct plugin_arguments *arguments, int option, const char *value,
		 struct error *err)
{
	return option == OPTION_CHECK
		       ? plugin_arguments_allow(arguments, value, &arguments->level, err)
		       : plugin_arguments_allow_response(arguments, value, &arguments->response,
							 err);
}

/* A failure on the node would drain it, so the prolog judges the value again instead. */
static int check_value(int option, const char *value, int remote)
{
	struct error err;

	if (remote || apply(&site, option, value ? value : "", &err) == 0)
		return 0;
	slurm_error("%s", err.text);
	return -1;
}

static struct spank_option options[] = {
	{
		.name = (char *)"gpu-check",
		.arginfo = (char *)"basic|deep|off",
		.usage = (char *)"How the job's GPUs are checked; deep also runs a CUDA test on "
				 "them.",
		.has_arg = 1,
		.val = OPTION_CHECK,
		.cb = check_value,
	},
	{
		.name = (char *)"gpu-fault",
		.arginfo = (char *)"tell|requeue|cancel|signal:NAME",
		.usage = (char *)"What is done to the job if one of its GPUs breaks while it runs.",
		.has_arg = 1,
		.val = OPTION_FAULT,
		.cb = check_value,
	},
};

void options_register(spank_t spank, const struct plugin_arguments *arguments)
{
	if (arguments) {
		site.allow_off = arguments->allow_off;
		site.forbidden_responses = arguments->forbidden_responses;
	}
	for (size_t i = 0; i < ARRAY_SIZE(options) && spank_context() != S_CTX_SLURMD; i++)
		spank_option_register(spank, &options[i]);
}

void options_apply(spank_t spank, const char *hook, struct plugin_arguments *arguments)
{
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		char *value = NULL;

		if (spank_option_getopt(spank, &options[i], &value) == ESPANK_SUCCESS && value &&
		    apply(arguments, options[i].val, value, &err) < 0)
			slurm_error("gpu-nhc: the %s uses the default: %s", hook, err.text);
	}
}
