/* Turns LBNL NHC's nhc.conf into a config. Nothing in the file is evaluated or run. A setting may
 * be looser than its line of nhc.conf, with a note that says how, and is never stricter. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/words.h"

/* The strictness of a value that cannot be ordered among the other values of its key. */
#define UNORDERED INT64_MIN

struct imported_setting {
	char *key;
	char *value;
	int64_t strictness; /* of two values of one key, the greater implies the other */
	struct nhc_line *line;
};

struct imported_settings {
	LIST_OF(struct imported_setting);
};

/* A line of nhc.conf, and what becomes of it: settings, or else the checks that need no config,
 * or else nothing but the notes that say why. */
struct nhc_line {
	size_t number;
	char *text;    /* as it was typed, with its continuation lines */
	char *target;  /* before the "||"; NULL if there is none */
	char *command; /* after it */

	char *hosts; /* for the section's heading; NULL for all nodes */
	struct imported_settings settings;
	const char *checks;
	struct words notes;
	char *ib_port; /* that must be in ib.ports */
	bool ends_run; /* NHC runs no later line on these hosts */
};

struct nhc_lines {
	LIST_OF(struct nhc_line);
};

/* nhc_conf.c: every line that is neither empty nor a comment. Free `lines` whatever the result. */
int nhc_conf_read(struct nhc_lines *lines, const char *path, struct error *err);
void nhc_conf_free(struct nhc_lines *lines);

/* line.c */
void line_set(struct nhc_line *line, const char *key, int64_t strictness, const char *format, ...)
	PRINTF_LIKE(4);
void line_note(struct nhc_line *line, const char *format, ...) PRINTF_LIKE(2);
void line_free_results(struct nhc_line *line);

/* Drop the line's settings and notes, and note why it has no equivalent. */
void line_refuse(struct nhc_line *line, const char *format, ...) PRINTF_LIKE(2);

/* Refuse the line unless the config's own parser takes each of its settings as it is. */
void line_verify(struct nhc_line *line);

/* checks.c: fill in what the line's command becomes. */
void line_translate(struct nhc_line *line);

/* sections.c: the host names of --nodes, sorted. Free them whatever the result. */
int nodes_list(struct words *nodes, const char *list, struct error *err);

/* Set line->hosts from its target, or refuse the line. A target that no section can express is
 * resolved against `nodes`, if there are any. */
void line_find_hosts(struct nhc_line *line, const struct words *nodes);

/* Take the hosts of `stop`, an earlier line that ends NHC's run, out of the line's own. */
void line_leave_out(struct nhc_line *line, const struct nhc_line *stop);

/* Of two headings, where NULL is all nodes. In doubt they overlap, and neither covers the other. */
bool hosts_same(const char *a, const char *b);
bool hosts_cover(const char *wide, const char *narrow);
bool hosts_may_overlap(const char *a, const char *b);

/* merge.c: every line's settings, in the order in which a config must have them. The lines own
 * the strings, and the caller frees the list. */
struct imported_settings settings_merge(struct nhc_lines *lines);

/* print.c: the config on standard output, and the counts on standard error too. */
void import_print(const struct nhc_lines *lines, const struct imported_settings *settings);
