#include "parse/node_events.h"

#include <string.h>
#include <strings.h>

#include "base/duration.h"
#include "base/pattern.h"
#include "base/text.h"
#include "parse/format.h"

#define MOST_COLUMNS 32
#define ROWS_TO_INFER_FROM 2000
#define ABSENT SIZE_MAX
#define HOW_TO_SAVE "save it with 'sacctmgr -P show event format=" NODE_EVENT_COLUMNS "'"

#define DATE "\\d{4}-\\d\\d-\\d\\d[T ]\\d\\d:\\d\\d(?::\\d\\d)?(?:Z| ?[+-]\\d\\d:?\\d\\d)?"
#define EPOCH "\\d{9,10}"
#define NO_TIME "Unknown None"

/* Those before NODE can be told by their values alone. */
enum column { START, END, DURATION, STATE, UNUSED_COLUMN, NODE, CLUSTER, REASON, COLUMNS };

static struct {
	const char *headings; /* of today's releases and of older ones */
	struct pattern value;
} columns[COLUMNS] = {
	[START] = { "TimeStart|Time Start|Start",
		    { DATE "|" EPOCH "|Unknown|None", PATTERN_WHOLE } },
	[END] = { "TimeEnd|Time End|End", { DATE "|" EPOCH "|Unknown|None", PATTERN_WHOLE } },
	[DURATION] = { "Duration",
		       { "(?:(?<d>\\d{1,5})-)?(?<h>\\d\\d?):(?<m>\\d\\d):(?<s>\\d\\d)",
			 PATTERN_WHOLE } },
	[STATE] = { "State",
		    { "(?:DOWN|DRAIN|DRNG|FAIL|IDLE|ALLOC|MIX|COMP|MAINT|BOOT|INVAL|FUTR|POW|CLOUD|"
		      "UNK"
		      "|RESV|PLND|NPC|CANC)[A-Z_+]*[*$^@#%~!-]?",
		      PATTERN_WHOLE } },
	/* User, TRES, the kind of event, and the raw numbers. */
	[UNUSED_COLUMN] = { "User|TRES|Event|Cluster Nodes",
			    { "[^ ]*\\(\\d*\\)?|\\w+=\\d\\S*|Node|Cluster|[\\d.]+K?",
			      PATTERN_WHOLE } },
	[NODE] = { "NodeName|Node Name|Node", { "\\w[\\w.-]{0,63}", PATTERN_WHOLE } },
	[CLUSTER] = { "Cluster" },
	[REASON] = { "Reason" },
};

struct layout {
	size_t width; /* 0 until it is known */
	size_t at[COLUMNS];
};

struct row {
	char *copy;
	char *fields[MOST_COLUMNS];
	size_t count;
};

int event_text_line(void *context, char *line, size_t length, struct error *err)
{
	struct event_text *text = context;

	/* A line costs some bytes, however short. */
	text->bytes += length + 32;
	if (text->bytes > (size_t)EVENT_TEXT_LIMIT_MIB << 20)
		return error_set(err, "the events are larger than %d MiB", EVENT_TEXT_LIMIT_MIB);
	line_clean(line, length);
	words_add(&text->lines, "%s", line);
	return 0;
}

static size_t count_fields(const char *line)
{
	size_t count = 1;

	while ((line = strchr(line, '|')) && line++)
		count++;
	return count;
}

/* sacctmgr escapes nothing, so the bars that a row has too many are its reason's. The bar with
 * which -p ends a row leaves an empty last column. The caller frees row.copy. */
static struct row split(const char *line, const struct layout *layout)
{
	const size_t fields = count_fields(line);
	struct row row = { must_allocate(strdup(line)) };

	for (char *rest = row.copy; rest && row.count < MOST_COLUMNS; row.count++) {
		char *field = rest;

		for (size_t i = layout->width; layout->width && i < fields; i++)
			if (row.count == layout->at[REASON])
				rest = strchr(rest, '|') + 1;
		strsep(&rest, "|");
		row.fields[row.count] = text_trim(field);
	}
	return row;
}

