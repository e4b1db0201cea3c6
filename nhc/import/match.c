#include "match.h"

#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <string.h>

#include "base/text.h"

/* The anchors of a regular expression, while its alternatives are put together. */
#define START "\1"
#define END "\2"

#define MOST_REPEATS 9
#define LONGEST_MATCH 1024 /* which also bounds the depth of its groups */

static bool is_between(const char *text, char first, char last)
{
	return text[0] == first && text[1] && text[strlen(text) - 1] == last;
}

bool match_is_regex(const char *match)
{
	return is_between(match, '/', '/');
}

static char *regex_of(const char *match)
{
	return must_allocate(strndup(match + 1, strlen(match) - 2));
}

/* The C library's, because that is what the shell's =~ uses. Returns -1 if it is not valid. */
static int run_regex(const char *match, const char *text)
{
	char *source = regex_of(match);
	regex_t regex;
	int result = -1;

	if (strlen(source) <= LONGEST_MATCH &&
	    regcomp(&regex, source, REG_EXTENDED | REG_NOSUB) == 0) {
		result = regexec(&regex, text, 0, NULL, 0) == 0;
		regfree(&regex);
	}
	free(source);
	return result;
}

bool match_is_valid(const char *match)
{
	return !match_is_regex(match) || run_regex(match, "") >= 0;
}

bool match_applies(const char *match, const char *text)
{
	return match_is_regex(match) ? run_regex(match, text) > 0
				     : fnmatch(match, text, FNM_EXTMATCH) == 0;
}

size_t glob_class_length(const char *text)
{
	const char *at = text + 1 + (text[1] == '^' || text[1] == '!');

	for (at += *at == ']'; *at && *at != ']'; at++)
		if (text_after(at, "[:") && strstr(at, ":]"))
			at = strstr(at, ":]") + 1;
	return *at ? (size_t)(at - text) + 1 : 0;
}

static void add_once(struct words *words, const char *word)
{
	if (!words_have(words, word))
		words_add(words, "%s", word);
}

bool alternatives_append(struct words *heads, const struct words *tails)
{
	struct words joined = { 0 };

	if (heads->count * tails->count > MOST_ALTERNATIVES)
		return false;
	LIST_EACH (head, heads)
		LIST_EACH (tail, tails)
			words_add(&joined, "%s%s", *head, *tail);
	words_free(heads);
	*heads = joined;
	return true;
}

static bool read_alternatives(const char **at, struct words *globs);

static bool read_class(const char **at, struct words *atom)
{
	const char *class = *at;
	const size_t length = glob_class_length(class);

	if (!length || class[1] == '!' || memchr(class, '\\', length))
		return false;
	if (text_after(class, "[[:digit:]]"))
		words_add(atom, "[0-9]");
	else if (class[1] == '^')
		words_add(atom, "[!%.*s", (int)length - 2, class + 2);
	else
		words_add(atom, "%.*s", (int)length, class);
	*at += length;
	return true;
}

static bool read_atom(const char **at, struct words *atom)
{
	static const char signs[] = ".^$";
	static const char meanings[] = "?" START END;

	if (**at == '[')
		return read_class(at, atom);

	const char first = *(*at)++;
	const char *sign = strchr(signs, first);

	if (first == '(')
		return read_alternatives(at, atom) && **at && *(*at)++ == ')';
	if (first == '\\') {
		if (!**at || isalnum((unsigned char)**at) || strchr("*?[\\<>`'", **at))
			return false;
		words_add(atom, "%c", *(*at)++);
		return true;
	}
	words_add(atom, "%c", sign ? meanings[sign - signs] : first);
	return !strchr("*+?{", first);
}

