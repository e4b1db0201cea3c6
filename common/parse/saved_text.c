#include "parse/saved_text.h"

#include <string.h>

#include "base/lines.h"
#include "base/text.h"
#include "parse/json_text.h"
#include "parse/table_text.h"

/* The widest CSV header is a tenth of this. Longer lines are no tool's but JSON's. */
#define LONGEST_LINE 65536
#define SECTION_RULE "____________________"

void saved_text_init(struct saved_text *text, const struct parse_context *context,
		     const struct prefilter *kernel_starts)
{
	*text = (struct saved_text){ .context = *context,
				     .smi.fields.facts = context->facts,
				     .xml.fields = &text->smi.fields,
				     .nccl.benchmarks = &context->facts->benchmarks,
				     .perftest.benchmarks = &context->facts->benchmarks };
	kernel_log_init(&text->log, context->kernel_rules, kernel_starts, context->facts);
}

void saved_text_fill_prefilter(const struct kernel_rules *rules, struct prefilter *prefilter,
			       size_t number)
{
	static const char *const words[] = {
		"Linux version ", "<topology", "<nvidia_smi_log", "/ports/",     "ethtool ",
		"Got completion", "Using [",   "Bootstrap",       "P2P_DISABLE", "P2P_LEVEL",
		"NUMA auto",      "iommu=pt",  ": Test ",         "nThread",     "Collective test",
		"BW Test",        "ERR! ",
	};

	LIST_EACH (message, kernel_rules_in_use(rules))
		prefilter_add(prefilter, message->starts, number);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		prefilter_add(prefilter, words[i], number);
	for (const char *const *word = fabric_manager_words; *word; word++)
		prefilter_add(prefilter, *word, number);
}

static int gather_topology(struct saved_text *text, const char *line, struct error *err)
{
	const char *start = strstr(line, "<topology");

	if (!text->in_topology && (!start || !start[9] || !strchr(" >", start[9])))
		return 0;
	if (!text->in_topology && text->topology.length)
		return error_set(err, "a second topology begins, and the text is read as one node");
	if (!text_buffer_add_line(&text->topology, text->in_topology ? line : start))
		return error_set(err, "the topology is larger than %d MiB", TEXT_BUFFER_LIMIT_MIB);
	text->in_topology = !strstr(line, "</topology>");
	return 1;
}

/* A command above its output is all that names the interface of `ethtool -m` and `-S`. */
static bool is_ethtool_command(struct saved_text *text, const char *line)
{
	static struct pattern command = {
		.source = "(?:^|[ /$#])ethtool (?:--?[\\w-]+ )?(?<name>\\w[\\w.@-]*)$"
	};

	if (!strstr(line, "ethtool ") || !pattern_matches(&command, line))
		return false;
	parser_finish(&text->parser, &text->context);
	TEXT_COPY(text->context.argument, pattern_capture(&command, "name").text);
	return true;
}

/* Such a row of CSV starts with a pid, a PCI address or a UUID. */
static bool may_list_process(const char *row)
{
	static struct pattern start = { "(?:[[:xdigit:]:.]+|GPU-[\\w-]+) ?,", PATTERN_AT_START };

	return pattern_matches(&start, row);
}

static enum line_use offer(struct saved_text *text, char *line)
{
	struct parser *parser = &text->parser;
	const struct format *opened = format_opened_by(line);

	/* A format may hold lines that would open another, as a JSON string can. */
	if (parser->format == &json_format && json_format_is_open(parser->state))
		opened = NULL;
	if (opened == &smi_query_format) {
		parser_finish(parser, &text->context);
	} else if (opened && opened != parser->format) {
		smi_text_leave_gpu(&text->smi);
		parser_start(parser, opened, &text->context);
	}

	char *copy = must_allocate(strdup(line));
	const bool taken =
		parser->format && parser->format->line(&text->context, parser->state, copy);

	free(copy);

	const enum line_use use =
		taken ? LINE_TAKEN : smi_text_line(&text->smi, line, &text->context.failure);

	text->is_no_jobs |= use == LINE_TAKEN &&
			    (!taken || parser->format == &smi_table_format ||
			     (parser->format == &smi_csv_format && may_list_process(line)));
	return use;
}

static void offer_copy(line_handler *handle, void *parser, const char *line)
{
	char *copy = must_allocate(strdup(line));
	struct error never;

	handle(parser, copy, strlen(copy), &never);
	free(copy);
}

static void note_use(struct saved_text *text, enum line_use use)
{
	text->use = use > text->use ? use : text->use;
}

