/* gpu-nhc watch: each run is a program of its own, so the watcher loads no driver, and a run that
 * hangs or crashes leaves it as it was. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/child.h"
#include "base/log.h"
#include "base/words.h"
#include "command.h"
#include "enforce/log_watch.h"

/* Beyond deadline.health, for notify.command and the records. */
#define RUN_MARGIN_MS 30000

struct health_run {
	struct words argv;
	int64_t limit_ms;
};

static void execute(void *context, int out_fd)
{
	const struct health_run *run = context;

	execv(run->argv.items[0], (char *const *)words_vector(&run->argv));
	dprintf(out_fd, "cannot run %s: %s\n", run->argv.items[0], strerror(errno));
}

static int log_line(void *context UNUSED, char *line, size_t length UNUSED,
		    struct error *err UNUSED)
{
	log_error("%s", line);
	return 0;
}

/* It logs to syslog itself. */
static void start_run(void *context, const char *cause)
{
	const struct health_run *run = context;
	struct child child = { .run = execute, .on_line = log_line, .context = context };

	log_notice("starting a health run: %s", cause);
	children_run(&child, 1, deadline_in(run->limit_ms));
	if (child.end != CHILD_EXITED)
		log_error("the health run %s", child.why.text);
}

static void pass_option(struct words *argv, const char *name, const char *value)
{
	if (value && value[0])
		words_add(argv, "--%s=%s", name, value);
}

int command_watch(struct setup *setup, const struct invocation *invocation)
{
	struct health_run run = { .limit_ms =
					  setup->config.health_deadline_s * 1000 + RUN_MARGIN_MS };
	struct self self;
	struct error err;

	if (self_locate(&self, invocation->overrides.file, &err) == 0) {
		words_add(&run.argv, "%s", self.program);
		words_split(&run.argv, "enforce --unscheduled", " ");
		pass_option(&run.argv, "config", self.config);
		pass_option(&run.argv, "node", invocation->overrides.node);
		log_watch(setup, start_run, &run, &err);
	}
	log_error("%s", err.text);
	words_free(&run.argv);
	return EXIT_USAGE;
}
