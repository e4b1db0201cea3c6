#include "parse/smi_text.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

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
		return smi_fields_start_gpu(&parser->fields, pci, err);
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
