#include "parse/smi_xml.h"

#include <expat.h>
#include <string.h>

#include "base/text.h"

#define ROOT "nvidia_smi_log"

static bool inside(const struct smi_xml *parser, const char *element)
{
	for (size_t i = 0; i < parser->depth; i++)
		if (strcmp(parser->open[i], element) == 0)
			return true;
	return false;
}

static int open_element(struct smi_xml *parser, const char *name, const char **attributes)
{
	struct pci_address pci = { 0 };

	if (parser->depth == SMI_XML_DEPTH)
		return error_set(&parser->failure, "elements are nested over %d deep",
				 SMI_XML_DEPTH);
	TEXT_COPY(parser->open[parser->depth], name);
	parser->depth++;
	parser->value[0] = '\0';
	parser->is_leaf = true;
	smi_fields_heading(parser->fields, name);
	if (parser->depth != 2 || strcmp(name, "gpu") != 0)
		return 0;
	for (; attributes[0]; attributes += 2)
		if (strcmp(attributes[0], "id") == 0 && pci_parse(attributes[1], &pci))
			return smi_fields_start_gpu(parser->fields, &(struct gpu){ .pci = pci },
						    &parser->failure);
	return error_set(&parser->failure, "the id of a <gpu> is not a PCI address");
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct smi_xml *parser = context;

	if (open_element(parser, name, attributes) < 0)
		XML_StopParser(parser->expat, XML_FALSE);
}

static void on_end(void *context, const char *name)
{
	struct smi_xml *parser = context;

	if (parser->failure.text[0])
		return;
	/* What lies under <processes> is named by users. */
	if (parser->is_leaf && parser->depth > 1 && !inside(parser, "processes"))
		smi_fields_value(parser->fields, parser->open[parser->depth - 2], name,
				 text_trim(parser->value));
	parser->is_leaf = false;
	if (--parser->depth == 0) {
		parser->closed = true;
		XML_StopParser(parser->expat, XML_FALSE);
	}
}

static void on_text(void *context, const char *text, int length)
{
	struct smi_xml *parser = context;

	TEXT_APPEND(parser->value, "%.*s", length, text);
}

static void begin(struct smi_xml *parser)
{
	/* Any bytes are valid Latin-1, so an odd process name cannot spoil the document. */
	parser->expat = must_allocate(XML_ParserCreate("ISO-8859-1"));
	parser->closed = false;
	XML_SetUserData(parser->expat, parser);
	XML_SetElementHandler(parser->expat, on_start, on_end);
	XML_SetCharacterDataHandler(parser->expat, on_text);
}

int smi_xml_line(struct smi_xml *parser, const char *line, struct error *err)
{
	/* Starting at the root element leaves out the DOCTYPE, and with it every entity. */
	if (!parser->expat) {
		line = strstr(line, "<" ROOT ">");
		if (!line)
			return 0;
		begin(parser);
	}
	if (XML_Parse(parser->expat, line, (int)strlen(line), XML_FALSE) == XML_STATUS_OK &&
	    XML_Parse(parser->expat, "\n", 1, XML_FALSE) == XML_STATUS_OK)
		return 1;
	if (parser->closed) {
		smi_xml_finish(parser);
		return 1;
	}
	return error_set(err, "bad XML: %s",
			 parser->failure.text[0]
				 ? parser->failure.text
				 : XML_ErrorString(XML_GetErrorCode(parser->expat)));
}

bool smi_xml_finish(struct smi_xml *parser)
{
	const bool whole = !parser->expat;

	XML_ParserFree(parser->expat);
	parser->expat = NULL;
	return whole;
}
