#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_copy(char *to, size_t size, const char *from)
{
	size_t i = 0;

	for (; i + 1 < size && from[i]; i++)
		to[i] = (char)(from[i] >= ' ' && from[i] <= '~' ? from[i] : '?');
	to[i] = '\0';
}

void text_quote(char *to, size_t size, const char *from)
{
	static const char cut[] = "...";

	text_copy(to, size, from);
	if (from[strlen(to)] && size >= sizeof(cut))
		memcpy(to + size - sizeof(cut), cut, sizeof(cut));
}

void text_copy_formatted(char *to, size_t size, const char *format, va_list args)
{
	vsnprintf(to, size, format, args);
	text_copy(to, size, to);
}

bool text_append(char *to, size_t size, const char *format, ...)
{
	const size_t used = strlen(to);
	va_list args;

	va_start(args, format);
	const int wanted = vsnprintf(to + used, size - used, format, args);
	va_end(args);
	return wanted >= 0 && (size_t)wanted < size - used;
}

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

void text_drop_digits(char *text)
{
	char *kept = text;

	for (; *text; text++)
		if (*text < '0' || *text > '9')
			*kept++ = *text;
	*kept = '\0';
}

const char *text_after(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static const char *parse_integer(const char *text, int64_t *value)
{
	char *end = NULL;

	if (!isdigit((unsigned char)text[text[0] == '-']))
		return NULL;
	errno = 0;
	*value = strtoll(text, &end, 10);
	return errno ? NULL : end;
}

bool text_to_integer(const char *text, int64_t *value)
{
	const char *end = parse_integer(text, value);

	return end && !*end;
}

bool text_leading_integer(const char *text, int64_t *value)
{
	return parse_integer(text, value) != NULL;
}

const char *text_leading_thousandths(const char *text, int64_t *value)
{
	const char *end = text[0] == '-' ? NULL : parse_integer(text, value);

	if (!end || *value >= INT64_MAX / 1000)
		return NULL;
	*value *= 1000;
	if (*end != '.' || !isdigit((unsigned char)end[1]))
		return end;
	end++;
	for (int64_t weight = 100; isdigit((unsigned char)*end); weight /= 10)
		*value += (*end++ - '0') * weight;
	return end;
}

bool text_has_word(const char *words, const char *separators, const char *word)
{
	const size_t wanted = strlen(word);

	while (*words) {
		const size_t length = strcspn(words, separators);

		if (length && length == wanted && memcmp(words, word, length) == 0)
			return true;
		words += length + strspn(words + length, separators);
	}
	return false;
}

int text_index(const char *const *words, const char *word)
{
	for (int i = 0; words[i]; i++)
		if (strcmp(words[i], word) == 0)
			return i;
	return -1;
}

size_t text_distance(const char *a, const char *b)
{
	size_t row[64];
	const size_t width = strnlen(b, ARRAY_SIZE(row) - 1);

	for (size_t j = 0; j <= width; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= width; j++) {
			const size_t replaced = diagonal + (*a != b[j - 1]);
			const size_t shifted = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = replaced < shifted ? replaced : shifted;
		}
	}
	return row[width];
}

bool text_count_ranges(const char *text, int64_t *count)
{
	for (*count = 0;; text++) {
		int64_t first = 0;
		int64_t last = 0;

		text = parse_integer(text, &first);
		last = first;
		if (text && *text == '-')
			text = parse_integer(text + 1, &last);
		if (!text || first < 0 || last < first || last > INT32_MAX)
			return false;
		*count += last - first + 1;
		if (*text != ',')
			return !*text;
	}
}

bool text_matches_glob(const char *globs, const char *name)
{
	char glob[NAME_MAX + 1];

	for (const char *at = globs; *at; at += strspn(at, " ")) {
		const size_t length = strcspn(at, " ");

		if (TEXT_FORMAT(glob, "%.*s", (int)length, at) && fnmatch(glob, name, 0) == 0)
			return true;
		at += length;
	}
	return false;
}
