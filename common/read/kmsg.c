/* The kernel's log. It cannot seek, so every run reads from the start and skips to the cursor. */
#include "parse/kmsg.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/text_buffer.h"
#include "parse/kernel_match.h"
#include "read/attribute.h"
#include "read/readers.h"

#define TAIL_RECORDS 200
#define OWN_SCAN_MS 500
/* A reader is killed sooner. */
#define READER_SCAN_MS 60000

struct scan {
	const struct kernel_rules *rules; /* NULL to judge nothing */
	struct facts *part;
	struct text_buffer *copy; /* for a snapshot, or NULL */
	json_t *tail;             /* or NULL */
	int64_t start;            /* the cursor */
	int64_t next;
	int64_t lost;
	bool after_gap; /* records may have been overwritten before the next one */
};

static void keep_in_tail(json_t *tail, const char *line)
{
	struct note printable;

	TEXT_COPY(printable.text, line);
	json_array_append_new(tail, json_string(printable.text));
	if (json_array_size(tail) > TAIL_RECORDS)
		json_array_remove(tail, 0);
}

/* Older kernels begin with "AMD". A host's own encryption is "SME". */
static bool tells_of_encrypted_guest(const struct kmsg_record *record)
{
	const char *text = text_after(record->text, "AMD ");
	const char *kinds =
		text_after(text ? text : record->text, "Memory Encryption Features active:");

	return record->from_kernel && kinds && (strstr(kinds, "SEV") || strstr(kinds, "TDX"));
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct scan *scan = context;
	struct kmsg_record record;

	if (scan->copy)
		text_buffer_add_line(scan->copy, line);
	if (scan->tail)
		keep_in_tail(scan->tail, line);
	if (!kmsg_parse_record(line, &record))
		return 0;
	if (scan->after_gap && record.sequence > scan->next)
		scan->lost += record.sequence - scan->next;
	scan->after_gap = false;
	if (scan->part && !fact_measured(scan->part->host.log_first))
		scan->part->host.log_first = fact_of(record.sequence);
	if (scan->part && tells_of_encrypted_guest(&record))
		scan->part->host.memory_encrypted = true;
	if (scan->rules && record.sequence >= scan->start)
		kmsg_judge_record(&record, scan->rules, scan->part);
	if (record.sequence >= scan->next)
		scan->next = record.sequence + 1;
	return 0;
}

/* The device gives a record to each read, and a snapshot's file gives any number. */
static int scan_log(int fd, struct scan *scan, struct deadline deadline, struct error *err)
{
	struct lines lines = { .handle = take_line, .context = scan };
	char buffer[KMSG_RECORD_SIZE];
	int rc = 0;

	while (rc == 0) {
		const ssize_t got = read(fd, buffer, sizeof(buffer));

		if (!deadline_left(deadline))
			rc = error_set(err, "/dev/kmsg fills faster than it can be read");
		else if (got > 0)
			rc = lines_feed(&lines, buffer, (size_t)got, err);
		else if (got == 0 || errno == EAGAIN)
			break;
		else if (errno == EPIPE)
			scan->after_gap = true;
		else if (errno != EINTR)
			rc = error_from_errno(err, "/dev/kmsg");
	}
	if (rc == 0)
		rc = lines_finish(&lines, err);
	lines_free(&lines);
	return rc;
}

static void read_log(const struct source *source, struct facts *part)
{
	const struct deadline deadline = deadline_in(READER_SCAN_MS);
	const struct fact cursor = source->earlier->log_cursor;
	struct text_buffer copy = { 0 };
	struct scan scan = { .rules = source->rules,
			     .part = part,
			     .copy = source->root->mirror ? &copy : NULL,
			     .start = cursor.value,
			     .next = cursor.value,
			     .after_gap = fact_true(cursor) };
	struct host *host = &part->host;
	struct error err = { 0 };
	const int fd = sysroot_open_file(source->root, "dev/kmsg");

	if (fd < 0) {
		host->log_next = attribute_failure();
		error_from_errno(&err, "/dev/kmsg");
		if (host->log_next.state == FACT_ABSENT && source->root->live)
			facts_note(part, "the kernel log was skipped%s: %s",
				   err.code == ENOENT ? "" : ", as it needs root", err.text);
	} else {
		host->log_next = scan_log(fd, &scan, deadline, &err) < 0 ? fact_unreadable()
									 : fact_of(scan.next);
		host->log_lost = fact_of(scan.lost);
		close(fd);
		kernel_rules_relate(source->rules, part);
	}
	if (scan.copy && fact_measured(host->log_next))
		mirror_add(source->root->mirror, "dev/kmsg", copy.text, copy.length);
	else if (scan.copy && host->log_next.state == FACT_UNREADABLE)
		mirror_file(source->root->mirror, source->root->fd, "dev/kmsg", NULL, 0);
	free(copy.text);
	TEXT_COPY(host->log_trouble, err.text);
}

static void read_in_child(const struct reader *reader)
{
	struct facts part = { 0 };

	read_log(reader->source, &part);
	reader_send(reader, &part);
}

static void log_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct host *host = &reader->source->facts->host;

	fact_missed(&host->log_next);
	TEXT_COPY(host->log_trouble, trouble->why.text);
}

struct reader kmsg_reader(void)
{
	return (struct reader){ .name = "kmsg", .read = read_in_child, .missed = log_missed };
}

struct fact read_log_end(const struct sysroot *root, json_t *tail)
{
	struct scan scan = { .tail = tail };
	struct error ignored;
	const int fd = sysroot_open_file(root, "dev/kmsg");

	if (fd < 0)
		return fact_absent();

	const int rc = scan_log(fd, &scan, deadline_in(OWN_SCAN_MS), &ignored);

	close(fd);
	return rc < 0 ? fact_absent() : fact_of(scan.next);
}
