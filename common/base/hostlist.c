#include "base/hostlist.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGITS "0123456789"
#define MOST_DIGITS 9
#define MOST_BRACKETS 4
#define MOST_STARS 4 /* as each multiplies the time that a match takes */

struct range {
	long first;
	long last;
	int width; /* numbers are padded with zeroes to this many digits */
};

static bool ends_name(char c)
{
	return c == '\0' || c == ',' || c == ' ' || c == '\t';
}

static const char *parse_number(const char *text, long *number)
{
	const size_t digits = strspn(text, DIGITS);

	if (digits == 0 || digits > MOST_DIGITS)
		return NULL;
	*number = strtol(text, NULL, 10);
	return text + digits;
}

/* Parse "7" or "07-12". Returns the ',' or ']' that follows, or NULL. */
static const char *parse_range(const char *text, struct range *range)
{
	const char *end = parse_number(text, &range->first);

	if (!end)
		return NULL;
	range->width = (int)(end - text);
	range->last = range->first;
	if (*end == '-')
		end = parse_number(end + 1, &range->last);
	return end && range->first <= range->last && (*end == ',' || *end == ']') ? end : NULL;
}

size_t hostlist_name_length(const char *list)
{
	const char *at = list;

	for (; !ends_name(*at); at++)
		if (*at == '[')
			at = strchr(at, ']');
	return (size_t)(at - list);
}

const char *hostlist_next(const char *list)
{
	list += hostlist_name_length(list);
	list += strspn(list, ", \t");
	return *list ? list : NULL;
}

/* `signs` are what a name may have beside letters, digits and ranges. */
static int validate(const char *list, const char *signs, struct error *err)
{
	int brackets = 0;
	int stars = 0;

	if (ends_name(*list))
		return error_set(err, "the host list '%s' does not start with a name", list);
	for (const char *at = list; *at; at++) {
		struct range range;

		if (ends_name(*at))
			brackets = stars = 0;
		else if (*at != '[' && !isalnum((unsigned char)*at) && !strchr(signs, *at))
			return error_set(err, "unexpected '%c' in the host list '%s'", *at, list);
		if (*at == '!' && ((at > list && !ends_name(at[-1])) || ends_name(at[1])))
			return error_set(err, "in '%s', write '!' right before a name", list);
		if (*at == '*' && ++stars > MOST_STARS)
			return error_set(err, "a name in '%s' has over %d '*'", list, MOST_STARS);
		if (*at != '[')
			continue;
		if (++brackets > MOST_BRACKETS)
			return error_set(err, "a name in '%s' has over %d ranges", list,
					 MOST_BRACKETS);
		while (at && *at != ']')
			at = parse_range(at + 1, &range);
		if (!at)
			return error_set(
				err, "bad range in the host list '%s'; write it like [01-16,20]",
				list);
	}
	return 0;
}

int hostlist_validate(const char *list, struct error *err)
{
	return validate(list, "._-/", err);
}

int hostlist_validate_patterns(const char *list, struct error *err)
{
	return validate(list, "._-/*?!", err);
}

static bool range_has(const struct range *range, const char *digits, int count)
{
	long number = 0;

	for (int i = 0; i < count; i++)
		number = number * 10 + (digits[i] - '0');
	return number >= range->first && number <= range->last &&
	       (count == range->width || (count > range->width && digits[0] != '0'));
}

static bool matches(const char *pattern, const char *name)
{
	struct range range = { 0 };

	for (; *pattern != '['; pattern++, name++) {
		if (ends_name(*pattern))
			return *name == '\0';
		if (*pattern == '*')
			return matches(pattern + 1, name) || (*name && matches(pattern, name + 1));
		if (*pattern == '?' ? !*name : *pattern != *name)
			return false;
	}

	const char *rest = strchr(pattern, ']') + 1;
	const int digits = (int)strspn(name, DIGITS);

	while (*pattern != ']' && (pattern = parse_range(pattern + 1, &range)))
		for (int count = 1; count <= digits && count <= MOST_DIGITS; count++)
			if (range_has(&range, name, count) && matches(rest, name + count))
				return true;
	return false;
}

bool hostlist_has(const char *list, const char *name)
{
	bool only_exclusions = true;

	for (; list; list = hostlist_next(list)) {
		if (*list != '!' && matches(list, name))
			return true;
		only_exclusions &= *list == '!';
	}
	return only_exclusions;
}

bool hostlist_excludes(const char *list, const char *name)
{
	for (; list; list = hostlist_next(list))
		if (*list == '!' && matches(list + 1, name))
			return true;
	return false;
}

struct expansion {
	bool (*visit)(void *context, const char *name);
	void *context;
	char name[PATH_MAX];
};

static bool expand(struct expansion *expansion, const char *pattern)
{
	const int literal = (int)strcspn(pattern, "[, \t");
	struct range range = { 0 };

	if (!TEXT_APPEND(expansion->name, "%.*s", literal, pattern))
		return false;
	pattern += literal;
	if (*pattern != '[')
		return expansion->visit(expansion->context, expansion->name);

	const char *rest = strchr(pattern, ']') + 1;
	const size_t stem = strlen(expansion->name);

	while (*pattern != ']' && (pattern = parse_range(pattern + 1, &range))) {
		for (long number = range.first; number <= range.last; number++) {
			expansion->name[stem] = '\0';
			if (!TEXT_APPEND(expansion->name, "%0*ld", range.width, number) ||
			    !expand(expansion, rest))
				return false;
		}
	}
	return true;
}

bool hostlist_each(const char *list, bool (*visit)(void *context, const char *name), void *context)
{
	struct expansion expansion = { .visit = visit, .context = context };

	for (; list; list = hostlist_next(list)) {
		expansion.name[0] = '\0';
		if (!expand(&expansion, list))
			return false;
	}
	return true;
}
