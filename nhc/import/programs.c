/* NHC's checks of processes, and those that run a command. */
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "match.h"
#include "translate.h"

#define USUAL_DEADLINE "5"
#define LONGEST_DEADLINE_S 20 /* that a health run always has time for */

static bool has_form(const char *source, const char *text)
{
	struct pattern form = { .source = source, .anchor = PATTERN_WHOLE };
	const bool matches = pattern_matches(&form, text);

	pattern_free(&form);
	return matches;
}

/* Returns `user` if it names one user, and otherwise NULL. */
static const char *one_user(struct nhc_line *line, const char *user)
{
	if (user && has_form("\\w[\\w.-]*", user))
		return user;
	if (user && user[0])
		line_note(line, "The owner is not compared with '%s'.", user);
	return NULL;
}

/* For what host.processes cannot match: a process's arguments, or the title that it has set. */
static void add_pgrep(struct nhc_line *line, const char *subject, const char *glob,
		      const char *user)
{
	struct words command = { 0 };
	char *inside = must_allocate(strdup(glob + strspn(glob, "*")));

	for (size_t length = strlen(inside); length && inside[length - 1] == '*'; length--)
		inside[length - 1] = '\0';
	words_split(&command, "/usr/bin/pgrep -f", " ");
	if (user) {
		words_add(&command, "-u");
		words_add(&command, "%s", user);
	}
	add_regex_for_glob(&command, inside[0] ? inside : "?", "");
	line_note(line, "NHC looks at the command line, which host.processes does not.");
	line_add_script(line, subject, &command, 0);
	words_free(&command);
	free(inside);
}

static void require_process(const struct nhc_call *call, const struct call_options *options,
			    const char *service)
{
	const char *daemon = options_find(options, "d");
	const char *match = options_find(options, "m");
	const char *user = one_user(call->line, options_find(options, "u"));
	struct words globs = { 0 };
	struct words value = { 0 };

	if (match && match[0])
		match_to_globs(match, &globs);
	else
		words_add(&globs, "*%s", daemon && daemon[0] ? daemon : service);
	if (globs.count != 1) {
		line_refuse(call->line, "No single pattern matches what its -m does. Name the "
					"program in host.processes, or its unit in host.services.");
	} else if (options_find(options, "f") ||
		   !has_form("\\*?[\\w./+-]*[\\w.+-]", globs.items[0])) {
		add_pgrep(call->line, service, globs.items[0], user);
	} else {
		words_add(&value, "%s%s%s", basename(globs.items[0]), user ? ":" : "",
			  user ? user : "");
		line_require(call->line, call->key, &value);
	}
	words_free(&value);
	words_free(&globs);
}

void translate_service(const struct nhc_call *call)
{
	struct nhc_line *line = call->line;
	struct call_options options;

	if (!call_read_options(call, "0E:SVcd:e:fkm:rsu:v", &options))
		return;

	const char *service = call_argument(call, options.first_operand);
	const bool starts_it = options_find(&options, "Srce");

	if (starts_it)
		line_note(line,
			  "gpu-nhc never starts a service. Give its unit Restart=on-failure.");
	if (call->words->count != options.first_operand + 1 || !service[0])
		line_refuse_arguments(line, "options, and then one service");
	else if (options_find(&options, "skE"))
		line_refuse(line, "gpu-nhc stops no service, and has no check that one is not "
				  "running. Mask its unit.");
	else if (options_find(&options, "0") || (starts_it && options_find(&options, "vV")))
		line_refuse(line, "NHC logs or restarts it without a drain. Give its unit "
				  "Restart=on-failure, and add it to host.services if it should "
				  "drain the node.");
	else
		require_process(call, &options, service);
	LIST_FREE(&options);
}

/* "PROGRAM [USER [ARGUMENTS]]", anywhere in a command line. */
void translate_daemon(const struct nhc_call *call)
{
	const char *program = call_argument(call, 1);
	const char *arguments = call_argument(call, 3);
	struct words glob = { 0 };

	words_add(&glob, "%s%s%s", program, arguments[0] ? " " : "", arguments);
	if (program[0])
		add_pgrep(call->line, program, glob.items[0],
			  one_user(call->line, call_argument(call, 2)));
	else
		line_refuse_arguments(call->line, "a program");
	words_free(&glob);
}

/* lsmod's lines start with the names, so only a pattern for a whole name is one for host.modules.
 */
