/* Our plugin's line in Slurm's plugstack.conf, and in the files that it includes. */
#pragma once

#include <limits.h>
#include <stddef.h>

#define MOST_PLUGSTACK_WORDS 32

struct plugstack {
	char path[PATH_MAX];
	size_t mentions; /* of the plugin; the rest is of the first */
	char found_in[PATH_MAX];
	char *words[MOST_PLUGSTACK_WORDS]; /* "required", the plugin, and its arguments */
	int count;
	char line[PATH_MAX * 3]; /* which `words` point into */
};

/* `named` is the value of PlugStackConfig=, or empty. */
void plugstack_read(struct plugstack *stack, const char *slurm_conf, const char *named);

/* Likewise, with the value that `slurm_conf` gives, and no call to the controller. */
void plugstack_find(struct plugstack *stack, const char *slurm_conf);
