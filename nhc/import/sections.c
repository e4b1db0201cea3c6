/* From NHC's host patterns to the headings of sections. NHC matches the host name, which may have
 * a domain, and a section matches Slurm's name of the node, which seldom has. */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/host_fold.h"
#include "base/hostlist.h"
#include "base/pattern.h"
#include "base/text.h"
#include "config/syntax.h"
#include "import.h"
#include "match.h"

#define DIGITS "0123456789"
#define HOST_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
#define ANY_NUMBER "[0-9,00-99,000-999,0000-9999,00000-99999,000000-999999]"
#define MOST_NODES 100000
#define MOST_NAMES_COMPARED 20000

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_distinct(struct words *names)
{
	struct words distinct = { 0 };

	LIST_SORT(names, compare_names);
	LIST_EACH (name, names)
		if (name == names->items || strcmp(name[-1], *name) != 0)
			words_add(&distinct, "%s", *name);
	words_free(names);
	*names = distinct;
}

static bool add_node(void *context, const char *name)
{
	struct words *nodes = context;

	words_add(nodes, "%s", name);
	return nodes->count <= MOST_NODES;
}

int nodes_list(struct words *nodes, const char *list, struct error *err)
{
	if (hostlist_validate(list, err) < 0)
		return error_prefix(err, "--nodes");
	if (!hostlist_each(list, add_node, nodes))
		return error_set(err, "--nodes: there are more than %d", MOST_NODES);
	sort_distinct(nodes);
	return 0;
}

static bool section_has(const char *hosts, const char *node)
{
	return config_section_applies(&(struct config_line){ .hosts = hosts }, node);
}

static void add_digits(struct words *choices, const char *digits)
{
	char list[32] = "";

	for (const char *first = digits, *last; *first; first = last + 1) {
		for (last = first; last[1] == last[0] + 1;)
			last++;
		TEXT_APPEND(list, ",%c%s%.*s", *first, last > first ? "-" : "", last > first, last);
	}
	words_add(choices, "[%s]", list + 1);
}

/* A host list has ranges of digits alone, so each letter of a class becomes a name of its own. */
static bool add_class(struct words *choices, const char *text, size_t length)
{
	char *class = must_allocate(strndup(text, length));
	const bool takes_dot = fnmatch(class, ".", 0) == 0;
	char digits[sizeof(DIGITS)] = "";

	for (const char *at = HOST_CHARACTERS; *at; at++) {
		if (fnmatch(class, (const char[]){ *at, '\0' }, 0) != 0)
			continue;
		if (isdigit((unsigned char)*at))
			TEXT_APPEND(digits, "%c", *at);
		else
			words_add(choices, "%c", *at);
	}
	if (digits[0])
		add_digits(choices, digits);
	free(class);
	return choices->count && !takes_dot;
}

/* Returns what follows the piece of the shell pattern at `at`, or NULL. */
static const char *read_piece(const char *at, struct words *choices)
{
	const char *after_number = text_after(at, "[0-9]" MORE_DIGITS);

	if (after_number || *at == *MORE_DIGITS) {
		words_add(choices, ANY_NUMBER);
		if (!after_number)
			words_add(choices, "%s", "");
		return after_number ? after_number : at + 1;
	}
	if (*at == '[') {
		const size_t length = glob_class_length(at);

		return length && add_class(choices, at, length) ? at + length : NULL;
	}
	words_add(choices, "%c", *at);
	return strchr(HOST_CHARACTERS "*?", *at) ? at + 1 : NULL;
}

static bool add_glob(struct words *names, const char *glob)
{
	struct words spelled = { 0 };

	words_add(&spelled, "%s", "");
	/* Any domain at all says nothing about the node. */
	while (glob && *glob && strcmp(glob, ".*") != 0) {
		struct words choices = { 0 };

		glob = read_piece(glob, &choices);
		if (!alternatives_append(&spelled, &choices))
			glob = NULL;
		words_free(&choices);
	}
	LIST_EACH (name, &spelled)
		if (**name && !words_have(names, *name))
			words_add(names, "%s", *name);
	words_free(&spelled);
	return glob != NULL;
}

