/* The plugin's work, a file for each of the places where Slurm loads it. */
#pragma once

#include <slurm/spank.h>
#include <stddef.h>

#include "config/plugin_arguments.h"

/* option.c: the job's options. `arguments` is NULL if plugstack.conf has a mistake. */
void options_register(spank_t spank, const struct plugin_arguments *arguments);

/* In a prolog or an epilog: put what the job asked for, and may have, in place of the defaults. */
void options_apply(spank_t spank, const char *hook, struct plugin_arguments *arguments);

/* job.c: in slurmd's prolog and epilog. Returns whether the hook is to fail. */
bool job_run_hook(spank_t spank, const char *hook, int count, char **words);

/* step.c: in a step's slurmstepd. All but step_print_notices run as root. */
void step_begin(spank_t spank, int count, char **words);
void step_print_notices(void);
void step_task_ended(spank_t spank, int count, char **words);
void step_end(void);
