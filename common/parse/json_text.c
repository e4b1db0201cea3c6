#include "parse/json_text.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "base/text_buffer.h"
#include "config/data_file.h"
#include "parse/nccl_text.h"

#define DEEPEST 32

struct json_text {
	struct text_buffer buffer;
	char closers[DEEPEST + 1];
	size_t depth;
	size_t open_lines;

	/* The last place at which a document that is cut short can be closed. */
	size_t whole_length;
	char whole_closers[DEEPEST + 1];
};

bool json_format_is_open(const void *state)
{
	return ((const struct json_text *)state)->depth > 0;
}

static bool opens(const char *line)
{
	if (line[0] != '{' && line[0] != '[')
		return false;

	const char next = line[line[1] == ' ' ? 2 : 1];

	return !next || next == (line[0] == '{' ? '"' : '{');
}

static bool read_document(struct parse_context *context, json_t *document)
{
	const char *cuda = data_file_string(json_object_get(document, "cuda"), "version");

	if (cuda)
		facts_set_detail(context->facts, "versions.cuda", cuda);

	const bool known = cuda || lldp_read_json(context->facts, document) ||
			   amd_smi_read_json(context->facts, document) ||
			   rocm_smi_read_json(context->facts, document) ||
			   nccl_read_json(&context->facts->benchmarks, document);

	context->recognised |= known;
	json_decref(document);
	return known;
}

/* Returns whether the document was some tool's. */
static bool end_document(struct parse_context *context, struct json_text *json)
{
	if (json->depth && json->whole_length) {
		json->buffer.length = json->whole_length;
		for (size_t i = strlen(json->whole_closers); i > 0; i--)
			text_buffer_add_line(&json->buffer,
					     (char[]){ json->whole_closers[i - 1], '\0' });
	}

	json_t *document = json->buffer.text
				   ? json_loads(json->buffer.text, JSON_DISABLE_EOF_CHECK, NULL)
				   : NULL;

	if (document && json->depth)
		facts_note(context->facts, "some JSON is truncated, and was read only in part");

	const bool known = document && read_document(context, document);

	if (!known)
		context->lines_given_up += json->open_lines;
	free(json->buffer.text);
	*json = (struct json_text){ .depth = 0 };
	return known;
}

static void finish(struct parse_context *context, void *state)
{
	end_document(context, state);
}

static void mark_whole(struct json_text *json, size_t length)
{
	json->whole_length = length;
	TEXT_FORMAT(json->whole_closers, "%.*s", (int)json->depth, json->closers);
}

/* A string never runs on past its line. */
static void follow_brackets(struct json_text *json, const char *line, size_t offset)
{
	bool in_string = false;

	for (size_t i = 0; line[i]; i++) {
		if (in_string && line[i] == '\\' && line[i + 1]) {
			i++;
		} else if (line[i] == '"' || in_string) {
			in_string ^= line[i] == '"';
		} else if (line[i] == ',') {
			mark_whole(json, offset + i);
		} else if (strchr("{[", line[i]) && json->depth < DEEPEST) {
			json->closers[json->depth++] = line[i] == '{' ? '}' : ']';
		} else if (strchr("}]", line[i]) && json->depth) {
			json->depth--;
			mark_whole(json, offset + i + 1);
		}
	}
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct json_text *json = state;
	const size_t offset = json->buffer.length;
	const bool continues = strchr("\"{}[]-,", line[0]) || isdigit((unsigned char)line[0]) ||
			       text_after(line, "true") || text_after(line, "false") ||
			       text_after(line, "null");

	if (!(json->depth ? continues : opens(line)) ||
	    !text_buffer_add_line(&json->buffer, line)) {
		finish(context, json);
		return false;
	}
	follow_brackets(json, line, offset);
	json->open_lines += json->depth > 0;
	return json->depth || end_document(context, json);
}

const struct format json_format = { "json", sizeof(struct json_text), opens, read_line, finish };
