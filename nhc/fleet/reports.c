/* Reading the JSON reports of many nodes: one after another, or with their lines interleaved behind
 * the nodes' names, as clush and pdsh print them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "config/data_file.h"
#include "fleet.h"

#define REPORTS_CHECK "fleet.reports"

static bool is_check_report(const json_t *report)
{
	return json_is_array(json_object_get(report, "findings")) &&
	       json_is_object(json_object_get(report, "inventory"));
}

static int take_check(void *context UNUSED, struct member *member, json_t *report,
		      struct error *err UNUSED)
{
	json_t *probe = json_object_get(report, "probe");
	/* The probe's own name does not tell a sweep over the network from the other. */
	const char *check =
		json_object_iter_key(json_object_iter(json_object_get(report, "checks")));

	member_summarise(member, report);
	if (!json_is_object(probe) || !check || !text_after(check, PROBE_PREFIX))
		return 0;
	if (!member->probes)
		member->probes = must_allocate(json_object());
	json_object_set(member->probes, text_after(check, PROBE_PREFIX), probe);
	return 0;
}

static struct report_reader reader_of(const struct fleet *fleet)
{
	return fleet->reader.take ? fleet->reader
				  : (struct report_reader){ "check", is_check_report, take_check };
}

static int take_report(struct fleet *fleet, json_t *report, const char *sender, struct error *err)
{
	const struct report_reader reader = reader_of(fleet);
	const char *node = data_file_string(report, "node");
	const char *status = data_file_string(report, "status");

	if (!status || text_index(status_names, status) < 0 || !reader.recognises(report))
		return error_set(err, "this JSON is not a report of 'gpu-nhc %s --json'",
				 reader.command);
	if (json_integer_value(json_object_get(report, "schema")) != 1)
		return error_set(err, "the report's schema is not 1");
	if (!sender[0] && !node)
		return error_set(err, "the report names no node");

	struct member *member = fleet_member(fleet, sender[0] ? sender : node);

	if (!member)
		return error_set(err, "there are more than %d nodes", MOST_MEMBERS);
	if (member->reported) {
		const struct finding twice = fleet_finding(
			REPORTS_CHECK, STATUS_WARN, "has several reports, and the last one counts");

		fleet_remark(fleet, member->name, &twice);
	}
	return reader.take(reader.context, member, report, err);
}

int fleet_read_reports(struct fleet *fleet, const char *text, const char *sender, struct error *err)
{
	/* One that is cut short may end in the middle of the line on which the next one starts. */
	static struct pattern opening = { "(?m)^\\{|\\{\\n  \"|\\{ ?\"schema\"" };
	const size_t length = strlen(text);
	bool is_cut = false;
	int count = 0;

	for (size_t at = 0; text[at += strspn(text + at, " \t\n")];) {
		json_error_t error;

		if (text[at] != '{') {
			at += strcspn(text + at, "\n");
			continue;
		}

		json_t *report = json_loadb(text + at, length - at, JSON_DISABLE_EOF_CHECK, &error);

		if (!report) {
			is_cut = true;
			error_set(err, "a report is broken or cut short (%s)", error.text);
			err->code = EBADMSG;
			at = pattern_find(&opening, text, length, at + 1)
				     ? pattern_match_start(&opening)
				     : length;
			continue;
		}

		const int rc = take_report(fleet, report, sender, err);

		json_decref(report);
		if (rc < 0)
			return -1;
		at += (size_t)error.position;
		count++;
	}
	return is_cut ? -1 : count;
}

struct stream {
	char sender[HOST_NAME_SIZE]; /* empty for the lines that name none */
	struct text_buffer text;
	char last_line[MESSAGE_SIZE];
};

struct streams {
	LIST_OF(struct stream);
	json_t *places;
	struct fleet *fleet;
	const char *name;
	bool has_lines;
	bool has_reports; /* whole or not */
};

/* The other files still count. */
static void remark_unread(struct fleet *fleet, const struct error *why)
{
	const struct finding unread = fleet_finding(REPORTS_CHECK, STATUS_UNKNOWN, "%s", why->text);

	fleet_remark(fleet, NULL, &unread);
	if (!fleet->unread.text[0])
		fleet->unread = *why;
}

static struct stream *stream_of(struct streams *streams, const char *sender)
{
	if (!json_object_get(streams->places, sender)) {
		json_object_set_new(streams->places, sender,
				    json_integer((json_int_t)streams->count));

		struct stream *stream = LIST_APPEND(streams);

		TEXT_COPY(stream->sender, sender);
	}
	return &streams->items[json_integer_value(json_object_get(streams->places, sender))];
}

