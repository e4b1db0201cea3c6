/* NHC's checks of mounts, free space and files. */
#include <string.h>

#include "base/text.h"
#include "match.h"
#include "translate.h"

#define NOT_IN_A_WORD " \t\"'`"

/* Refuses the line and returns false for a path that the config would cut in two. */
static bool add_path(struct nhc_line *line, struct words *words, const char *path)
{
	if (path[0] != '/' || strpbrk(path, NOT_IN_A_WORD ",")) {
		line_refuse(line,
			    "The config takes absolute paths without spaces, commas or quotes, "
			    "unlike '%s'. " USE_A_SCRIPT,
			    path);
		return false;
	}
	words_add(words, "%s", path);
	return true;
}

/* NHC matches all of a mount's options as one string, and option= matches one of them. */
static bool reduce_to_one_option(char *glob)
{
	const char *option = text_after(glob, "*,") ? glob + 2 : glob;
	size_t length = strlen(option);

	if (length > 2 && strcmp(option + length - 2, ",*") == 0)
		length -= 2;
	memmove(glob, option, length);
	glob[length] = '\0';

	const char *inside = glob + (glob[0] == '*');
	const char *wildcard = inside + strcspn(inside, "*?");

	return length && !strpbrk(glob, ",![") && (!*wildcard || strcmp(wildcard, "*") == 0);
}

/* Add TERM=PATTERN, or note that the mount is checked without it. */
static void add_term(struct nhc_line *line, struct words *words, const char *term,
		     const char *match)
{
	const bool is_option = strcmp(term, "option") == 0;
	struct words globs = { 0 };
	struct words distinct = { 0 };

	if (!match || !match[0])
		return;

	bool fits = match_to_globs(match, &globs);

	LIST_EACH (glob, &globs) {
		fits = fits && (!is_option || reduce_to_one_option(*glob)) && **glob &&
		       !strpbrk(*glob, NOT_IN_A_WORD "|") &&
		       (strcmp(term, "source") == 0 || !strchr(*glob, ','));
		if (!words_have(&distinct, *glob))
			words_add(&distinct, "%s", *glob);
	}

	char *pattern = words_join(&distinct, "|");

	if (fits)
		words_add(words, "%s=%s", term, pattern);
	else
		line_note(line, "The %s is not compared with '%s': no pattern says the same.", term,
			  match);
	free(pattern);
	words_free(&distinct);
	words_free(&globs);
}

/* The older form, "PATH [SOURCE [TYPE [OPTIONS]]]", as the options that say the same. */
static void read_positions(const struct nhc_call *call, size_t most, struct call_options *options)
{
	*options = (struct call_options){ .first_operand = call->words->count };
	for (size_t i = 0; i < most; i++)
		*LIST_APPEND(options) =
			(struct call_option){ "fsto"[i], call_argument(call, i + 1) };
}

static bool add_mount_paths(const struct nhc_call *call, const struct call_options *options,
			    struct words *words)
{
	LIST_EACH (option, options)
		if (strchr("fF", option->letter) && !add_path(call->line, words, option->value))
			return false;
	for (size_t i = options->first_operand; call_argument(call, i)[0]; i++)
		if (!add_path(call->line, words, call_argument(call, i)))
			return false;
	if (!words->count)
		line_refuse_arguments(call->line, "a mount point");
	return words->count > 0;
}

static void add_mount_terms(struct nhc_line *line, const struct call_options *options,
			    struct words *words)
{
	LIST_EACH (option, options) {
		if (option->letter == 'o')
			add_term(line, words, "option", option->value);
		if (strchr("st", option->letter) &&
		    option->value != options_find(options, (const char[]){ option->letter, '\0' }))
			line_note(line, "Only the last -%c is compared.", option->letter);
	}
	add_term(line, words, "type", options_find(options, "t"));
	add_term(line, words, "source", options_find(options, "s"));
	if (options_find(options, "reE"))
		line_note(line, "gpu-nhc mounts nothing and runs no action; it drains the node.");
}

void translate_mount(const struct nhc_call *call)
{
	const char *access = text_after(call_argument(call, 0), "check_fs_mount_");
	struct nhc_line *line = call->line;
	struct call_options options;
	struct words words = { 0 };

	if (call_argument(call, 1)[0] == '/')
		read_positions(call, access ? 3 : 4, &options);
	else if (!call_read_options(call, "0rE:F:O:e:f:o:s:t:", &options))
		return;

	const char *type = options_find(&options, "t");

	if (options_find(&options, "0")) {
		line_refuse(line, "With -0, NHC only logs it. Add the path to host.mounts if it "
				  "should drain the node.");
	} else if (type && type[0] != '!' && strstr(type, "auto")) {
		line_refuse(line,
			    "An automounter's own entry does not count as mounted. Add a path "
			    "that it mounts to host.mounts.");
	} else if (add_mount_paths(call, &options, &words)) {
		if (access)
			words_add(&words, "%s", access);
		add_mount_terms(line, &options, &words);
		line_require(line, call->key, &words);
	}
	words_free(&words);
	LIST_FREE(&options);
}

