/* Commands of nhc.conf as site scripts, which no shell runs. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "config/config.h"
#include "match.h"
#include "translate.h"

#define NEEDS_SHELL " \t\"'`|;&<>$\\"
#define LONGEST_SUBJECT 24

/* Like "passwd-line12". The drain reason shows it, and a quiet script says nothing else. */
static void name_script(const struct nhc_line *line, const char *subject, char *name, size_t size)
{
	size_t earlier = 0;

	name[0] = '\0';
	for (const char *at = basename(subject); *at && strlen(name) < LONGEST_SUBJECT; at++)
		if (isalnum((unsigned char)*at) || (name[0] && strchr("_-", *at)))
			text_append(name, size, "%c", tolower((unsigned char)*at));
	text_append(name, size, "%sline%zu", name[0] ? "-" : "", line->number);
	LIST_EACH (setting, &line->settings)
		earlier += text_after(setting->key, SCRIPT_PREFIX) != NULL;
	if (earlier)
		text_append(name, size, "-%zu", earlier + 1);
}

/* In the config, a percent sign is written twice. The caller frees the result. */
static char *spell_command(const struct words *command)
{
	char *plain = words_join(command, " ");
	char *text = NULL;
	size_t length = 0;
	FILE *out = must_allocate(open_memstream(&text, &length));

	if (plain[0] != '/')
		fputs("/usr/bin/env ", out);
	for (const char *at = plain; *at; at++)
		fprintf(out, "%s%c", *at == '%' ? "%" : "", *at);
	fclose(out);
	free(plain);
	return text;
}

bool line_add_script(struct nhc_line *line, const char *subject, const struct words *command,
		     int64_t deadline_s)
{
	char name[LONGEST_SUBJECT + 48];
	char key[sizeof(name) + 16];

	LIST_EACH (word, command) {
		if (!**word || strpbrk(*word, NEEDS_SHELL)) {
			line_refuse(line, "Its command needs quotes or a shell. " USE_A_SCRIPT);
			return false;
		}
	}

	char *text = spell_command(command);

	name_script(line, subject, name, sizeof(name));
	TEXT_FORMAT(key, SCRIPT_PREFIX "%s", name);
	line_set(line, key, UNORDERED, "%s", text);
	free(text);
	if (deadline_s) {
		TEXT_FORMAT(key, "site.deadline.%s", name);
		line_set(line, key, UNORDERED, "%llds", (long long)deadline_s);
		TEXT_FORMAT(key, "site.timeout.%s", name);
		line_set(line, key, UNORDERED, "fail");
	}
	return true;
}

void add_regex_for_glob(struct words *command, const char *glob, const char *padding)
{
	struct words pieces = { 0 };

	words_add(&pieces, "%s", glob[0] == '*' ? "" : padding);
	for (const char *at = glob; *at; at++) {
		const size_t class = *at == '[' ? glob_class_length(at) : 0;

		if (*at == '*')
			words_add(&pieces, ".*");
		else if (class && strcspn(at, NEEDS_SHELL "!") >= class)
			words_add(&pieces, "%.*s", (int)class, at);
		else if ((unsigned char)*at > '~' || strchr(NEEDS_SHELL "?[^+(){}", *at) ||
			 (at == glob && strchr("#-", *at)))
			words_add(&pieces, ".");
		else
			words_add(&pieces, "%c", *at);
		at += class ? class - 1 : 0;
	}
	words_add(&pieces, "%s", glob[0] && glob[strlen(glob) - 1] == '*' ? "" : padding);

	char *regex = words_join(&pieces, "");

	words_add(command, "%s", regex);
	free(regex);
	words_free(&pieces);
}
