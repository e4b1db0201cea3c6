/* Running a program under a deadline, and keeping what it says. */
#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/child.h"
#include "base/text_buffer.h"
#include "catalog/command.h"
#include "kit.h"

struct program {
	const char *const *argv;
	const char *const *variables;
	struct text_buffer output;
};

static void execute(void *context, int out_fd)
{
	const struct program *program = context;

	for (const char *const *variable = program->variables; variable && *variable; variable++)
		putenv((char *)*variable);
	dup2(out_fd, STDOUT_FILENO);
	dup2(out_fd, STDERR_FILENO);
	execvp(program->argv[0], (char *const *)program->argv);
	dprintf(out_fd, "cannot run %s: %s\n", program->argv[0], strerror(errno));
	_exit(EXIT_CANNOT_RUN);
}

/* The report is read on terminals. */
static int keep_line(void *context, char *line, size_t length, struct error *err UNUSED)
{
	for (size_t i = 0; i < length; i++)
		if ((line[i] < ' ' || line[i] > '~') && line[i] != '\t')
			line[i] = '?';
	text_buffer_add_line(&((struct program *)context)->output, line);
	return 0;
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

struct ran kit_run_program(const char *const *argv, const char *const *variables,
			   struct deadline deadline)
{
	struct program program = { argv, variables };
	struct child child = {
		.run = execute, .on_line = keep_line, .context = &program, .is_launcher = true
	};
	const double began = now_ms();

	children_run(&child, 1, deadline);

	const double ms = now_ms() - began;

	if (child.end != CHILD_EXITED)
		text_buffer_add_line(&program.output, child.why.text);
	return (struct ran){ program.output.text ? program.output.text : must_allocate(strdup("")),
			     child.end == CHILD_EXITED ? child.exit_status : -1, ms };
}

struct ran kit_run_own(const struct kit *kit, const char *const *argv, const char *const *variables,
		       struct deadline deadline)
{
	struct words words = { 0 };

	words_add(&words, "%s/lib/ld.so", kit->folder);
	words_add(&words, "--library-path");
	words_add(&words, "%s", kit->library_path);
	words_add(&words, "%s/bin/%s", kit->folder, argv[0]);
	for (argv++; *argv; argv++)
		words_add(&words, "%s", *argv);
	words_add(&words, "--config");
	words_add(&words, "%s", kit->config);

	const struct ran ran = kit_run_program(words_vector(&words), variables, deadline);

	words_free(&words);
	return ran;
}
