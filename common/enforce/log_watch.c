#include "enforce/log_watch.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/log.h"
#include "base/text.h"
#include "parse/kmsg.h"

/* A fault comes as a few records, which one run should see together. */
#define GATHER_MS 50
/* A snapshot's log is a file, which has an end and is always ready. */
#define FILE_POLL_MS 100

struct watch {
	const struct kernel_rules *rules;
	struct note cause;   /* of the run that is owed; empty if none is */
	struct deadline due; /* of that run */
	int64_t rationed_ms; /* when all runs so far would have started, had each waited its turn */
};

static void owe_run(struct watch *watch, const char *cause)
{
	const struct deadline turn = { watch->rationed_ms -
				       (WATCH_BURST - 1) * (int64_t)WATCH_INTERVAL_MS };

	if (watch->cause.text[0])
		return;
	TEXT_COPY(watch->cause.text, cause);
	watch->due = deadline_left(turn) > GATHER_MS ? turn : deadline_in(GATHER_MS);
}

/* A warning that blames the hardware comes with a counter that fails, as Xid 94 does. */
static bool can_fail(const struct log_event *event)
{
	return !event->counter[0] &&
	       (event->verdict.status == STATUS_FAIL || event->blame == BLAME_HARDWARE);
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct watch *watch = context;
	struct kmsg_record record;

	if (watch->cause.text[0] || !kmsg_parse_record(line, &record))
		return 0;

	struct facts facts = { 0 };

	kmsg_judge_record(&record, watch->rules, &facts);
	LIST_EACH (event, &facts.events)
		if (can_fail(event))
			owe_run(watch, event->verdict.message);
	facts_free(&facts);
	return 0;
}

static int await_record(int fd, struct watch *watch, struct lines *lines, struct error *err)
{
	char buffer[KMSG_RECORD_SIZE];
	const int wait_ms = watch->cause.text[0] ? deadline_left(watch->due) : -1;
	const ssize_t got = read(fd, buffer, sizeof(buffer));

	if (got > 0)
		return lines_feed(lines, buffer, (size_t)got, err);
	if (got == 0)
		poll(NULL, 0, wait_ms < 0 || wait_ms > FILE_POLL_MS ? FILE_POLL_MS : wait_ms);
	else if (errno == EAGAIN)
		poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, wait_ms);
	else if (errno == EPIPE)
		owe_run(watch, "records were overwritten unread");
	else if (errno != EINTR)
		return error_from_errno(err, "cannot read /dev/kmsg");
	return 0;
}

int log_watch(const struct setup *setup, void (*run)(void *context, const char *cause),
	      void *context, struct error *err)
{
	struct watch watch = { .rules = &setup->rules, .rationed_ms = deadline_in(0).at_ms };
	struct lines lines = { .handle = take_line, .context = &watch };
	const int fd = sysroot_open_file(&setup->root, "dev/kmsg");

	if (fd < 0)
		return error_from_errno(err, "cannot open /dev/kmsg, which needs root");
	/* What is there already is the regular health run's. */
	lseek(fd, 0, SEEK_END);
	log_notice("watching the kernel's log");
	while (await_record(fd, &watch, &lines, err) == 0) {
		if (!watch.cause.text[0] || deadline_left(watch.due))
			continue;

		const int64_t now_ms = deadline_in(0).at_ms;

		watch.rationed_ms = (watch.rationed_ms > now_ms ? watch.rationed_ms : now_ms) +
				    WATCH_INTERVAL_MS;
		/* The run reads all that has come by now. */
		lseek(fd, 0, SEEK_END);
		lines_free(&lines);
		lines = (struct lines){ .handle = take_line, .context = &watch };
		run(context, watch.cause.text);
		watch.cause.text[0] = '\0';
	}
	lines_free(&lines);
	close(fd);
	return -1;
}