static bool add_pattern(struct words *names, const char *match)
{
	struct words globs = { 0 };
	bool exact = match_to_exact_globs(match, &globs);

	/* A regular expression's dot is most often meant as the one before the domain. */
	LIST_EACH (glob, &globs)
		exact = exact && !(match_is_regex(match) && strchr(*glob, '?')) &&
			add_glob(names, *glob);
	words_free(&globs);
	return exact && names->count;
}

/* NHC pads both ends to the longer one's width, and takes them in either order. */
static void add_range(struct nhc_line *line, struct words *names, const struct pattern *range)
{
	const struct capture first = pattern_capture(range, "first");
	const struct capture last = pattern_capture(range, "last");
	const size_t first_width = strlen(first.text);
	const size_t last_width = strlen(last.text);
	const int width = (int)(first_width > last_width ? first_width : last_width);
	const long from = strtol(first.text, NULL, 10);
	const long to = strtol(last.text, NULL, 10);

	words_add(names, "%s[%0*ld-%0*ld]%s", pattern_capture(range, "prefix").text, width,
		  from < to ? from : to, width, from < to ? to : from,
		  pattern_capture(range, "suffix").text);
	if (first_width < last_width)
		line_note(line,
			  "NHC pads the numbers of [%s-%s] to %d digits, as this section does.",
			  first.text, last.text, width);
}

/* "{n[01-16],login1}". NHC gives up at the first part that it cannot read. */
static void add_ranges(struct nhc_line *line, struct words *names, const char *match)
{
	struct pattern name = { .source = "[\\w-]+\\d[-.A-Za-z\\d]*", .anchor = PATTERN_WHOLE };
	struct pattern range = { .source = "(?<prefix>[\\w-]{1,64})\\[(?<first>\\d{1,9})-"
					   "(?<last>\\d{1,9})\\](?<suffix>[-.A-Za-z\\d]{0,64})",
				 .anchor = PATTERN_WHOLE };
	char *inside = must_allocate(strndup(match + 1, strlen(match) - 2));

	for (char *rest = inside, *part; (part = strsep(&rest, ","));) {
		if (pattern_matches(&name, part)) {
			words_add(names, "%s", part);
		} else if (pattern_matches(&range, part)) {
			add_range(line, names, &range);
		} else {
			line_note(line,
				  "NHC cannot read '%s', and ignores the hosts from there on.",
				  part);
			break;
		}
	}
	free(inside);
	pattern_free(&name);
	pattern_free(&range);
}

struct target {
	const char *match; /* without the '!' */
	bool negated;
	char *ranges; /* as a host list, if it is a {range} */
};

static bool target_has(const struct target *target, const char *host)
{
	return target->negated != (target->ranges ? hostlist_has(target->ranges, host)
						  : match_applies(target->match, host));
}

/* The short name, unless the sorted `nodes` have it in another domain too. */
static void add_node_name(struct words *names, char *const *host, const struct words *nodes)
{
	const size_t length = strcspn(*host, ".");
	const bool has_namesake =
		(host > nodes->items && strncmp(host[-1], *host, length + 1) == 0) ||
		(host + 1 < nodes->items + nodes->count &&
		 strncmp(host[1], *host, length + 1) == 0);

	words_add(names, "%.*s", (int)(has_namesake ? strlen(*host) : length), *host);
}

static char *resolve(const struct target *target, const struct words *nodes)
{
	struct words names = { 0 };

	LIST_EACH (host, nodes)
		if (target_has(target, *host))
			add_node_name(&names, host, nodes);
	sort_distinct(&names);

	char *hosts = names.count ? hosts_fold(&names) : NULL;

	words_free(&names);
	return hosts;
}

/* Returns NULL unless the names make a heading that picks the same of `nodes` as the target. */
static char *make_heading(const struct target *target, const struct words *names,
			  const struct words *nodes)
{
	struct words parts = { 0 };
	struct error ignored;

	LIST_EACH (name, names)
		words_add(&parts, "%s%s", target->negated ? "!" : "", *name);

	char *hosts = words_join(&parts, " ");
	bool right = !strchr(hosts, '.') && hostlist_validate_patterns(hosts, &ignored) == 0;

	LIST_EACH (host, nodes) {
		char short_name[HOST_NAME_MAX + 1];

		TEXT_FORMAT(short_name, "%.*s", (int)strcspn(*host, "."), *host);
		right = right && section_has(hosts, short_name) == target_has(target, *host);
	}
	words_free(&parts);
	if (right)
		return hosts;
	free(hosts);
	return NULL;
}

