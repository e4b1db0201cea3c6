/* NHC's lines add up, whereas a later value of a key replaces the earlier one. Keys with a label
 * add up too, so this is about the few that have none. */
#include <string.h>
#include <strings.h>

#include "import.h"

#define PORTS_KEY "ib.ports"

static bool is_last_port_of_section(const struct nhc_lines *lines, const struct nhc_line *line)
{
	for (const struct nhc_line *later = line + 1; later < lines->items + lines->count; later++)
		if (later->ib_port && hosts_same(later->hosts, line->hosts))
			return false;
	return true;
}

/* One list for each section, which also has the ports of the sections that cover it. */
static void add_port_list(const struct nhc_lines *lines, struct nhc_line *line)
{
	struct words ports = { 0 };
	struct words numbers = { 0 };

	LIST_EACH (other, lines) {
		if (!other->ib_port || !hosts_cover(other->hosts, line->hosts))
			continue;
		words_add(&numbers, "%zu", other->number);
		if (!words_have(&ports, other->ib_port))
			words_add(&ports, "%s", other->ib_port);
	}

	char *value = words_join(&ports, " ");
	char *sources = words_join(&numbers, ", ");

	line_set(line, PORTS_KEY, (int64_t)ports.count, "%s", value);
	line_note(line,
		  PORTS_KEY " has the port%s %s. Any other port is then ignored: add those that "
			    "must be up.",
		  numbers.count > 1 ? "s of lines" : " of line", sources);
	free(value);
	free(sources);
	words_free(&ports);
	words_free(&numbers);
}

static bool compete(const struct imported_setting *a, const struct imported_setting *b)
{
	return strcasecmp(a->key, b->key) == 0 && strcmp(a->value, b->value) != 0 &&
	       hosts_may_overlap(a->line->hosts, b->line->hosts);
}

static void put_strictest_last(struct imported_settings *all)
{
	for (size_t i = 0; i < all->count;) {
		const struct imported_setting moved = all->items[i];
		size_t last = moved.strictness == UNORDERED ? i : all->count - 1;

		while (last > i && !(all->items[last].strictness < moved.strictness &&
				     compete(&moved, &all->items[last])))
			last--;
		memmove(&all->items[i], &all->items[i + 1], (last - i) * sizeof(moved));
		all->items[last] = moved;
		i += last == i;
	}
}

static void note_replacement(const struct imported_settings *all,
			     const struct imported_setting *earlier)
{
	const bool is_list = strcmp(earlier->key, PORTS_KEY) == 0;

	if (!is_list && earlier->strictness != UNORDERED)
		return;
	for (const struct imported_setting *later = earlier + 1; later < all->items + all->count;
	     later++)
		if (compete(earlier, later) &&
		    !(is_list && hosts_cover(earlier->line->hosts, later->line->hosts)))
			line_note(earlier->line,
				  "On a node that line %zu matches too, its %s replaces this one.",
				  later->line->number, later->key);
}

struct imported_settings settings_merge(struct nhc_lines *lines)
{
	struct imported_settings all = { 0 };

	LIST_EACH (line, lines) {
		if (line->ib_port &&
		    (!line->settings.count || is_last_port_of_section(lines, line))) {
			add_port_list(lines, line);
			line_verify(line);
		}
		LIST_EACH (setting, &line->settings)
			*LIST_APPEND(&all) = *setting;
	}
	put_strictest_last(&all);
	LIST_EACH (setting, &all)
		note_replacement(&all, setting);
	return all;
}