static bool require_module(struct nhc_line *line, const char *match)
{
	struct words globs = { 0 };
	struct words words = { 0 };
	const char *glob = match_to_globs(match, &globs) && globs.count == 1 ? globs.items[0] : "";

	if (has_form("\\w+ \\*", glob)) {
		words_add(&words, "%.*s", (int)strcspn(glob, " "), glob);
		line_require(line, "host.modules", &words);
	} else if (has_form("\\*?\\w+\\*", glob)) {
		words_add(&words, "/bin/grep");
		words_add(&words, "-q");
		words_add(&words, "%s%.*s", *glob == '*' ? "" : "^",
			  (int)strcspn(glob + (*glob == '*'), "*"), glob + (*glob == '*'));
		words_add(&words, "/proc/modules");
		line_add_script(line, glob, &words, 0);
		line_note(line, "NHC takes any module with that in its name. If it is the whole "
				"name, use host.modules instead.");
	}
	words_free(&words);
	words_free(&globs);
	return line->settings.count > 0;
}

static void translate_output(struct nhc_line *line, const struct call_options *options,
			     const struct words *command)
{
	const char *program = basename(command->items[0]);
	const char *match = options_find(options, "m");
	size_t matches = 0;

	LIST_EACH (option, options)
		matches += option->letter == 'm';
	if (matches == 1 && strcmp(program, "timedatectl") == 0 &&
	    has_form("[^!|]*[Ss]ynchronized(?:: |=)yes[^|]*", match))
		line_set(line, "host.clock_sync", UNORDERED, "yes");
	else if (matches != 1 || strcmp(program, "lsmod") != 0 || !require_module(line, match))
		line_refuse(line, "A site script is judged by its exit status, not by its output. "
				  "Pipe the command to grep in a script of your own, and name that "
				  "in site.script.NAME.");
}

static void translate_status(struct nhc_line *line, const struct words *command, int64_t deadline_s)
{
	char *text = words_join(command, " ");
	struct words unit = { 0 };

	if (has_form("(?:\\S*/)?systemctl (?:(?:-q|--quiet) )?is-active (?:(?:-q|--quiet) )?"
		     "\\w[\\w.@-]*",
		     text)) {
		words_add(&unit, "%s", command->items[command->count - 1]);
		line_require(line, "host.services", &unit);
	} else {
		line_note(line, "Exit status 3 or above 125 is unknown here, and does not drain.");
		if (deadline_s > LONGEST_DEADLINE_S)
			line_note(line,
				  "A health run seldom has that much time. Run a slow test as "
				  "site.probe.NAME instead.");
		line_add_script(line, command->items[0], command, deadline_s);
	}
	words_free(&unit);
	free(text);
}

void translate_command(const struct nhc_call *call)
{
	struct call_options options;
	struct words command = { 0 };
	int64_t deadline_s = 0;

	if (!call_read_options(call, "C:M:O:e:m:r:t:", &options))
		return;

	const char *in_one_word = options_find(&options, "e");
	const char *status = options_find(&options, "r");
	const char *deadline = options_find(&options, "t");

	if (in_one_word)
		words_split(&command, in_one_word, " \t");
	for (size_t i = options.first_operand; !in_one_word && i < call->words->count; i++)
		words_add(&command, "%s", call_argument(call, i));
	if (!command.count || !nhc_read_count(deadline ? deadline : USUAL_DEADLINE, &deadline_s))
		line_refuse_arguments(call->line, "options, and then a command");
	else if (status && strcmp(status, "0") != 0)
		line_refuse(call->line,
			    "A site script passes with exit status 0 only. " USE_A_SCRIPT);
	else if (options_find(&options, "m"))
		translate_output(call->line, &options, &command);
	else
		translate_status(call->line, &command, deadline_s);
	words_free(&command);
	LIST_FREE(&options);
}

/* NHC's options are ping's own. Of those that are given twice, ping takes the last. */
void translate_ping(const struct nhc_call *call)
{
	struct call_options options;
	bool valid = true;

	if (!call_read_options(call, "I:W:c:i:s:t:w:", &options))
		return;
	if (options.first_operand == call->words->count)
		line_refuse_arguments(call->line, "a host");
	for (size_t i = options.first_operand; valid && i < call->words->count; i++) {
		struct words command = { 0 };

		words_split(&command, "/bin/ping -q -n -c 1 -t 2 -w 1", " ");
		LIST_EACH (option, &options) {
			words_add(&command, "-%c", option->letter);
			words_add(&command, "%s", option->value);
		}
		words_add(&command, "%s", call_argument(call, i));
		valid = line_add_script(call->line, "ping", &command, 0);
		words_free(&command);
	}
	LIST_FREE(&options);
}

void translate_program(const struct nhc_call *call)
{
	line_note(call->line, "A timeout, and exit status 3 or above 125, are unknown here and do "
			      "not drain.");
	line_add_script(call->line, call_argument(call, 0), call->words, 0);
}

void translate_dcgm(const struct nhc_call *call)
{
	line_set(call->line, call->key, UNORDERED, "/usr/bin/dcgmi diag -r 1");
}