/* A node whose lines hold no whole report was not reached. Lines without a name are the file's. */
static int digest(struct streams *streams, struct stream *stream, struct error *err)
{
	const int count = fleet_read_reports(
		streams->fleet, stream->text.length ? stream->text.text : "", stream->sender, err);

	stream->text.length = 0;
	if (count < 0)
		TEXT_COPY(stream->last_line, err->text);
	streams->has_reports |= count != 0;
	if (count >= 0 || stream->sender[0])
		return 0;
	if (err->code != EBADMSG)
		return -1;
	error_prefix(err, "%s", streams->name);
	remark_unread(streams->fleet, err);
	return 0;
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	static struct pattern label = {
		"^(?<tool>(?:clush|pdsh@\\S+): )?(?<sender>\\w[\\w.-]{0,70}):(?: |$)"
	};
	struct streams *streams = context;
	struct capture sender = { "" };

	streams->has_lines = true;
	if (pattern_matches(&label, line)) {
		sender = pattern_capture(&label, "sender");
		line += pattern_match_end(&label);
	}
	if (text_has_word("clush gpu-nhc ssh bash sh", " ", sender.text) && sender.text[0])
		return 0;
	if (streams->count > MOST_MEMBERS)
		return error_set(err, "there are more than %d nodes", MOST_MEMBERS);

	struct stream *stream = stream_of(streams, sender.text);

	/* The tool's own words on a node, such as its exit status, may land inside its report. */
	if (sender.text[0] && pattern_capture(&label, "tool").text[0]) {
		if (!stream->last_line[0])
			TEXT_COPY(stream->last_line, line);
		return 0;
	}
	/* A report on one line has no last line of its own. */
	if (line[0] == '{' && digest(streams, stream, err) < 0)
		return -1;
	if (line[0])
		TEXT_COPY(stream->last_line, line);
	if (!text_buffer_add_line(&stream->text, line))
		return error_set(err, "a report is larger than %d MiB", TEXT_BUFFER_LIMIT_MIB);
	return strcmp(line, "}") == 0 ? digest(streams, stream, err) : 0;
}

int fleet_read_file(struct fleet *fleet, const char *path, struct error *err)
{
	const char *name = NULL;
	const int fd = file_open_input(path, &name, err);

	if (fd < 0)
		return -1;

	struct streams streams = { .places = must_allocate(json_object()),
				   .fleet = fleet,
				   .name = name };
	int rc = lines_read(fd, name, take_line, &streams, err);

	LIST_EACH (stream, &streams) {
		if (rc == 0 && digest(&streams, stream, err) < 0)
			rc = error_prefix(err, "%s", name);

		struct member *member =
			stream->sender[0] ? fleet_member(fleet, stream->sender) : NULL;

		if (member && !member->reported)
			TEXT_COPY(member->reason, stream->last_line);
		free(stream->text.text);
	}
	/* With a file for each node, one that was not reached leaves nothing, or ssh's complaint.
	 */
	if (rc == 0 && !streams.has_reports &&
	    streams.count <= (json_object_get(streams.places, "") != NULL)) {
		if (streams.has_lines)
			error_set(err, "%s holds no report of 'gpu-nhc %s --json'", name,
				  reader_of(fleet).command);
		else
			error_set(err, "%s is empty", name);
		remark_unread(fleet, err);
	}
	close(fd);
	LIST_FREE(&streams);
	json_decref(streams.places);
	return rc;
}

int fleet_read_files(struct fleet *fleet, char *const *paths, struct error *err)
{
	bool any = false;

	for (; *paths; paths++)
		if (fleet_read_file(fleet, *paths, err) < 0)
			return -1;
	LIST_EACH (member, &fleet->members) {
		any |= member->reported;
		if (!member->reported)
			fleet_remark_unreached(fleet, member, member->reason);
	}
	if (any)
		return 0;
	error_set(err, "there is no report of 'gpu-nhc %s --json' in the input",
		  reader_of(fleet).command);
	if (fleet->unread.text[0])
		TEXT_APPEND(err->text, ": %s", fleet->unread.text);
	else if (fleet->members.count)
		TEXT_APPEND(err->text, ": %s: %s", fleet->members.items[0].name,
			    fleet->members.items[0].reason);
	return -1;
}
