/* Finds every mistake in a config, for every node, without being on any of them. */
#pragma once

#include "config/config.h"

struct config_problem {
	size_t file;     /* in config.files */
	size_t line;     /* 0 if it is of the whole file, and the text then names that */
	bool is_mistake; /* or else a warning, as of a line that could not be checked here */
	struct error what;
};

struct config_check {
	struct config config; /* its files, sections and entries */
	struct {
		LIST_OF(struct config_problem);
	} problems;               /* by file and line */
	char only_file[PATH_MAX]; /* if set, the other files were read only for what it relies on */
};

/* Check `file` and the conf.d beside it, as a node reads them; NULL is the default config, and "-"
 * standard input. Of a file that itself lies in a conf.d, only its own problems are listed.
 * Nothing is run or written, and it does not matter who owns the files. */
struct config_check *config_check_create(const char *file);

void config_check_destroy(struct config_check *check);

bool config_check_covers(const struct config_check *check, const struct config_file *file);
