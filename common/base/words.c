#include "base/words.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void words_add(struct words *words, const char *format, ...)
{
	char *word = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&word, format, args) < 0)
		word = NULL;
	va_end(args);
	*LIST_APPEND(words) = must_allocate(word);
	*LIST_APPEND(words) = NULL;
	words->count--;
}

void words_split(struct words *words, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		const size_t length = strcspn(text, separators);

		words_add(words, "%.*s", (int)length, text);
		text += length;
	}
}

bool words_have(const struct words *words, const char *word)
{
	LIST_EACH (item, words)
		if (strcmp(*item, word) == 0)
			return true;
	return false;
}

const char *const *words_vector(const struct words *words)
{
	static const char *const none[] = { NULL };

	return words->items ? (const char *const *)words->items : none;
}

char *words_join(const struct words *words, const char *separator)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_allocate(open_memstream(&text, &size));

	LIST_EACH (item, words)
		fprintf(out, "%s%s", item == words->items ? "" : separator, *item);
	fclose(out);
	return must_allocate(text);
}

void words_free(struct words *words)
{
	LIST_EACH (item, words)
		free(*item);
	LIST_FREE(words);
}
