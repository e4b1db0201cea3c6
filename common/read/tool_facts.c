#include "read/tool_facts.h"

#include <string.h>

#include "base/text.h"
#include "config/data_file.h"
#include "model/gpu_records.h"
#include "model/routes.h"
#include "parse/format.h"

/* The catalogue asks for CSV without a header, so the columns are those of its own query. */
static void supply_header(const struct tool *tool, struct parser *parser,
			  struct parse_context *context)
{
	const char *query =
		json_string_value(json_array_get(json_object_get(tool->entry, "run"), 1));
	char header[PATH_MAX];

	if (parser->format == &smi_csv_format && query && strchr(query, '=')) {
		TEXT_COPY(header, strchr(query, '=') + 1);
		parser->format->line(context, parser->state, header);
	}
}

static void parse_lines(struct tool *tool, const struct format *format,
			struct parse_context *context)
{
	char *text = must_allocate(strdup(tool->output.text ? tool->output.text : ""));
	struct parser parser = { 0 };
	char *rest = text;

	/* amd-smi and rocm-smi may have been saved with --json. */
	parser_start(&parser,
		     strchr("[{", text[0]) && text[0] && text[1] == '\n' ? &json_format : format,
		     context);
	supply_header(tool, &parser, context);
	for (char *line; !context->failure.text[0] && (line = strsep(&rest, "\n"));) {
		line_clean(line, strlen(line));
		line = line_squeeze(line);
		if (line[0])
			parser.format->line(context, parser.state, line);
	}
	parser_finish(&parser, context);
	free(text);
}

/* The output itself, on one line, is the fact. */
static void keep_as_detail(const struct tool *tool, const char *name, struct facts *told)
{
	struct detail detail = { .value = "" };

	TEXT_FORMAT(detail.name, "%s%s%s", name, tool->argument[0] ? "." : "", tool->argument);
	TEXT_FORMAT(detail.value, "%s", tool->output.text ? tool->output.text : "");
	facts_set_detail(told, detail.name, line_squeeze(detail.value));
}

bool tool_parse(struct tool *tool, const struct source *source, struct facts *told)
{
	const struct format *format = format_named(data_file_string(tool->entry, "format"));
	const char *detail = data_file_string(tool->entry, "detail");
	const char *output = tool->output.text ? tool->output.text : "";
	struct parse_context context = { .facts = told,
					 .kernel_rules = source->rules,
					 .counter_rules = source->counter_rules };

	TEXT_COPY(context.argument, tool->argument);
	if (format && (format != &queue_format || !tool->exit_status))
		parse_lines(tool, format, &context);
	if (detail && !tool->exit_status)
		keep_as_detail(tool, detail, told);
	if (context.failure.text[0])
		tool->trouble.why = context.failure;
	else if (context.recognised || (!format && !tool->exit_status))
		return true;
	else
		error_set(&tool->trouble.why, "the output of %s is not recognised: %.*s",
			  tool_name(tool).text, (int)strcspn(output, "\n"), output);
	return false;
}

static bool has_port(const struct facts *facts, const struct port *like)
{
	LIST_EACH (port, &facts->ports)
		if (port->number == like->number && !port->missing && !port->out_of_scope &&
		    strcmp(port->nic, like->nic) == 0)
			return true;
	return false;
}

static bool has_interface(const struct facts *facts, const struct interface *like)
{
	LIST_EACH (interface, &facts->interfaces)
		if (strcmp(interface->name, like->name) == 0)
			return true;
	return false;
}

static bool is_judged(const struct facts *facts, const struct gpu *like)
{
	const struct gpu *gpu = facts_find_gpu(facts, like->pci);

	return gpu && !gpu->out_of_scope && gpu_is_present(gpu);
}

void tool_facts_adopt(struct facts *facts, struct facts *told)
{
	const bool had_gpus = facts->gpus.count > 0;

	gpu_records_join(told);
	if (had_gpus) {
		gpu_records_match(told, facts);
		LIST_REMOVE_IF(gpu, &told->gpus, !is_judged(facts, gpu));
	}
	if (fact_true(facts->host.bus_listed) && had_gpus)
		told->hops.count = told->links.count = 0;
	if (facts->ports.count)
		LIST_REMOVE_IF(port, &told->ports, !has_port(facts, port));
	if (fact_true(facts->host.interfaces_listed))
		LIST_REMOVE_IF(interface, &told->interfaces, !has_interface(facts, interface));
	if (facts->host.log_next.state != FACT_ABSENT)
		told->events.count = 0;
	if (told->cables.count)
		facts->cables.count = 0;
	facts_fill(facts, told);
	if (!had_gpus)
		facts_order_gpus(facts, facts->host.gpus_enumerated);
	routes_plan(facts);
}
