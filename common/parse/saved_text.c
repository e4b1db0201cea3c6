#include "parse/saved_text.h"

#include <string.h>

#define ESCAPE '\033'

void saved_text_init(struct saved_text *text, const struct kernel_rules *rules, struct facts *facts)
{
	*text = (struct saved_text){ .smi.fields.facts = facts, .xml.fields = &text->smi.fields };
	kernel_log_init(&text->log, rules, facts);
}

/* Drop colour codes and the NULs that a crash leaves in a log, and undo a web page's no-break
 * spaces. */
static void clean(char *line, size_t length)
{
	const char *const end = line + length;
	char *to = line;

	if (strcspn(line, "\033\xc2") == length)
		return;
	for (const char *from = line; from < end; from++) {
		if (from[0] == ESCAPE && from[1] == '[') {
			from += 2 + strspn(from + 2, "0123456789;?");
		} else if (from[0] == '\xc2' && from[1] == '\xa0') {
			*to++ = ' ';
			from++;
		} else if (*from) {
			*to++ = *from;
		}
	}
	*to = '\0';
}

int saved_text_line(void *context, char *line, size_t length, struct error *err)
{
	struct saved_text *text = context;

	clean(line, length);

	const int in_xml = smi_xml_line(&text->xml, line, err);

	if (in_xml)
		return in_xml < 0 ? -1 : 0;
	kernel_log_line(&text->log, line);
	return smi_text_line(&text->smi, line, err);
}

bool saved_text_finish(struct saved_text *text)
{
	if (!smi_xml_finish(&text->xml))
		facts_note(text->log.facts,
			   "the XML is cut short, and was judged as far as it goes");
	kernel_log_finish(&text->log);
	return text->log.recognised || text->smi.fields.recognised;
}
