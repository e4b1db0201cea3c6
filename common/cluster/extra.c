#include "cluster/extra.h"

#include <float.h>
#include <string.h>

#include "base/list.h"

#define STARTS '\x1f'
#define ENDS '\x1e'
#define ONE_LINE (JSON_COMPACT | JSON_ENSURE_ASCII)

const char *extra_take_line(struct extra_reader *reader, char *line)
{
	char *cut = reader->inside ? line : strchr(line, STARTS);

	if (!cut)
		return NULL;

	char *value = reader->inside ? cut : cut + 1;
	const size_t length = strlen(value);

	if (!reader->inside)
		reader->value.length = 0;
	reader->inside = !length || value[length - 1] != ENDS;
	if (!reader->inside)
		value[length - 1] = '\0';

	const bool kept = text_buffer_add_line(&reader->value, value);

	*cut = '\0';
	return kept && !reader->inside ? reader->value.text : NULL;
}

json_t *extra_parse(const char *extra)
{
	if (strcmp(extra, "\n") == 0 || strcmp(extra, "(null)\n") == 0)
		return must_allocate(json_object());

	/* Writing it back would lose one of the duplicates. */
	json_t *value = json_loads(extra, JSON_REJECT_DUPLICATES, NULL);

	if (json_is_object(value))
		return value;
	json_decref(value);
	return NULL;
}

struct node_record extra_record_to_text(const json_t *record)
{
	struct node_record out = { "" };

	if (record && json_dumpb(record, out.text, sizeof(out.text) - 1,
				 ONE_LINE | JSON_SORT_KEYS | JSON_ENCODE_ANY) >= sizeof(out.text))
		out.text[0] = '\0';
	return out;
}

/* With the fewest digits that keep every number, so that another's 0.1 stays "0.1". */
char *extra_to_text(const json_t *extra)
{
	if (!json_object_size(extra))
		return must_allocate(strdup(""));
	for (size_t digits = DBL_DIG;; digits++) {
		char *text =
			must_allocate(json_dumps(extra, ONE_LINE | JSON_REAL_PRECISION(digits)));
		json_t *reread = json_loads(text, 0, NULL);
		const bool exact = json_equal(reread, extra);

		json_decref(reread);
		if (exact || digits == DBL_DECIMAL_DIG)
			return text;
		free(text);
	}
}
