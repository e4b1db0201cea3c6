#include "parse/smi_text.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

static bool is_gpu_header(const char *line, struct pci_address *pci)
{
	const char *rest = text_after(line, "GPU");

	return rest && isspace((unsigned char)*rest) && pci_parse(rest + strspn(rest, " \t"), pci);
}

static bool is_banner(const char *line)
{
	return line[0] == '=' && strstr(line, "NVSMI LOG");
}

/* Names hold only these, which sets them apart from the lines of a log around them. */
static bool is_name(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(" \t.-/()", *at))
			return false;
	return isalpha((unsigned char)text[0]);
}

enum line_use smi_text_line(struct smi_text *parser, char *line, struct error *err)
{
	struct pci_address pci;

	line = text_trim(line);
	if (is_gpu_header(line, &pci)) {
		parser->heading[0] = '\0';
		parser->in_processes = false;
		smi_fields_start_gpu(&parser->fields, &(struct gpu){ .pci = pci }, err);
		return LINE_TAKEN;
	}
	if (is_banner(line)) {
		parser->has_banner = true;
		return LINE_TAKEN;
	}

	char *colon = strchr(line, ':');
	/* nvidia-smi lines its colons up, which a log does not. */
	const bool is_field = colon && colon > line && colon[-1] == ' ';

	/* Users name their processes, with line breaks if they like. */
	if (parser->in_processes)
		return is_field ? LINE_TAKEN : LINE_UNREAD;
	if (smi_fields_complaint(&parser->fields, line))
		return LINE_TAKEN;
	if (colon)
		*colon = '\0';

	const char *name = text_trim(line);

	if (!is_name(name))
		return LINE_UNREAD;
	if (!colon) {
		TEXT_COPY(parser->heading, name);
		parser->in_processes = parser->fields.gpu.known && strcmp(name, "Processes") == 0;
		smi_fields_heading(&parser->fields, name);
		return LINE_HEADING;
	}
	if (smi_fields_value(&parser->fields, parser->heading, name, text_trim(colon + 1)))
		return LINE_TAKEN;
	if (!is_field)
		return LINE_UNREAD;
	return parser->has_banner || parser->fields.recognised ? LINE_TAKEN : LINE_HEADING;
}

void smi_text_leave_gpu(struct smi_text *parser)
{
	parser->fields.gpu.known = parser->in_processes = false;
	parser->heading[0] = '\0';
}

static bool opens(const char *line)
{
	struct pci_address pci;

	return is_gpu_header(line, &pci) || is_banner(line);
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct smi_text *parser = state;

	parser->fields.facts = context->facts;
	smi_text_line(parser, line, &context->failure);
	context->recognised |= parser->fields.recognised;
	/* Only a process name with line breaks in it can start a second section for a GPU. */
	if (parser->fields.repeated_gpu)
		error_set(&context->failure, "nvidia-smi lists a GPU twice");
	return true;
}

const struct format smi_query_format = { "smi-query", sizeof(struct smi_text), opens, read_line,
					 NULL };