static struct layout empty_layout(size_t width)
{
	struct layout layout = { width };

	for (enum column column = 0; column < COLUMNS; column++)
		layout.at[column] = ABSENT;
	return layout;
}

static bool is_heading(enum column column, const char *field)
{
	const size_t length = strlen(field);

	for (const char *at = columns[column].headings; at; at = strchr(at, '|')) {
		at += *at == '|';
		if (strcspn(at, "|") == length && strncasecmp(at, field, length) == 0)
			return true;
	}
	return false;
}

static bool has_time(const char *line)
{
	static struct pattern time = { "(?:^|\\|)\\s*(?:" DATE "|" EPOCH ")\\s*(?:\\||$)" };

	return pattern_matches(&time, line);
}

static bool read_header(const char *line, struct layout *layout)
{
	struct layout found = empty_layout(0);
	struct row row = split(line, &found);
	size_t known = 0;

	found.width = row.count;
	for (size_t i = 0; i < row.count; i++)
		for (enum column column = 0; column < COLUMNS; column++)
			if (is_heading(column, row.fields[i]) && ++known)
				found.at[column] = i;
	free(row.copy);
	if (known >= 2)
		*layout = found;
	return known >= 2;
}

/* What the values of one column have in common. */
struct sample {
	size_t values;
	size_t like[COLUMNS];
	char first[64];
	bool varies;
};

static void sample_row(struct sample *samples, const char *line)
{
	struct row row = split(line, &(struct layout){ 0 });

	for (size_t i = 0; i < row.count; i++) {
		char value[sizeof(samples->first)];

		if (!row.fields[i][0])
			continue;
		samples[i].values++;
		for (enum column column = 0; column <= NODE; column++)
			samples[i].like[column] +=
				pattern_matches(&columns[column].value, row.fields[i]);
		TEXT_COPY(value, row.fields[i]);
		if (!samples[i].first[0])
			TEXT_COPY(samples[i].first, value);
		samples[i].varies |= strcmp(samples[i].first, value) != 0;
	}
	free(row.copy);
}

static bool holds_names(const struct sample *sample)
{
	return sample->like[NODE] == sample->values;
}

/* The columns of names and of free text, in their order: [cluster,] node, and the reason. */
static void assign_texts(struct layout *layout, const struct sample *samples, const size_t *texts,
			 size_t count)
{
	size_t node = 0;

	while (node < count && !holds_names(&samples[texts[node]]))
		node++;
	if (node == count || count < 2)
		return;

	const bool is_pair = node + 1 < count && texts[node + 1] == texts[node] + 1 &&
			     holds_names(&samples[texts[node + 1]]);
	const bool first_varies = samples[texts[node]].varies;
	const size_t names = is_pair && count > 2 ? 2 : 1;

	/* A cluster and its nodes, or a node and reasons of one word? */
	if (is_pair && count == 2 && !first_varies)
		return;
	layout->at[NODE] = texts[node];
	layout->at[REASON] = texts[node ? 0 : names];
	if (names == 2) {
		const bool cluster_follows = first_varies && !samples[texts[node + 1]].varies;

		layout->at[NODE] = texts[node + !cluster_follows];
		layout->at[CLUSTER] = texts[node + cluster_follows];
	}
}

/* Where every reason has a bar, the reason seems to be several columns. Other text elsewhere might
 * be the reason as well. */
static void join_reason(struct layout *layout, const size_t *texts, size_t count)
{
	const size_t reason = layout->at[REASON];
	size_t more = 0;

	for (size_t i = 0; i < count; i++) {
		if (texts[i] == reason || texts[i] == layout->at[NODE] ||
		    texts[i] == layout->at[CLUSTER])
			continue;
		if (reason == ABSENT || texts[i] != reason + ++more) {
			layout->at[REASON] = ABSENT;
			return;
		}
	}
	layout->width -= more;
	for (enum column column = 0; column < COLUMNS; column++)
		if (layout->at[column] != ABSENT && layout->at[column] > reason)
			layout->at[column] -= more;
}

