/* Slurm's own config files, which lie beside slurm.conf and never under a sysroot. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct slurm_file_reader {
	/* Gets each logical line: no comment, continuations joined, "Include" followed. */
	void (*on_line)(void *context, char *line);
	/* May be NULL. Gets each file's path before it is opened, and may refuse it with -1. */
	int (*on_file)(void *context, const char *path, struct error *err);
	void *context;
};

/* Read `name`, which is relative to the folder of `slurm_conf`. */
int slurm_file_read(const char *slurm_conf, const char *name,
		    const struct slurm_file_reader *reader, struct error *err);

/* Cut the next key and its value off `rest`. Returns false at the end of the line. */
bool slurm_file_next_pair(char **rest, const char **key, const char **value);

/* The SlurmUser of `slurm_conf`; 0 if it names none, or if anyone but root and that user could
 * change the file or one that it includes. */
uid_t slurm_file_user(const char *slurm_conf);
