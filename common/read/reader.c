#include "read/reader.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/proc_stat.h"
#include "base/text.h"
#include "model/facts_json.h"

#define READER_FINISHED 64

void reader_send_document(int out_fd, json_t *document)
{
	char *line = must_allocate(json_dumps(document, JSON_COMPACT));
	const size_t length = strlen(line);

	line[length] = '\n';
	if (file_write_all(out_fd, line, length + 1) < 0)
		_exit(EXIT_FAILURE);
	free(line);
	json_decref(document);
}

void reader_send(const struct reader *reader, struct facts *part)
{
	reader_send_document(reader->out_fd, facts_to_json(part));
	facts_free(part);
	*part = (struct facts){ 0 };
}

static void run_reader(void *context, int out_fd)
{
	struct reader *reader = context;

	reader->out_fd = out_fd;
	sysroot_begin_burst(reader->source->root);
	reader->read(reader);
	/* A library that calls exit(0) must not pass for a reader that finished. */
	_exit(READER_FINISHED);
}

int reader_merge(const struct reader *reader, const char *line, struct error *err)
{
	json_t *document = json_loads(line, 0, NULL);
	const int rc = facts_merge_json(reader->source->facts, document, err);

	if (rc == 0 && reader->from_no_file && reader->source->root->mirror)
		codec_append(recording_find(reader->source->recording, reader->name), "facts",
			     json_incref(document));
	json_decref(document);
	return rc < 0 ? error_prefix(err, "sent bad facts") : 0;
}

static int merge_line(void *reader, char *line, size_t length UNUSED, struct error *err)
{
	return reader_merge(reader, line, err);
}

bool reader_is_blocked(const struct source *source, const char *name,
		       struct reader_trouble *trouble)
{
	const struct stuck_reader *stuck = state_stuck_reader(source->earlier, name);
	const struct fact uptime = source->facts->host.uptime_s;

	if (!stuck)
		return false;
	error_set(&trouble->why, "an earlier reader (pid %lld) is still stuck",
		  (long long)stuck->pid);
	trouble->stuck_for_long = fact_measured(uptime) && fact_measured(stuck->since_s) &&
				  uptime.value - STUCK_TOO_LONG_S >= stuck->since_s.value;
	return true;
}

bool reader_account_for(const struct source *source, const char *name, const struct child *child,
			struct reader_trouble *trouble)
{
	if (child->end == CHILD_STUCK) {
		struct stuck_reader *stuck = LIST_APPEND(&source->earlier->stuck);

		TEXT_COPY(stuck->name, name);
		stuck->pid = child->pid;
		stuck->start_time = process_start_time(child->pid);
		stuck->since_s = source->facts->host.uptime_s;
	}
	error_set(&trouble->why, "the reader %s%s",
		  child->end == CHILD_EXITED ? "ended early" : child->why.text,
		  child->end == CHILD_STUCK ? " and cannot be killed" : "");
	trouble->broke_down = child->end != CHILD_TIMED_OUT && child->end != CHILD_STUCK;
	return child->end == CHILD_EXITED;
}

void reader_keep_trouble(json_t *kept, const struct reader_trouble *trouble)
{
	struct note why;

	TEXT_COPY(why.text, trouble->why.text);
	json_object_set_new(kept, "trouble", json_string(why.text));
	json_object_set_new(kept, "stuck_for_long", json_boolean(trouble->stuck_for_long));
	json_object_set_new(kept, "broke_down", json_boolean(trouble->broke_down));
}

bool reader_recall_trouble(const json_t *kept, struct reader_trouble *trouble)
{
	const char *why = json_string_value(json_object_get(kept, "trouble"));

	if (why) {
		TEXT_COPY(trouble->why.text, why);
		trouble->stuck_for_long = json_is_true(json_object_get(kept, "stuck_for_long"));
		trouble->broke_down = json_is_true(json_object_get(kept, "broke_down"));
	}
	return why != NULL;
}

void reader_miss(const struct reader *reader, const struct reader_trouble *trouble)
{
	if (reader->source->root->mirror)
		reader_keep_trouble(recording_find(reader->source->recording, reader->name),
				    trouble);
	reader->missed(reader, trouble);
}

static int merge_document(void *facts, const json_t *document, struct error *err)
{
	return facts_merge_json(facts, document, err);
}

bool reader_was_recorded(const struct source *source, const struct reader *reader)
{
	return source->recording->replaying && recording_find(source->recording, reader->name);
}

/* What the recording has of a reader; NULL if the config's own NVML is to be asked instead. */
static const json_t *find_replayed(const struct reader *reader)
{
	const struct source *source = reader->source;

	return source->recording->replaying && !(reader->asks_nvml && source_asks_driver(source))
		       ? recording_find(source->recording, reader->name)
		       : NULL;
}

bool reader_answer_for(const struct reader *reader)
{
	const struct source *source = reader->source;
	const json_t *kept = find_replayed(reader);
	struct reader_trouble trouble = { 0 };

	if (kept && reader->from_no_file) {
		if (codec_each(kept, "facts", merge_document, source->facts, &trouble.why) < 0 ||
		    reader_recall_trouble(kept, &trouble))
			reader_miss(reader, &trouble);
		return true;
	}
	if (reader->asks_nvml && !source_asks_driver(source))
		return true;
	recording_begin(source->recording, reader->name);
	if (!reader_is_blocked(source, reader->name, &trouble))
		return false;
	reader_miss(reader, &trouble);
	return true;
}

void readers_start(struct readers *readers, const struct source *source)
{
	const struct sysroot *root = source->root;

	LIST_EACH (reader, readers) {
		reader->source = source;
		if (!reader_answer_for(reader))
			*LIST_APPEND(&readers->children) = (struct child){
				.run = run_reader,
				.on_line = merge_line,
				.context = reader,
				.keep_fds = { root->fd, root->mirror ? root->mirror->fd : 0 }
			};
	}
	LIST_EACH (child, &readers->children)
		child_start(child);
}

void readers_finish(struct readers *readers, struct deadline deadline)
{
	children_finish(readers->children.items, readers->children.count, deadline);
	LIST_EACH (child, &readers->children) {
		const struct reader *reader = child->context;
		struct reader_trouble trouble = { 0 };

		if (!reader_account_for(reader->source, reader->name, child, &trouble) ||
		    child->exit_status != READER_FINISHED ||
		    reader_recall_trouble(find_replayed(reader), &trouble))
			reader_miss(reader, &trouble);
	}
	LIST_FREE(&readers->children);
	LIST_FREE(readers);
}

void readers_run(struct readers *readers, const struct source *source, struct deadline deadline)
{
	readers_start(readers, source);
	readers_finish(readers, deadline);
}