/* The narrowest rows have no bar in their reasons. The last one may be cut short. */
static struct layout infer_layout(const struct words *lines)
{
	struct layout layout = empty_layout(0);
	struct sample samples[MOST_COLUMNS] = { 0 };
	size_t texts[MOST_COLUMNS];
	size_t text_count = 0;
	size_t sampled = 0;

	for (size_t i = 0; i < lines->count && (i + 1 < lines->count || !layout.width); i++)
		if ((!layout.width || count_fields(lines->items[i]) < layout.width) &&
		    has_time(lines->items[i]))
			layout.width = count_fields(lines->items[i]);
	LIST_EACH (line, lines)
		if (sampled < ROWS_TO_INFER_FROM && count_fields(*line) == layout.width &&
		    has_time(*line) && ++sampled)
			sample_row(samples, *line);
	for (size_t i = 0; i < MOST_COLUMNS; i++) {
		enum column column = 0;

		if (!samples[i].values)
			continue;
		/* By the majority, as a later Slurm may have another state. */
		while (column < NODE && (samples[i].like[column] * 2 <= samples[i].values ||
					 (column != UNUSED_COLUMN && layout.at[column] != ABSENT)))
			column++;
		if (column < NODE)
			layout.at[column] = i;
		else
			texts[text_count++] = i;
	}
	assign_texts(&layout, samples, texts, text_count);
	join_reason(&layout, texts, text_count);
	return layout;
}

static const char *missing_column(const struct layout *layout)
{
	if (layout->at[START] == ABSENT)
		return "TimeStart";
	if (layout->at[END] == ABSENT && layout->at[DURATION] == ABSENT)
		return "TimeEnd";
	if (layout->at[NODE] == ABSENT)
		return "NodeName";
	return layout->at[REASON] == ABSENT ? "Reason" : NULL;
}

static const char *field_of(const struct row *row, const struct layout *layout, enum column column)
{
	return layout->at[column] < row->count ? row->fields[layout->at[column]] : "";
}

static int parse_time(const char *field, bool utc, int64_t *time, struct error *err)
{
	*time = 0;
	if (!field[0] || text_has_word(NO_TIME, " ", field))
		return 0;
	if (pattern_matches(&columns[START].value, field) &&
	    (text_to_integer(field, time) || moment_parse(field, utc, time)))
		return 0;

	char shown[40];

	TEXT_COPY(shown, field);
	return error_set(
		err, "'%s' is not a time like 2026-03-01T14:05:00; unset SLURM_TIME_FORMAT", shown);
}

static int64_t parse_duration(const char *field)
{
	static const struct {
		const char *group;
		int64_t seconds;
	} units[] = { { "d", DAY_S }, { "h", HOUR_S }, { "m", 60 }, { "s", 1 } };
	int64_t seconds = 0;

	if (!pattern_matches(&columns[DURATION].value, field))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		int64_t count = 0;

		text_to_integer(pattern_capture(&columns[DURATION].value, units[i].group).text,
				&count);
		seconds += count * units[i].seconds;
	}
	return seconds;
}

static int parse_times(struct node_event *event, const struct row *row, const struct layout *layout,
		       bool utc, struct error *err)
{
	if (parse_time(field_of(row, layout, START), utc, &event->start, err) < 0 ||
	    parse_time(field_of(row, layout, END), utc, &event->end, err) < 0)
		return -1;
	if (layout->at[END] == ABSENT) {
		const int64_t duration = parse_duration(field_of(row, layout, DURATION));

		if (duration < 0)
			return error_set(err, "the duration is not like 1-02:30:00");
		event->end = event->start ? event->start + duration : 0;
	}
	/* No header says which comes first; and an hour repeats when summer time ends. */
	if (!event->start || (event->end && event->end < event->start))
		*event = (struct node_event){ .start = event->end, .end = event->start };
	return event->start ? 0 : error_set(err, "the event has no start");
}

