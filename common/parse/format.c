#include "parse/format.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define ESCAPE '\033'

static const struct format *const formats[] = {
	&smi_query_format,  &smi_csv_format,        &smi_nvlink_format,
	&smi_topo_format,   &smi_table_format,      &amd_smi_format,
	&amd_tables_format, &rocm_smi_format,       &ib_ports_format,
	&ib_sysfs_format,   &ibnetdiscover_format,  &ethtool_format,
	&json_format,       &ethtool_module_format, &lspci_format,
	&host_format,       &versions_format,       &kernel_log_format,
	&taint_format,      &torch_format,          &queue_format,
	&sel_format,
};

const struct format *format_at(size_t index)
{
	return index < ARRAY_SIZE(formats) ? formats[index] : NULL;
}

const struct format *format_named(const char *name)
{
	for (size_t i = 0; name && format_at(i); i++)
		if (strcmp(format_at(i)->name, name) == 0)
			return format_at(i);
	return NULL;
}

const struct format *format_opened_by(const char *line)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i]->opens && formats[i]->opens(line))
			return formats[i];
	return NULL;
}

void parser_start(struct parser *parser, const struct format *format, struct parse_context *context)
{
	parser_finish(parser, context);
	parser->format = format;
	parser->state = must_allocate(calloc(1, format->state_size + 1));
}

void parser_finish(struct parser *parser, struct parse_context *context)
{
	if (parser->format && parser->format->finish)
		parser->format->finish(context, parser->state);
	free(parser->state);
	*parser = (struct parser){ 0 };
}

/* Whether it has only printable ASCII. This runs on every line, so it takes 16 bytes at a time. */
static bool is_plain(const char *line, size_t length)
{
	typedef signed char block __attribute__((vector_size(16)));
	block odd = { 0 };
	block bytes;
	uint64_t halves[2];

	if (length < sizeof(block))
		return false;
	for (size_t at = 0; at < length; at += sizeof(block)) {
		memcpy(&bytes, line + (at + sizeof(block) < length ? at : length - sizeof(block)),
		       sizeof(block));
		odd |= bytes < ' ';
	}
	memcpy(halves, &odd, sizeof(halves));
	return !(halves[0] | halves[1]);
}

size_t line_clean(char *line, size_t length)
{
	const char *const end = line + length;
	char *to = line;

	if (is_plain(line, length) || (strlen(line) == length && !memchr(line, ESCAPE, length) &&
				       !memchr(line, '\xc2', length)))
		return length;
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
	return (size_t)(to - line);
}

char *line_squeeze(char *line)
{
	char *to = line = text_trim(line);

	for (const char *from = line; *from; from++) {
		if (!isspace((unsigned char)*from))
			*to++ = *from;
		else if (to[-1] != ' ')
			*to++ = ' ';
	}
	*to = '\0';
	return line;
}

const char *line_split(char *line)
{
	char *colon = strchr(line, ':');

	if (!colon)
		return NULL;
	*colon = '\0';
	text_trim(line);
	return text_trim(colon + 1);
}

struct fact line_count(const char *text)
{
	int64_t value = 0;

	return text_leading_integer(text, &value) && value >= 0 ? fact_of(value) : fact_absent();
}
