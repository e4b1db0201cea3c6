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

/* Names hold only these, which sets them apart from the lines of a log around them. */
static bool is_name(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(" \t.-/()", *at))
			return false;
	return isalpha((unsigned char)text[0]);
}

int smi_text_line(struct smi_text *parser, char *line, struct error *err)
{
	struct pci_address pci;

	line = text_trim(line);
	if (is_gpu_header(line, &pci)) {
		parser->heading[0] = '\0';
		parser->in_processes = false;
		return smi_fields_start_gpu(&parser->fields, &(struct gpu){ .pci = pci }, err);
	}
	/* Users name their processes, with line breaks if they like. */
	if (parser->in_processes || smi_fields_complaint(&parser->fields, line))
		return 0;

	char *colon = strchr(line, ':');

	if (colon)
		*colon = '\0';

	const char *name = text_trim(line);

	if (!is_name(name))
		return 0;
	if (colon) {
		smi_fields_value(&parser->fields, parser->heading, name, text_trim(colon + 1));
	} else {
		TEXT_COPY(parser->heading, name);
		parser->in_processes = parser->fields.gpu.known && strcmp(name, "Processes") == 0;
		smi_fields_heading(&parser->fields, name);
	}
	return 0;
}

void smi_text_leave_gpu(struct smi_text *parser)
{
	parser->fields.gpu.known = parser->in_processes = false;
	parser->heading[0] = '\0';
}

static bool opens(const char *line)
{
	struct pci_address pci;

	return is_gpu_header(line, &pci) || (line[0] == '=' && strstr(line, "NVSMI LOG"));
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
