#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/log.h"
#include "check/check.h"
#include "command.h"
#include "parse/saved_text.h"

static int read_file(const char *name, const struct setup *setup, struct facts *facts,
		     struct error *err)
{
	const bool from_stdin = strcmp(name, "-") == 0;
	const int fd = from_stdin ? STDIN_FILENO : open(name, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct saved_text text;

	if (fd < 0)
		return error_from_errno(err, "cannot open %s", name);
	if (from_stdin)
		name = "standard input";
	saved_text_init(&text, &setup->rules, facts);

	const int rc = lines_read(fd, name, saved_text_line, &text, err);
	const bool recognised = saved_text_finish(&text);

	if (!from_stdin)
		close(fd);
	if (rc == 0 && !recognised)
		return error_set(err, "%s is not recognised; explain reads %s", name,
				 SAVED_TEXT_KINDS);
	return rc;
}

static int judge(struct facts *facts, const struct setup *setup,
		 const struct invocation *invocation)
{
	const struct fact attached = facts->host.driver_gpus;
	const struct state no_history = { 0 };
	const struct evidence evidence = {
		.facts = facts,
		.earlier = &no_history,
		.config = &setup->config,
		.platforms = &setup->platforms,
		.from_file = true,
	};
	struct findings findings = { 0 };

	/* An excerpt, or nvidia-smi -i, does not show which index its GPUs have. */
	facts_order_gpus(facts, fact_is(attached, (int64_t)facts->gpus.count));
	if (fact_measured(attached) && attached.value > (int64_t)facts->gpus.count)
		facts_note(facts, "the text shows %zu of the node's %lld GPUs", facts->gpus.count,
			   (long long)attached.value);
	checks_run(&evidence, &findings);

	int status = EXIT_USAGE;

	if (!facts->gpus.count && !fact_measured(facts->host.log_next) &&
	    findings_status(&findings) == STATUS_OK)
		log_error("the text ends before it shows any GPU");
	else
		status = output_report((struct report){ .node = invocation->overrides.node,
							.facts = facts,
							.findings = &findings },
				       invocation);
	LIST_FREE(&findings);
	return status;
}

int command_explain(struct setup *setup, const struct invocation *invocation)
{
	struct facts facts = { 0 };
	struct error err;
	int rc = 0;

	for (char *const *name = invocation->files; *name && rc == 0; name++)
		rc = read_file(*name, setup, &facts, &err);
	if (rc < 0)
		log_error("%s", err.text);

	const int status = rc < 0 ? EXIT_USAGE : judge(&facts, setup, invocation);

	facts_free(&facts);
	return status;
}