/* A job's log may hold any other text between their lines. */
static void offer_to_tests(struct saved_text *text, struct saved_text *tests, const char *line)
{
	tests->has_nccl = tests->has_nccl || nccl_text_opens(line);
	text->has_perftest = text->has_perftest || perftest_opens(line);
	if (tests->has_nccl) {
		offer_copy(nccl_text_line, &tests->nccl, line);
		note_use(text, tests->nccl.use);
	}
	if (text->has_perftest) {
		offer_copy(perftest_line, &text->perftest, line);
		note_use(text, text->perftest.took_line ? LINE_TAKEN : LINE_UNREAD);
	}
}

/* Returns the line as plain CSV, for the caller to free, if it may be of such a table; else NULL.
 */
static char *as_csv(struct saved_text *text, const char *line)
{
	const char separator = table_separator(line);

	if (separator)
		text->separator = separator;
	else if (text->parser.format != &smi_csv_format || !text->separator ||
		 !strchr(line, text->separator))
		return NULL;
	if (text->separator == ',' && !strchr(line, '"'))
		return NULL;

	char *row = must_allocate(strdup(line));

	table_to_csv(row, text->separator);
	return row;
}

/* `row` is what as_csv made of the line. */
static void offer_to_tools(struct saved_text *text, char *line, char *row)
{
	const struct format *opened = row ? format_opened_by(line) : NULL;

	if (opened && opened != &smi_csv_format)
		row = NULL;
	if (row && text->parser.format != &smi_csv_format) {
		smi_text_leave_gpu(&text->smi);
		parser_start(&text->parser, &smi_csv_format, &text->context);
	}
	if (row && smi_csv_format.line(&text->context, text->parser.state, row)) {
		text->is_no_jobs = may_list_process(row);
		note_use(text, LINE_TAKEN);
	} else if (is_ethtool_command(text, line)) {
		note_use(text, LINE_TAKEN);
	} else {
		note_use(text, offer(text, line));
	}
}

enum kernel_frame saved_text_take_framed(struct saved_text *text, const char *line, size_t length)
{
	return text->xml.expat || text->in_topology
		       ? FRAME_NONE
		       : kernel_log_take_framed(&text->log, line, length);
}

int saved_text_line(struct saved_text *text, struct saved_text *tests, char *line, size_t length,
		    struct error *err)
{
	int in_xml = smi_xml_line(&text->xml, line, err);

	if (!in_xml)
		in_xml = gather_topology(text, line, err);
	text->is_no_jobs = in_xml;
	text->use = in_xml ? LINE_TAKEN : LINE_UNREAD;
	if (in_xml)
		return in_xml < 0 ? -1 : 0;
	if (kernel_log_line(&text->log, line)) {
		text->is_no_jobs = strstr(line, "kernel: ") != NULL;
		text->use = LINE_LOGGED;
	}

	char *row = length < LONGEST_LINE ? as_csv(text, line) : NULL;

	line = line_squeeze(line);
	offer_to_tests(text, tests, line);
	if (fabric_manager_line(&text->manager, &text->log, line))
		note_use(text, text->manager.in_status ? LINE_TAKEN : LINE_LOGGED);
	if (text_after(line, SECTION_RULE)) {
		parser_finish(&text->parser, &text->context);
		smi_text_leave_gpu(&text->smi);
	} else if (line[0] && (length < LONGEST_LINE || strchr("[{", line[0]))) {
		offer_to_tools(text, line, row ? line_squeeze(row) : NULL);
	}
	free(row);
	if (!text->context.failure.text[0])
		return 0;
	*err = text->context.failure;
	return -1;
}

bool saved_text_finish(struct saved_text *text)
{
	if (!smi_xml_finish(&text->xml))
		facts_note(text->log.facts, "the XML is truncated, and was checked only in part");
	parser_finish(&text->parser, &text->context);
	kernel_log_finish(&text->log);
	fabric_manager_finish(&text->manager, text->context.facts);
	/* A system's log may mention srun without being a test's output. */
	if (!text->nccl.benchmarks->collectives.count &&
	    (text->context.recognised || text->log.recognised))
		text->nccl.benchmarks->launcher_trouble[0] = '\0';
	text->context.recognised |=
		(text->has_nccl || text->has_perftest) && benchmarks_any(text->nccl.benchmarks);
	return text->context.recognised || text->log.recognised || text->topology.length ||
	       text->smi.fields.recognised || text->manager.recognised;
}
