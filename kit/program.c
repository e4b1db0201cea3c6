/* Running a program under a deadline, and keeping what it says. */
#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/command.h"
#include "kit.h"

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

static void start(struct program *program, const char *const *argv, const char *const *variables)
{
	*program = (struct program){
		argv,
		variables,
		{ .run = execute, .on_line = keep_line, .context = program, .is_launcher = true },
		.began_ms = now_ms()
	};
	child_start(&program->child);
}

static bool has_ended(void *program)
{
	return !((const struct program *)program)->child.running;
}

bool kit_await(struct program *program, struct deadline deadline)
{
	children_attend(has_ended, program, deadline);
	return has_ended(program);
}

struct ran kit_finish(struct program *program, struct deadline deadline)
{
	struct child *child = &program->child;

	children_finish(child, 1, deadline);

	const double ms = now_ms() - program->began_ms;

	if (child->end != CHILD_EXITED)
		text_buffer_add_line(&program->output, child->why.text);
	return (struct ran){ program->output.text ? program->output.text
						  : must_allocate(strdup("")),
			     child->end == CHILD_EXITED ? child->exit_status : -1, ms };
}

struct ran kit_run_program(const char *const *argv, const char *const *variables,
			   struct deadline deadline)
{
	struct program program;

	start(&program, argv, variables);
	return kit_finish(&program, deadline);
}

void kit_start_own(const struct kit *kit, struct program *program, const char *const *argv,
		   const char *const *variables)
{
	const bool is_probe = strcmp(argv[1], "probe") == 0;
	struct words words = { 0 };

	words_add(&words, "%s/lib/ld.so", kit->folder);
	words_add(&words, "--library-path");
	words_add(&words, "%s", kit->library_path);
	words_add(&words, "%s/bin/%s", kit->folder, argv[0]);
	for (argv++; *argv; argv++)
		words_add(&words, "%s", *argv);
	words_add(&words, "--config");
	words_add(&words, "%s", is_probe ? kit->probe_config : kit->config);
	start(program, words_vector(&words), variables);
	words_free(&words);
}

struct ran kit_run_own(const struct kit *kit, const char *const *argv, const char *const *variables,
		       struct deadline deadline)
{
	struct program program;

	kit_start_own(kit, &program, argv, variables);
	return kit_finish(&program, deadline);
}

void kit_show_progress(const char *format, ...)
{
	char text[80];
	va_list args;

	va_start(args, format);
	text_copy_formatted(text, sizeof(text), format, args);
	va_end(args);
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "%s...\n", text);
}
