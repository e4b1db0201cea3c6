/* probe site: the site's own long scripts, one after another. */
#include "probe/site.h"

#include <string.h>

#include "base/duration.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "check/scripts.h"
#include "load/runner.h"
#include "load/tool.h"
#include "parse/script_output.h"
#include "probe/progress.h"

struct attempt {
	struct script script;
	enum status status;
	struct fact exit_status; /* as the program gave it */
	int64_t took_s;
};

static int prepare(const struct probe_run *run, struct error *err)
{
	if (!run->setup->config.script_probes.count)
		return error_set(err,
				 "the config has no " SCRIPT_PROBE_PREFIX "NAME for this node");
	return 0;
}

static void take_ending(struct attempt *attempt, const struct tool_run *tool, const char *output,
			int64_t deadline_s)
{
	const enum child_end end = tool->child.end;
	struct error why = tool->child.why;

	if (end == CHILD_EXITED) {
		attempt->exit_status = fact_of(tool->child.exit_status);
		script_take_exit(&attempt->script, output, tool->child.exit_status);
		return;
	}
	if (end != CHILD_FAILED)
		error_set(&why, "timed out after %s%s", duration_format(deadline_s).text,
			  end == CHILD_STUCK ? ", and cannot be killed" : "");
	script_take_trouble(&attempt->script, output, why.text, end != CHILD_FAILED);
}

static struct attempt try_once(struct probe_run *run, const struct named_setting *command,
			       const char *label)
{
	const struct config *config = &run->setup->config;
	const struct source source = survey_source(&run->look.survey, run->setup, &run->look.state);
	const int64_t deadline_s = config_for_name(&config->script_deadlines, command->name,
						   fact_of(config->probe.deadline_s))
					   .value;
	const struct deadline began = deadline_in(0);
	struct attempt attempt = { .exit_status = fact_absent() };
	struct text_buffer output = { 0 };
	struct file_name entry;
	struct tool_run tool = { .entry = entry.text,
				 .on_line = text_buffer_take_line,
				 .context = &output };

	TEXT_FORMAT(entry.text, SCRIPT_PROBE_PREFIX "%s", command->name);
	words_split(&tool.argv, command->text, " \t");
	progress_say("site: %s%s", command->name, label);
	tool_run_script(&tool, &source, deadline_s);
	take_ending(&attempt, &tool, output.text ? output.text : "", deadline_s);
	attempt.status = script_status(config, command, &attempt.script);
	attempt.took_s = (deadline_in(0).at_ms - began.at_ms + 500) / 1000;
	tool_free(&tool);
	free(output.text);
	return attempt;
}

/* A mistake can be typed into the script as easily as into the config, so both count. */
static struct site_pass identify(const struct named_setting *command)
{
	uint32_t hash = hash_text(HASH_START, command->text);
	struct site_pass pass = { .name = "" };
	char program[PATH_MAX];
	struct error ignored;

	TEXT_FORMAT(program, "%.*s", (int)strcspn(command->text, " \t"), command->text);

	const int fd = file_open_regular(program, &ignored);

	if (fd >= 0) {
		const struct file_text text = file_read_and_close(fd, program, &ignored);

		hash = hash_bytes(hash, text.bytes, text.bytes ? text.length : 0);
		free(text.bytes);
	}
	TEXT_COPY(pass.name, command->name);
	pass.digest = hash;
	return pass;
}

static bool has_passed_here(const struct state *state, const struct site_pass *like)
{
	LIST_EACH (pass, &state->site_passes)
		if (pass->digest == like->digest && strcmp(pass->name, like->name) == 0)
			return true;
	return false;
}

static void qualify(struct attempt *attempt, enum status status, const char *words,
		    const struct attempt *failed)
{
	char message[2 * MESSAGE_SIZE];

	TEXT_FORMAT(message, "%s: %s", words, failed->script.first_line);
	TEXT_QUOTE(attempt->script.first_line, message);
	attempt->status = status;
}

/* A command that has never passed may be mistyped, and would then fail on every node. */
static struct attempt confirm(struct probe_run *run, const struct named_setting *command,
			      bool proven)
{
	const struct attempt first = try_once(run, command, "");
	struct attempt last = first;

	if (first.status != STATUS_FAIL)
		return first;
	if (!proven) {
		qualify(&last, STATUS_UNKNOWN,
			"failed, but has not passed on this node since it was added or changed",
			&first);
	} else if (!loads_are_stuck() && probe_may_go_on(run)) {
		last = try_once(run, command, ", second try");
		if (last.status <= STATUS_WARN)
			qualify(&last, STATUS_WARN, "passed at the second try, after", &first);
	}
	return last;
}

static void report(struct probe_run *run, const char *name, const struct attempt *attempt)
{
	json_t *object = must_allocate(json_pack("{ss ss sI}", "name", name, "status",
						 status_names[attempt->status], "seconds",
						 (json_int_t)attempt->took_s));

	if (fact_measured(attempt->exit_status))
		json_object_set_new(object, "exit_status",
				    json_integer(attempt->exit_status.value));
	codec_append(run->figures, "scripts", object);
	fprintf(run->text, "%-7s  %s, in %lld s\n", status_names[attempt->status], name,
		(long long)attempt->took_s);
}

static void run_one(struct probe_run *run, const struct named_setting *command)
{
	const struct device device = host_device(command->name);
	const struct site_pass pass = identify(command);
	const struct attempt attempt =
		confirm(run, command, has_passed_here(&run->look.state, &pass));

	probe_find(run, attempt.status, &device, "%s",
		   attempt.status == STATUS_OK ? "" : attempt.script.first_line);
	if (attempt.status <= STATUS_WARN)
		*LIST_APPEND(&run->result.site_passes) = pass;
	if (probe_may_go_on(run))
		report(run, command->name, &attempt);
}

static void load_node(struct probe_run *run)
{
	LIST_EACH (command, &run->setup->config.script_probes)
		if (!run->stop.text[0])
			run_one(run, command);
}

/* Beside a stuck load the runner starts nothing, which gives each further script a verdict. */
const struct probe site_probe = { "site",  SITE_PROBE_CHECK, "",
				  prepare, load_node,        .outlasts_stuck_load = true };
