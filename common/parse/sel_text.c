/* The BMC's event log, as `ipmitool sel list`, `sel elist` and FreeIPMI's `ipmi-sel` print it:
 *   22 | 03/04/2025 | 09:12:01 | Processor #0x60 | IERR | Asserted
 *   34 | Mar-04-2025 | 09:12:01 | CPU1 Status | Processor | [Assertion Event |] IERR */
#include <ctype.h>
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "parse/format.h"

#define MOST_COLUMNS 10
#define EMPTY_LOG "SEL has no entries"

/* ipmitool writes the date in the locale's way. */
static struct pattern record_start = {
	"[[:xdigit:]]{1,5} \\| (?:\\d{1,4}[/.-]\\d\\d?[/.-]\\d{1,4}|Pre-Init(?: Time-stamp)?"
	"|(?<freeipmi>[A-Z][a-z]{2}-\\d\\d-\\d{4}|PostInit)) \\|",
	PATTERN_AT_START
};

struct row {
	const char *columns[MOST_COLUMNS]; /* "" past the last */
	size_t count;
};

static bool opens(const char *line)
{
	return (isxdigit((unsigned char)line[0]) && strchr(line, '|') &&
		pattern_matches(&record_start, line)) ||
	       strcmp(line, EMPTY_LOG) == 0;
}

static struct row split_row(char *line)
{
	struct row row = { .count = 0 };

	for (size_t i = 0; i < MOST_COLUMNS; i++) {
		row.count += line != NULL;
		row.columns[i] = line ? text_trim(strsep(&line, "|")) : "";
	}
	return row;
}

/* How much of `text` the words take up, or 0 if it does not start with them. The tools differ in
 * case, spaces and punctuation. */
static size_t match_words(const char *text, const char *words)
{
	const char *at = text;

	for (; words && *words; words++) {
		if (!isalnum((unsigned char)*words))
			continue;
		while (*at && !isalnum((unsigned char)*at))
			at++;
		if (tolower((unsigned char)*at++) != tolower((unsigned char)*words))
			return 0;
	}
	return isalnum((unsigned char)*at) ? 0 : (size_t)(at - text);
}

/* Sets the event's sensor type. Returns what follows its name, or NULL if it is not judged. */
static const char *read_sensor_type(struct sel_event *event, const char *text)
{
	const struct sel_sensor_type *type = NULL;

	for (size_t i = 0; (type = sel_sensor_type_at(i)); i++) {
		const char *rest = text + match_words(text, type->name);

		if (rest == text)
			continue;
		event->sensor_type = type->code;
		if (text_after(rest, " / Bay"))
			rest = text_after(rest, " / Bay");
		return rest + strspn(rest, " #");
	}
	return NULL;
}

/* Makers append the DIMM or the slot, so the longest wording that the text starts with holds. */
static bool read_description(struct sel_event *event, const char *text)
{
	const struct sel_rule *rule = NULL;
	size_t longest = 0;

	for (size_t i = 0; (rule = sel_rule_at(i)); i++) {
		const char *const wordings[] = { rule->text, rule->freeipmi_text };

		if (rule->sensor_type != event->sensor_type && rule->sensor_type != SEL_ANY_SENSOR)
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(wordings); j++) {
			const size_t length = match_words(text, wordings[j]);

			if (length > longest) {
				longest = length;
				event->event_type = rule->event_type;
				event->offset = rule->offset;
			}
		}
	}
	return longest > 0;
}

static void read_ipmitool_row(struct sel *sel, const struct row *row)
{
	/* Old releases give an undated record one column less. */
	const char *const *columns = row->columns + (strstr(row->columns[1], "Time-stamp") ? 2 : 3);
	struct sel_event event = { .record = strtol(row->columns[0], NULL, 16) };
	const char *label = read_sensor_type(&event, columns[0]);

	if (!label || !read_description(&event, columns[1]))
		return;
	sel_event_name(&event, label[0] ? label : "0x00");
	sel_apply(&sel->events, &event, text_after(columns[2], "Deasserted"));
}

/* Its options add columns between the type and the event. */
static void read_freeipmi_row(struct sel *sel, const struct row *row)
{
	struct sel_event event = { .record = strtol(row->columns[0], NULL, 10) };
	bool deasserted = false;

	if (!read_sensor_type(&event, row->columns[4]) ||
	    !read_description(&event, row->columns[row->count - 1]))
		return;
	for (size_t i = 5; i < row->count; i++)
		deasserted |= strcmp(row->columns[i], "Deassertion Event") == 0;
	sel_event_name(&event, row->columns[3]);
	sel_apply(&sel->events, &event, deasserted);
}

static bool read_line(struct parse_context *context, void *state UNUSED, char *line)
{
	struct sel *sel = &context->facts->sel;

	if (!opens(line))
		return false;
	sel->read = fact_of(true);
	if (strcmp(line, EMPTY_LOG) != 0) {
		const bool freeipmi = pattern_capture(&record_start, "freeipmi").text[0];
		const struct row row = split_row(line);

		(freeipmi ? read_freeipmi_row : read_ipmitool_row)(sel, &row);
	}
	return context->recognised = true;
}

const struct format sel_format = { "ipmi_sel", 0, opens, read_line, NULL };
