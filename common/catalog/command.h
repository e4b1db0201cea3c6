/* The only way to run a program: allowed by the catalogue, without a shell, in a clean
 * environment, under a deadline and with a cap on its output. */
#pragma once

#include <limits.h>

#include "base/child.h"
#include "catalog/catalog.h"

#define EXIT_CANNOT_RUN 127

struct command {
	const char *entry;
	const char *const *argv;      /* NULL-terminated */
	const char *const *variables; /* more "NAME=value" for its environment; likewise, or NULL */
	line_handler *on_line;        /* gets standard output and standard error alike */
	void *context;
	int input_fd;  /* its standard input; 0 for none */
	int output_fd; /* takes its standard output from `on_line`, and from the cap; 0 for none */
	const char *folder;                  /* that it runs in; NULL for "/" */
	const char *search_path;             /* NULL for the catalogue's */
	void (*before_start)(void *context); /* runs in the child; may be NULL */
	uid_t run_as;                        /* 0 for ourselves */

	int output_limit_mib; /* of command_run; 0 for the usual one */

	char program[PATH_MAX];
};

/* Fill in command->program. err->code is ENOENT if it is not installed. */
int command_find(struct command *command, const struct catalog *catalog, struct error *err);

/* Check the command, find its program, and fill in `child` to run it, alone or beside others.
 * `command` must outlive the run. err->code is ENOENT if the program is not installed. */
int command_prepare(struct command *command, const struct catalog *catalog, struct child *child,
		    struct error *err);

/* Run the command to its end. Returns its exit status, or -1. */
int command_run(struct command *command, const struct catalog *catalog, struct deadline deadline,
		struct error *err);

/* Wait for a child that has been started, and kill nothing. Returns whether it has ended. */
bool command_await(struct child *child, struct deadline deadline);

/* Send `signal` to the child's process group, and kill it if it has not ended by the deadline. */
void command_interrupt(struct child *child, int signal, struct deadline deadline);
