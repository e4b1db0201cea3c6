/* `nvidia-smi -q -x`. Needs expat, which only gpu-nhc links. */
#pragma once

#include "parse/smi_fields.h"

#define SMI_XML_DEPTH 16

struct smi_xml {
	struct smi_fields *fields;
	void *expat; /* NULL outside a document */
	size_t depth;
	char open[SMI_XML_DEPTH][SMI_NAME_SIZE];
	char value[MESSAGE_SIZE];
	bool is_leaf;
	bool closed;
	struct error failure;
};

/* Start with a zeroed parser whose `fields` is set. Returns 1 if the line was part of a document,
 * 0 if it lies outside one, or -1. */
int smi_xml_line(struct smi_xml *parser, const char *line, struct error *err);

/* Release the parser. Returns false if a document was cut short. */
bool smi_xml_finish(struct smi_xml *parser);
