/* The imported config: the settings, and then the other lines of nhc.conf as comments. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "import.h"

#define NOTE_WIDTH 90
#define KEYS_IN_SECTION 500 /* the parser has a limit */

/* A control character would reach the terminal of whoever reads the config. */
static void print_text(const char *text, size_t length)
{
	for (const unsigned char *at = (const unsigned char *)text; length--; at++)
		putchar((*at < ' ' && *at != '\t') || *at == 0x7f ? '?' : *at);
	putchar('\n');
}

static void print_note(const char *note)
{
	while (*note) {
		size_t length = strcspn(note, " ");

		while (note[length] && length + strcspn(note + length + 1, " ") < NOTE_WIDTH)
			length += 1 + strcspn(note + length + 1, " ");
		fputs("#     ", stdout);
		print_text(note, length);
		note += length + (note[length] == ' ');
	}
}

static bool say_the_same(const struct nhc_line *a, const struct nhc_line *b)
{
	bool same = a->notes.count == b->notes.count && a->checks == b->checks;

	LIST_EACH (note, &a->notes)
		same = same && words_have(&b->notes, *note);
	return same;
}

/* `explained` is the last line whose notes were printed, or NULL. */
static void print_line(const struct nhc_line *line, const struct nhc_line **explained)
{
	const bool names_checks = line->checks && !line->settings.count;

	printf("# line %zu: ", line->number);
	print_text(line->text, strlen(line->text));
	if (names_checks)
		printf("#     Checked by %s.\n", line->checks);
	if (!line->notes.count)
		return;
	if (*explained && *explained != line && say_the_same(*explained, line)) {
		printf("#     As for line %zu.\n", (*explained)->number);
		return;
	}
	LIST_EACH (note, &line->notes)
		print_note(*note);
	*explained = line;
}

static bool fits_section(const struct imported_setting *first, const struct imported_setting *next)
{
	for (const struct imported_setting *earlier = first; earlier < next; earlier++)
		if (strcasecmp(earlier->key, next->key) == 0)
			return false;
	return next - first < KEYS_IN_SECTION && hosts_same(first->line->hosts, next->line->hosts);
}

static void print_settings(const struct imported_settings *settings)
{
	const struct imported_setting *first = NULL; /* of the section */
	const struct nhc_line *explained = NULL;

	LIST_EACH (setting, settings) {
		const char *hosts = setting->line->hosts;

		if (!first || !fits_section(first, setting)) {
			printf("\n[%s%s]\n", hosts ? "nodes " : "all", hosts ? hosts : "");
			first = setting;
		}
		if (setting == first || setting[-1].line != setting->line)
			print_line(setting->line, &explained);
		printf("%s = %s\n", setting->key, setting->value);
	}
	/* So that a line which is appended to the file holds for every node. */
	if (first && first->line->hosts)
		puts("\n[all]");
}

/* The lines without settings that have checks, or those that have none. Returns how many. */
static size_t print_list(const struct nhc_lines *lines, const char *title, bool checked)
{
	const struct nhc_line *explained = NULL;
	size_t count = 0;

	LIST_EACH (line, lines) {
		if (line->settings.count || (line->checks != NULL) != checked)
			continue;
		if (!count++)
			printf("\n### %s\n", title);
		print_line(line, &explained);
	}
	return count;
}

void import_print(const struct nhc_lines *lines, const struct imported_settings *settings)
{
	char counts[160];

	puts("# Made from nhc.conf by gpu-nhc import-nhc. Read the notes before you use it.\n"
	     "# A section matches Slurm's name of a node, where NHC matched its host name.");
	print_settings(settings);

	const size_t checked = print_list(lines, "Checked with no config", true);
	const size_t left = print_list(lines, "No equivalent", false);

	TEXT_FORMAT(counts,
		    "%zu line%s: %zu imported, %zu checked with no config, %zu with no equivalent",
		    lines->count, lines->count == 1 ? "" : "s", lines->count - checked - left,
		    checked, left);
	printf("\n# %s\n", counts);
	fflush(stdout);
	log_error("%s", counts);
}
