/* Reading the JSON reports of many nodes: one after another, or with their lines interleaved behind
 * the nodes' names, as clush and pdsh print them. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "config/data_file.h"
#include "fleet.h"

static int take_report(struct fleet *fleet, const json_t *report, const char *sender,
		       struct error *err)
{
	const char *node = data_file_string(report, "node");
	const char *status = data_file_string(report, "status");

	if (!status || text_index(status_names, status) < 0 ||
	    !json_is_array(json_object_get(report, "findings")) ||
	    !json_is_object(json_object_get(report, "inventory")))
		return error_set(err, "this JSON is no report of 'gpu-nhc check --json'");
	if (json_integer_value(json_object_get(report, "schema")) != 1)
		return error_set(err, "the report's schema is not 1");
	if (!sender[0] && !node)
		return error_set(err, "the report names no node");

	struct member *member = fleet_member(fleet, sender[0] ? sender : node);

	if (!member)
		return error_set(err, "there are more than %d nodes", MOST_MEMBERS);
	if (member->reported) {
		const struct finding twice =
			fleet_finding("fleet.reports", STATUS_WARN,
				      "has several reports, and the last one counts");

		fleet_remark(fleet, member->name, &twice);
	}
	member_summarise(member, report);
	return 0;
}

int fleet_read_reports(struct fleet *fleet, const char *text, const char *sender, struct error *err)
{
	const char *const end = text + strlen(text);
	int count = 0;

	for (const char *at = text; *(at += strspn(at, " \t\n"));) {
		json_error_t error;

		if (*at != '{') {
			at += strcspn(at, "\n");
			continue;
		}

		json_t *report = json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &error);
		const int rc =
			report ? take_report(fleet, report, sender, err)
			       : error_set(err, "a report is broken or cut short (%s)", error.text);

		json_decref(report);
		if (rc < 0)
			return -1;
		at += error.position;
		count++;
	}
	return count;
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
	int reports;
};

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
	streams->reports += count > 0 ? count : 0;
	return count < 0 && !stream->sender[0] ? -1 : 0;
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	static struct pattern label = {
		"^(?<tool>(?:clush|pdsh@\\S+): )?(?<sender>\\w[\\w.-]{0,70}):(?: |$)"
	};
	struct streams *streams = context;
	struct capture sender = { "" };

	if (pattern_matches(&label, line)) {
		sender = pattern_capture(&label, "sender");
		line += pattern_match_end(&label);
	}
	if (text_has_word("clush gpu-nhc", " ", sender.text) && sender.text[0])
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

	struct streams streams = { .places = must_allocate(json_object()), .fleet = fleet };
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
	/* With a file for each node, the one that was not reached leaves an empty one. */
	if (rc == 0 && !streams.reports && !streams.count && strcmp(path, "-") != 0) {
		const struct finding empty =
			fleet_finding("fleet.reports", STATUS_UNKNOWN, "%s is empty", name);

		fleet_remark(fleet, NULL, &empty);
	} else if (rc == 0 && !streams.reports &&
		   streams.count <= (json_object_get(streams.places, "") != NULL)) {
		rc = error_set(err, "%s holds no report of 'gpu-nhc check --json'", name);
	}
	close(fd);
	LIST_FREE(&streams);
	json_decref(streams.places);
	return rc;
}