static int take_cluster(struct node_events *events, const char *field, struct error *err)
{
	char cluster[sizeof(events->cluster)];

	TEXT_COPY(cluster, field);
	if (!events->cluster[0])
		TEXT_COPY(events->cluster, cluster);
	if (cluster[0] && strcmp(cluster, events->cluster) != 0)
		return error_set(err,
				 "there are events of the clusters %s and %s; save one at a time",
				 events->cluster, cluster);
	return 0;
}

static int take_row(struct node_events *events, const struct row *row, const struct layout *layout,
		    bool utc, struct error *err)
{
	const char *node = field_of(row, layout, NODE);
	struct node_event event = { 0 };

	/* An event of the cluster itself. */
	if (!node[0])
		return 0;
	if (parse_times(&event, row, layout, utc, err) < 0 ||
	    take_cluster(events, field_of(row, layout, CLUSTER), err) < 0)
		return -1;
	if (!pattern_matches(&columns[NODE].value, node))
		return error_set(err, "column %zu holds no node's name", layout->at[NODE] + 1);
	TEXT_COPY(event.state, field_of(row, layout, STATE));
	event.node = must_allocate(strdup(node));
	event.reason = must_allocate(strdup(field_of(row, layout, REASON)));
	*LIST_APPEND(events) = event;
	return 0;
}

/* A reason may go on in a second line, which leaves its row short. So does the end of a file that
 * is cut short, where the reason may lack its marks. */
static bool is_row(const struct row *row, const struct layout *layout, bool last)
{
	for (enum column column = 0; column < COLUMNS; column++)
		if (column != UNUSED_COLUMN && layout->at[column] != ABSENT &&
		    layout->at[column] >= row->count)
			return false;
	return !last || row->count >= layout->width;
}

static int refuse_listing(const struct event_text *text, const char *name, struct error *err)
{
	LIST_EACH (line, &text->lines)
		if ((*line)[strspn(*line, " \t")])
			return error_set(err,
					 "%s has no rows with '|' between the columns and times "
					 "like 2026-03-01T14:05:00; " HOW_TO_SAVE,
					 name);
	return error_set(err, "%s is empty; " HOW_TO_SAVE, name);
}

int node_events_parse(struct node_events *events, struct event_text *text, const char *name,
		      struct error *err)
{
	struct layout layout = { 0 };

	for (size_t i = 0; i < text->lines.count; i++) {
		const char *line = text->lines.items[i];
		const bool timed = has_time(line);

		if (!timed && read_header(line, &layout)) {
			if (missing_column(&layout))
				return error_set(err, "%s:%zu: there is no column %s; " HOW_TO_SAVE,
						 name, i + 1, missing_column(&layout));
			continue;
		}
		if (!layout.width && timed && strchr(line, '|')) {
			layout = infer_layout(&text->lines);
			if (missing_column(&layout))
				return error_set(err,
						 "%s has no header, and no column that is surely "
						 "%s; " HOW_TO_SAVE,
						 name, missing_column(&layout));
		}
		if (!layout.width || !line[strspn(line, " \t|")])
			continue;

		struct row row = split(line, &layout);
		int rc = 0;

		if (is_row(&row, &layout, i + 1 == text->lines.count))
			rc = take_row(events, &row, &layout, text->utc, err);
		else if (!text->skipped++)
			text->first_skipped = i + 1;
		free(row.copy);
		if (rc < 0)
			return error_prefix(err, "%s:%zu", name, i + 1);
	}
	return layout.width ? 0 : refuse_listing(text, name, err);
}

void node_events_free(struct node_events *events)
{
	LIST_EACH (event, events) {
		free(event->node);
		free(event->reason);
	}
	LIST_FREE(events);
}
