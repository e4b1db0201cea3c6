/* One tool's output, parsed a line at a time. */
#pragma once

#include "config/counter_rules.h"
#include "model/facts_json.h"
#include "parse/kernel_rules.h"

#define FORMAT_ARGUMENT_SIZE 64

/* What every parser of one text shares. */
struct parse_context {
	struct facts *facts;
	const struct kernel_rules *kernel_rules;
	const struct counter_rules *counter_rules;
	char argument[FORMAT_ARGUMENT_SIZE]; /* the device that the tool was asked about, if known
					      */
	bool recognised;                     /* a parser found more than a heading */
	size_t lines_given_up;               /* taken, for a document that proved to be no tool's */
	struct error failure;                /* has text if the input cannot be used */
};

/* What came of a line of saved text. */
enum line_use {
	LINE_UNREAD,
	LINE_HEADING, /* has been read if the next line is taken */
	LINE_LOGGED,  /* of a log that is read for some of its messages */
	LINE_TAKEN,
};

/* Lines come trimmed, with each run of white space as one space, since pasting changes all that. */
struct format {
	const char *name; /* as the catalogue has it */
	size_t state_size;
	/* Whether such output can begin with this line. NULL if nothing marks it in saved text. */
	bool (*opens)(const char *line);
	/* Returns whether the line was this format's. The state starts zeroed. */
	bool (*line)(struct parse_context *context, void *state, char *line);
	void (*finish)(struct parse_context *context, void *state); /* may be NULL */
};

/* A format at work. A zeroed parser is idle. */
struct parser {
	const struct format *format;
	void *state;
};

/* Each is NULL if there is no such format. */
const struct format *format_at(size_t index);
const struct format *format_named(const char *name);
const struct format *format_opened_by(const char *line);

/* Starting a parser finishes what it was doing. */
void parser_start(struct parser *parser, const struct format *format,
		  struct parse_context *context);
void parser_finish(struct parser *parser, struct parse_context *context);

/* Drop colour codes, NULs and a web page's no-break spaces. Returns the new length. */
size_t line_clean(char *line, size_t length);

/* Trim a line, and reduce its white space, in place. */
char *line_squeeze(char *line);

/* Cut "KEY: VALUE" at its first colon. Returns the trimmed value, or NULL; `line` is then KEY. */
const char *line_split(char *line);

/* The count that `text` starts with, or absent. */
struct fact line_count(const char *text);

extern const struct format amd_smi_format, amd_tables_format, ethtool_format, ethtool_module_format,
	host_format, ib_ports_format, ib_sysfs_format, ibnetdiscover_format, json_format,
	kernel_log_format, lspci_format, queue_format, rocm_smi_format, sel_format, smi_csv_format,
	smi_nvlink_format, smi_query_format, smi_table_format, smi_topo_format, taint_format,
	torch_format, versions_format;
