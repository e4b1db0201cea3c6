#include "base/host_fold.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MOST_DIGITS 9

/* A name, cut before the number that ends it. */
struct numbered {
	int stem;
	int digits; /* 0 if it cannot be folded */
	long number;
};

static struct numbered cut(const char *name)
{
	const int length = (int)strlen(name);
	int stem = length;

	while (stem > 0 && length - stem < MOST_DIGITS && isdigit((unsigned char)name[stem - 1]))
		stem--;
	return (struct numbered){ stem, length - stem, strtol(name + stem, NULL, 10) };
}

static bool share_stem(const char *a, const char *b)
{
	return cut(a).digits && cut(b).digits && cut(a).stem == cut(b).stem &&
	       strncmp(a, b, (size_t)cut(a).stem) == 0;
}

static int by_stem_and_number(const void *first, const void *second)
{
	const char *a = *(char *const *)first;
	const char *b = *(char *const *)second;
	const int shorter = cut(a).stem < cut(b).stem ? cut(a).stem : cut(b).stem;
	int order = strncmp(a, b, (size_t)shorter);

	if (!order)
		order = cut(a).stem - cut(b).stem;
	if (!order)
		order = cut(a).digits - cut(b).digits;
	return order ? order : strcmp(a, b);
}

/* "n9" leads to "n10", and "n09" too; but not "n9" to "n010". */
static bool follows(const char *name, const char *next)
{
	char expected[MOST_DIGITS + 16];

	snprintf(expected, sizeof(expected), "%0*ld", cut(name).digits, cut(name).number + 1);
	return strcmp(next + cut(next).stem, expected) == 0;
}

static void print_ranges(char *const *names, size_t count, FILE *out)
{
	const int stem = cut(names[0]).stem;

	fprintf(out, "%.*s[", stem, names[0]);
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		while (last + 1 < count && follows(names[last], names[last + 1]))
			last++;
		fprintf(out, "%s%s", first ? "," : "", names[first] + stem);
		if (last > first)
			fprintf(out, "-%s", names[last] + stem);
	}
	fputc(']', out);
}

char *hosts_fold(struct words *names)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_allocate(open_memstream(&text, &size));

	LIST_SORT(names, by_stem_and_number);
	for (size_t first = 0, end = 1; first < names->count; first = end++) {
		while (end < names->count && share_stem(names->items[first], names->items[end]))
			end++;
		fputs(first ? "," : "", out);
		if (end - first == 1)
			fputs(names->items[first], out);
		else
			print_ranges(names->items + first, end - first, out);
	}
	fclose(out);
	return must_allocate(text);
}

char *hosts_wrap(const char *list, size_t width)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_allocate(open_memstream(&text, &size));
	const char *stem = NULL; /* with its bracket, while that is open */
	size_t used = 0;

	for (const char *at = list; *at;) {
		const size_t length = strcspn(at, ",");
		const size_t stem_length = stem ? strcspn(stem, "[") + 1 : 0;

		if (used && used + length + strlen(",],") > width) {
			fprintf(out, "%s,\n%.*s", stem ? "]" : "", (int)stem_length,
				stem ? stem : "");
			used = stem_length;
		} else if (used) {
			fputc(',', out);
			used++;
		}
		fwrite(at, 1, length, out);
		used += length;
		if (memchr(at, ']', length))
			stem = NULL;
		else if (memchr(at, '[', length))
			stem = at;
		at += length + (at[length] == ',');
	}
	fclose(out);
	return must_allocate(text);
}
