/* What the table of NHC's checks and their translators share. */
#pragma once

#include "import.h"

#define USE_A_SCRIPT "Put it in a script of your own, and name that in site.script.NAME."

struct nhc_call {
	struct nhc_line *line;
	const struct words *words; /* the check's name, then its arguments */
	const char *key;           /* from its row of the table */
};

typedef void translator(const struct nhc_call *call);

/* hardware.c */
translator translate_count, translate_cpus, translate_memory, translate_swap, translate_free_memory,
	translate_load, translate_ib_port, translate_interface, translate_version;

/* files.c */
translator translate_mount, translate_free, translate_used, translate_file_test,
	translate_file_contents;

/* programs.c */
translator translate_service, translate_daemon, translate_command, translate_ping,
	translate_program, translate_dcgm;

/* variables.c */
translator translate_variables;

/* arguments.c: an argument, from 1; "" if there is none. */
const char *call_argument(const struct nhc_call *call, size_t index);

struct call_option {
	char letter;
	const char *value; /* "" for a switch */
};

struct call_options {
	LIST_OF(struct call_option);
	size_t first_operand;
};

/* Read options as the shell's getopts does. Refuses the line and returns false for one that is
 * not among `letters`. Otherwise the caller frees the list. */
bool call_read_options(const struct nhc_call *call, const char *letters,
		       struct call_options *options);

/* The value of the last option that is one of `letters`, or NULL. */
const char *options_find(const struct call_options *options, const char *letters);

/* NHC's "512", "64kB" or "2T", where a bare number is KiB; its "10k"; and its "5%". */
bool nhc_read_size(const char *text, int64_t *kib);
bool nhc_read_count(const char *text, int64_t *count);
bool nhc_read_percent(const char *text, int64_t *percent);

struct config_size {
	char text[32];
};

/* As the config spells a size. It is rounded down, or up. */
struct config_size config_size_of(int64_t kib, bool round_up);

/* line.c: set KEY.lineN, a key that adds up, to these words. */
void line_require(struct nhc_line *line, const char *key, const struct words *words);
void line_refuse_arguments(struct nhc_line *line, const char *expected);

/* scripts.c: add a site script that is named after `subject`. A deadline of 0 is none. Refuses
 * the line and returns false if the command needs a shell. */
bool line_add_script(struct nhc_line *line, const char *subject, const struct words *command,
		     int64_t deadline_s);

/* Add a regular expression, basic and extended alike and fit for a site script, that matches at
 * least what the shell pattern does. `padding` goes at each end that has no star. */
void add_regex_for_glob(struct words *command, const char *glob, const char *padding);
