/* `nvidia-smi -q` as text: whole, restricted with -d, or an excerpt. Indentation is not relied on,
 * as pasting changes it: a value belongs to the last heading above it. */
#pragma once

#include "parse/format.h"
#include "parse/smi_fields.h"

struct smi_text {
	struct smi_fields fields;
	char heading[SMI_NAME_SIZE];
	bool has_banner;
	bool in_processes;
};

/* Start with a zeroed parser whose fields.facts is set. `err` gets text if the input
 * cannot be used. */
enum line_use smi_text_line(struct smi_text *parser, char *line, struct error *err);

/* Other text has begun, so what follows is not of the last GPU. */
void smi_text_leave_gpu(struct smi_text *parser);
