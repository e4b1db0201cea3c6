#include "parse/saved_text.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "parse/json_text.h"

/* The widest CSV header is a tenth of this. Longer lines are no tool's but JSON's. */
#define LONGEST_LINE 65536
#define SECTION_RULE "____________________"

void saved_text_init(struct saved_text *text, const struct parse_context *context)
{
	*text = (struct saved_text){ .context = *context,
				     .smi.fields.facts = context->facts,
				     .xml.fields = &text->smi.fields,
				     .nccl.benchmarks = &context->facts->benchmarks,
				     .perftest.benchmarks = &context->facts->benchmarks };
	kernel_log_init(&text->log, context->kernel_rules, context->facts);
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

static void offer(struct saved_text *text, char *line)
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
	if (!taken)
		smi_text_line(&text->smi, line, &text->context.failure);
}

static void offer_copy(line_handler *handle, void *parser, const char *line)
{
	char *copy = must_allocate(strdup(line));
	struct error never;

	handle(parser, copy, strlen(copy), &never);
	free(copy);
}

/* A job's log may hold any other text between their lines. */
static void offer_to_tests(struct saved_text *text, const char *line)
{
	text->has_nccl = text->has_nccl || nccl_text_opens(line);
	text->has_perftest = text->has_perftest || perftest_opens(line);
	if (text->has_nccl)
		offer_copy(nccl_text_line, &text->nccl, line);
	if (text->has_perftest)
		offer_copy(perftest_line, &text->perftest, line);
}

int saved_text_line(void *context, char *line, size_t length, struct error *err)
{
	struct saved_text *text = context;

	length = line_clean(line, length);
	while (length && isspace((unsigned char)line[length - 1]))
		line[--length] = '\0';
	if (!text->xml.expat && !text->in_topology &&
	    kernel_log_take_framed(&text->log, line, length))
		return 0;

	int in_xml = smi_xml_line(&text->xml, line, err);

	if (!in_xml)
		in_xml = gather_topology(text, line, err);
	if (in_xml)
		return in_xml < 0 ? -1 : 0;
	kernel_log_line(&text->log, line);
	line = line_squeeze(line);
	offer_to_tests(text, line);
	if (text_after(line, SECTION_RULE)) {
		parser_finish(&text->parser, &text->context);
		smi_text_leave_gpu(&text->smi);
	} else if (line[0] && (length < LONGEST_LINE || strchr("[{", line[0])) &&
		   !is_ethtool_command(text, line)) {
		offer(text, line);
	}
	if (!text->context.failure.text[0])
		return 0;
	*err = text->context.failure;
	return -1;
}

bool saved_text_finish(struct saved_text *text)
{
	if (!smi_xml_finish(&text->xml))
		facts_note(text->log.facts,
			   "the XML is cut short, and was judged as far as it goes");
	parser_finish(&text->parser, &text->context);
	kernel_log_finish(&text->log);
	/* A system's log may mention srun without being a test's output. */
	if (!text->nccl.benchmarks->collectives.count &&
	    (text->context.recognised || text->log.recognised))
		text->nccl.benchmarks->launcher_trouble[0] = '\0';
	text->context.recognised |=
		(text->has_nccl || text->has_perftest) && benchmarks_any(text->nccl.benchmarks);
	return text->context.recognised || text->log.recognised || text->topology.length ||
	       text->smi.fields.recognised;
}