static void require_free(const struct nhc_call *call, const char *limit)
{
	const char *path = call_argument(call, 1);
	struct words words = { 0 };

	if (text_after(path, "/dev/") && !text_after(path, "/dev/shm")) {
		line_refuse(call->line,
			    "NHC wants a mount point, so it never checked this device. "
			    "Add the mount point to %s.",
			    call->key);
	} else if (add_path(call->line, &words, path)) {
		words_add(&words, "%s", limit);
		/* NHC skips a path that is no mount point. */
		if (strcmp(path, "/") != 0)
			words_add(&words, "if_mounted");
		line_require(call->line, call->key, &words);
	}
	words_free(&words);
}

void translate_free(const struct nhc_call *call)
{
	const bool counts_inodes = strcmp(call->key, "host.inodes") == 0;
	const char *limit = call_argument(call, 2);
	int64_t amount = 0;
	char count[24];

	if (nhc_read_percent(limit, &amount)) {
		require_free(call, limit);
	} else if (counts_inodes && nhc_read_count(limit, &amount)) {
		TEXT_FORMAT(count, "%lld", (long long)amount);
		require_free(call, count);
	} else if (!counts_inodes && nhc_read_size(limit, &amount)) {
		require_free(call, config_size_of(amount, false).text);
	} else {
		line_refuse_arguments(call->line, "a mount point and a limit");
	}
}

/* df rounds the share that is used up, and NHC fails as soon as that reaches the limit. */
void translate_used(const struct nhc_call *call)
{
	int64_t used = 0;
	char share[24];

	if (!nhc_read_percent(call_argument(call, 2), &used) || !used) {
		line_refuse(call->line,
			    "Only a share that is used can be turned into one that is free. Set "
			    "what must be free in %s.",
			    call->key);
		return;
	}
	TEXT_FORMAT(share, "%lld%%", (long long)(101 - used));
	require_free(call, share);
}

static const struct {
	const char *flag;
	const char *trait; /* "" where it is enough, for root, that the file exists */
} file_tests[] = {
	{ "-a", "" },          { "-e", "" },         { "-r", "" },           { "-f", "file" },
	{ "-d", "directory" }, { "-c", "char" },     { "-b", "block" },      { "-S", "socket" },
	{ "-p", "pipe" },      { "-w", "writable" }, { "-x", "executable" }, { "-k", "sticky" },
	{ "-s", "nonempty" },
};

/* Returns whether the flag implies that the file exists. */
static bool add_trait(struct nhc_line *line, struct words *words, const char *flag)
{
	for (size_t i = 0; i < ARRAY_SIZE(file_tests); i++) {
		if (strcmp(flag, file_tests[i].flag) != 0)
			continue;
		if (file_tests[i].trait[0])
			words_add(words, "%s", file_tests[i].trait);
		return true;
	}
	line_note(line, "The test %s is left out.", flag);
	return false;
}

/* "-! -f /etc/nologin" */
static void translate_negated_test(const struct nhc_call *call)
{
	struct words command = { 0 };
	const char *path = call_argument(call, 3);

	words_split(&command, "/usr/bin/test !", " ");
	LIST_EACH (word, call->words)
		if (**word == '-' && strcmp(*word, "-!") != 0)
			words_add(&command, "%s", *word);
	if (call->words->count != 4 || command.count != 3)
		line_refuse(call->line,
			    "Only one negated test of one file is imported. " USE_A_SCRIPT);
	else if (add_path(call->line, &command, path))
		line_add_script(call->line, path, &command, 0);
	words_free(&command);
}

void translate_file_test(const struct nhc_call *call)
{
	struct words words = { 0 };
	bool valid = true;
	bool must_exist = false;

	if (words_have(call->words, "-!")) {
		translate_negated_test(call);
		return;
	}
	for (size_t i = 1; valid && i < call->words->count; i++)
		if (call_argument(call, i)[0] != '-')
			valid = add_path(call->line, &words, call_argument(call, i));

	const size_t paths = words.count;

	for (size_t i = 1; valid && i < call->words->count; i++)
		if (call_argument(call, i)[0] == '-')
			must_exist |= add_trait(call->line, &words, call_argument(call, i));
	if (valid && paths && must_exist)
		line_require(call->line, call->key, &words);
	else if (valid)
		line_refuse(call->line, "host.files has none of these tests. " USE_A_SCRIPT);
	words_free(&words);
}

/* NHC trims each line of the file before it matches it. */
static bool add_grep(struct nhc_line *line, const char *path, const char *match)
{
	struct words globs = { 0 };
	struct words command = { 0 };
	bool valid = true;

	words_split(&command, "/bin/grep -qx", " ");
	if (!match_to_globs(match, &globs))
		line_note(line, "'%s' is left out: it is negated, or needs a shell. " USE_A_SCRIPT,
			  match);
	LIST_EACH (glob, &globs) {
		words_add(&command, "-e");
		add_regex_for_glob(&command, *glob, "[[:space:]]*");
	}
	if (globs.count)
		valid = add_path(line, &command, path) && line_add_script(line, path, &command, 0);
	words_free(&command);
	words_free(&globs);
	return valid;
}

void translate_file_contents(const struct nhc_call *call)
{
	if (call->words->count < 3)
		line_refuse_arguments(call->line, "a file and what it must hold");
	for (size_t i = 2; i < call->words->count; i++)
		if (!add_grep(call->line, call_argument(call, 1), call_argument(call, i)))
			return;
}
