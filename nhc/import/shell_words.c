#include "shell_words.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t"
#define OPERATORS ";&|<>()"

struct scan {
	const char *at;
	FILE *word;
	enum shell_form form;
};

static void meet(struct scan *scan, enum shell_form form)
{
	if (form > scan->form)
		scan->form = form;
}

static bool starts_expansion(const char *at, bool quoted)
{
	return at[0] == '`' || (at[0] == '$' && at[1] &&
				(isalnum((unsigned char)at[1]) || strchr("_({[@*#?$!-", at[1]) ||
				 (!quoted && strchr("'\"", at[1]))));
}

/* Copy `...`, $(...) or ${...} whole, as it may hold spaces and operators. */
static void copy_expansion(struct scan *scan)
{
	const char *pair = *scan->at == '`' ? "``" : scan->at[1] == '(' ? "()" : "{}";
	int depth = 0;

	meet(scan, SHELL_EXPANDS);
	if (*scan->at == '$')
		fputc(*scan->at++, scan->word);
	if (*scan->at != pair[0])
		return;
	do {
		depth += depth && *scan->at == pair[1] ? -1 : *scan->at == pair[0];
		fputc(*scan->at++, scan->word);
	} while (depth && *scan->at);
	if (depth)
		meet(scan, SHELL_UNCLOSED);
}

static void copy_quoted(struct scan *scan)
{
	const char quote = *scan->at++;

	while (*scan->at && *scan->at != quote) {
		if (quote == '"' && starts_expansion(scan->at, true)) {
			copy_expansion(scan);
			continue;
		}
		if (quote == '"' && scan->at[0] == '\\' && scan->at[1] &&
		    strchr("$`\"\\", scan->at[1]))
			scan->at++;
		fputc(*scan->at++, scan->word);
	}
	if (*scan->at)
		scan->at++;
	else
		meet(scan, SHELL_UNCLOSED);
}

static bool starts_braces(const char *at)
{
	const size_t inside = strcspn(at, "}" BLANKS);

	return *at == '{' && at[inside] == '}' &&
	       (memchr(at, ',', inside) || memmem(at, inside, "..", 2));
}

static void copy_word(struct scan *scan)
{
	if (*scan->at == '~')
		meet(scan, SHELL_EXPANDS);
	while (*scan->at && !strchr(BLANKS OPERATORS, *scan->at)) {
		if (starts_braces(scan->at))
			meet(scan, SHELL_EXPANDS);
		if (starts_expansion(scan->at, false)) {
			copy_expansion(scan);
		} else if (strchr("'\"", *scan->at)) {
			copy_quoted(scan);
		} else {
			scan->at += scan->at[0] == '\\' && scan->at[1];
			fputc(*scan->at++, scan->word);
		}
	}
}

enum shell_form shell_split(const char *command, struct words *words)
{
	struct scan scan = { .at = command };

	while (*(scan.at += strspn(scan.at, BLANKS)) && !strchr("#" OPERATORS, *scan.at)) {
		char *word = NULL;
		size_t length = 0;

		scan.word = must_allocate(open_memstream(&word, &length));
		copy_word(&scan);
		fclose(scan.word);
		words_add(words, "%s", word);
		free(word);
	}
	if (*scan.at == ';')
		scan.at += 1 + strspn(scan.at + 1, BLANKS);
	if (*scan.at && *scan.at != '#')
		meet(&scan, SHELL_COMPOUND);
	return scan.form;
}