/* Read "?", "*", "+", "{2}" or "{1,3}", if one follows. `most` is -1 for no limit. */
static bool read_repeats(const char **at, long *least, long *most)
{
	char *end = NULL;

	*least = *most = 1;
	if (**at && strchr("?*+", **at)) {
		*least = **at == '+';
		*most = *(*at)++ == '?' ? 1 : -1;
	} else if (**at == '{') {
		*least = *most = strtol(*at + 1, &end, 10);
		if (*end == ',')
			*most = *++end == '}' ? -1 : strtol(end, &end, 10);
		if (*end != '}')
			return false;
		*at = end + 1;
	}
	return *least <= MOST_REPEATS && *most <= MOST_REPEATS;
}

static bool append_repeated(struct words *sequence, struct words *atom, long least, long most)
{
	const char *only = atom->count == 1 ? atom->items[0] : "";
	const bool is_any = strcmp(only, "?") == 0;
	bool fits = most >= 0 || is_any || strcmp(only, "[0-9]") == 0;

	for (long i = 0; i < least; i++)
		fits = fits && alternatives_append(sequence, atom);
	if (most < 0) {
		words_free(atom);
		words_add(atom, "%s", is_any ? "*" : MORE_DIGITS);
		return fits && alternatives_append(sequence, atom);
	}
	words_add(atom, "%s", "");
	for (long i = least; i < most; i++)
		fits = fits && alternatives_append(sequence, atom);
	return fits;
}

static bool read_sequence(const char **at, struct words *globs)
{
	struct words sequence = { 0 };
	bool fits = true;

	words_add(&sequence, "%s", "");
	while (fits && **at && !strchr("|)", **at)) {
		struct words atom = { 0 };
		long least = 0;
		long most = 0;

		fits = read_atom(at, &atom) && read_repeats(at, &least, &most) &&
		       append_repeated(&sequence, &atom, least, most);
		words_free(&atom);
	}
	LIST_EACH (glob, &sequence)
		add_once(globs, *glob);
	words_free(&sequence);
	return fits && globs->count <= MOST_ALTERNATIVES;
}

static bool read_alternatives(const char **at, struct words *globs)
{
	for (; read_sequence(at, globs); ++*at)
		if (**at != '|')
			return true;
	return false;
}

/* An end with no anchor gets a star, which takes in any star or digits that are next to it. */
static bool add_anchored(struct words *globs, const char *alternative)
{
	const bool starts = *alternative == *START;
	const char *first = alternative + (starts ? 1 : strspn(alternative, "*" MORE_DIGITS));
	const char *end = first + strlen(first);
	const bool ends = end > first && end[-1] == *END;
	struct words glob = { 0 };

	end -= ends;
	while (!ends && end > first && strchr("*" MORE_DIGITS, end[-1]))
		end--;
	words_add(&glob, "%s%.*s%s", starts || end == first ? "" : "*", (int)(end - first), first,
		  ends && (starts || end > first) ? "" : "*");
	add_once(globs, glob.items[0]);

	const bool valid = !strpbrk(glob.items[0], START END);

	words_free(&glob);
	return valid;
}

static bool regex_to_globs(const char *match, struct words *globs)
{
	struct words alternatives = { 0 };
	char *source = regex_of(match);
	const char *at = source;
	bool valid = read_alternatives(&at, &alternatives) && !*at;

	LIST_EACH (alternative, &alternatives)
		valid = valid && add_anchored(globs, *alternative);
	words_free(&alternatives);
	free(source);
	if (!valid)
		words_free(globs);
	return valid;
}

bool match_to_exact_globs(const char *match, struct words *globs)
{
	if (*match == '!' || is_between(match, '{', '}') || strpbrk(match, START END MORE_DIGITS))
		return false;
	if (match_is_regex(match))
		return match_is_valid(match) && regex_to_globs(match, globs);
	/* An escape, or one of the shell's extended patterns. */
	if (strchr(match, '\\') || fnmatch("*[?*+@!](*", match, 0) == 0)
		return false;
	words_add(globs, "%s", match);
	return true;
}

bool match_to_globs(const char *match, struct words *globs)
{
	const bool converted = match_to_exact_globs(match, globs);

	LIST_EACH (glob, globs)
		for (char *at = *glob; (at = strchr(at, *MORE_DIGITS));)
			*at = '*';
	return converted;
}
