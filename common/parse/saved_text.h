/* Text of unknown kind, as people save and paste it. Every parser is offered every line, so one
 * file may hold several kinds. */
#pragma once

#include "parse/kernel_log.h"
#include "parse/smi_text.h"
#include "parse/smi_xml.h"

#define SAVED_TEXT_KINDS \
	"kernel logs (dmesg, journalctl, syslog, /dev/kmsg) and nvidia-smi -q (text, -x, -d)"

struct saved_text {
	struct kernel_log log;
	struct smi_text smi;
	struct smi_xml xml;
};

void saved_text_init(struct saved_text *text, const struct kernel_rules *rules,
		     struct facts *facts);

/* A line_handler whose context is the saved_text. */
int saved_text_line(void *context, char *line, size_t length, struct error *err);

/* Release the parsers. Returns whether any of them recognised the text. */
bool saved_text_finish(struct saved_text *text);