static void choose_hosts(struct nhc_line *line, const struct target *target,
			 const struct words *names, const struct words *nodes)
{
	if ((line->hosts = make_heading(target, names, nodes)))
		return;
	if (!nodes->count)
		line_refuse(line, "No section can express its host pattern. Import again with "
				  "--nodes and all your host names, with their domain if "
				  "'hostname' prints one.");
	else if ((line->hosts = resolve(target, nodes)))
		line_note(line,
			  "Its hosts are those of --nodes that match. Add new nodes by hand.");
	else
		line_refuse(line, "Its host pattern matches none of --nodes. Give the names as "
				  "'hostname' prints them.");
}

void line_find_hosts(struct nhc_line *line, const struct words *nodes)
{
	struct target target = { .negated = line->target[0] == '!' };
	const char *match = target.match = line->target + target.negated;
	const bool is_range = fnmatch("{*}", match, 0) == 0;
	struct words names = { 0 };

	if (is_range) {
		add_ranges(line, &names, match);
		target.ranges = words_join(&names, " ");
	} else if (!add_pattern(&names, match)) {
		words_free(&names);
	}
	if (!is_range && !match_is_regex(match) && fnmatch("*[[][0-9][0-9]*-*]*", match, 0) == 0)
		line_note(line, "Without braces, NHC takes [...] for one character, not a range.");

	const bool is_all = !target.negated && words_have(&names, "*");

	if (is_range ? !names.count : !match_is_valid(match))
		line_refuse(line, "NHC cannot read its host pattern either. Correct it, and import "
				  "again.");
	else if (ispunct((unsigned char)match[0]) && !strchr("*?[/{", match[0]) && match[1] != '(')
		line_refuse(line, "NHC asks a program which hosts these are. Write their names "
				  "instead, and import again.");
	else if (!is_all)
		choose_hosts(line, &target, &names, nodes);
	words_free(&names);
	free(target.ranges);
}

bool hosts_same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

struct comparison {
	const char *other;
	size_t names;
};

/* A '*' of the other heading covers a wildcard in `name`, and nothing else does. */
static bool is_covered(void *context, const char *name)
{
	struct comparison *with = context;

	return ++with->names < MOST_NAMES_COMPARED && name[0] != '!' &&
	       !(strpbrk(name, "*?") && strpbrk(with->other, "?!")) &&
	       section_has(with->other, name);
}

bool hosts_cover(const char *wide, const char *narrow)
{
	return !wide || hosts_same(wide, narrow) ||
	       (narrow && hostlist_each(narrow, is_covered, &(struct comparison){ .other = wide }));
}

/* Names with wildcards are told apart by how they start. */
static bool is_apart(void *context, const char *name)
{
	struct comparison *with = context;
	const size_t fixed = strcspn(name, "*?!");

	if (++with->names >= MOST_NAMES_COMPARED)
		return false;
	if (!name[fixed])
		return !section_has(with->other, name);
	for (const char *at = with->other; at; at = hostlist_next(at)) {
		const size_t other_fixed = strcspn(at, "*?![, ");

		if (strncmp(at, name, fixed < other_fixed ? fixed : other_fixed) == 0)
			return false;
	}
	return true;
}

bool hosts_may_overlap(const char *a, const char *b)
{
	if (!a || !b)
		return true;

	const bool b_is_plain = !strpbrk(b, "*?!");

	return !hostlist_each(b_is_plain ? b : a, is_apart,
			      &(struct comparison){ .other = b_is_plain ? a : b });
}

void line_leave_out(struct nhc_line *line, const struct nhc_line *stop)
{
	struct words parts = { 0 };

	if (!hosts_may_overlap(line->hosts, stop->hosts))
		return;
	if (!stop->hosts || strchr(stop->hosts, '!')) {
		line_refuse(line,
			    "NHC may stop at line %zu before it gets here. Take that line out, put "
			    "the right hosts on this one, and import again.",
			    stop->number);
		return;
	}
	if (line->hosts)
		words_add(&parts, "%s", line->hosts);
	for (const char *name = stop->hosts; name; name = hostlist_next(name))
		words_add(&parts, "!%.*s", (int)hostlist_name_length(name), name);
	free(line->hosts);
	line->hosts = words_join(&parts, " ");
	words_free(&parts);
}
