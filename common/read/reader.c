#include "read/reader.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "model/facts_json.h"

#define STUCK_TOO_LONG_S 60
#define READER_FINISHED 64

void reader_send(const struct reader *reader, struct facts *part)
{
	json_t *document = facts_to_json(part);
	char *line = must_allocate(json_dumps(document, JSON_COMPACT));
	const size_t length = strlen(line);

	line[length] = '\n';
	if (file_write_all(reader->out_fd, line, length + 1) < 0)
		_exit(EXIT_FAILURE);
	free(line);
	json_decref(document);
	facts_free(part);
	*part = (struct facts){ 0 };
}

static void run_reader(void *context, int out_fd)
{
	struct reader *reader = context;

	reader->out_fd = out_fd;
	reader->read(reader);
	/* A library that calls exit(0) must not pass for a reader that finished. */
	_exit(READER_FINISHED);
}

static int merge_line(void *context, char *line, size_t length, struct error *err)
{
	const struct reader *reader = context;
	json_t *document = json_loadb(line, length, 0, NULL);
	const int rc = facts_merge_json(reader->source->facts, document, err);

	json_decref(document);
	return rc < 0 ? error_prefix(err, "sent bad facts") : 0;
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
	return child->end == CHILD_EXITED;
}

void readers_run(struct readers *readers, const struct source *source, struct deadline deadline)
{
	struct {
		LIST_OF(struct child);
	} children = { 0 };

	LIST_EACH (reader, readers) {
		struct reader_trouble trouble = { 0 };

		reader->source = source;
		if (reader_is_blocked(source, reader->name, &trouble))
			reader->missed(reader, &trouble);
		else
			*LIST_APPEND(&children) = (struct child){ .run = run_reader,
								  .on_line = merge_line,
								  .context = reader,
								  .keep_fd = source->root->fd };
	}
	if (children.count)
		children_run(children.items, children.count, deadline);
	LIST_EACH (child, &children) {
		const struct reader *reader = child->context;
		struct reader_trouble trouble = { 0 };

		if (!reader_account_for(source, reader->name, child, &trouble) ||
		    child->exit_status != READER_FINISHED)
			reader->missed(reader, &trouble);
	}
	LIST_FREE(&children);
	LIST_FREE(readers);
}
