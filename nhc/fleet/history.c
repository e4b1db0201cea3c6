/* Where fleet history gets its events from, and for which period. */
#include "history.h"

#include <time.h>

#include "base/file.h"
#include "base/gzip_lines.h"
#include "base/log.h"
#include "base/text.h"

#define ACCOUNTING_MS 600000
#define LONGEST_PERIOD_DAYS 3660
/* A file whose last event is older than this was saved at that time, and not just now. */
#define FRESH_FILE_S (7 * DAY_S)

/* What --since says: a length, or else a moment. */
struct since {
	int64_t seconds;
	int64_t moment;
};

static int read_options(struct fleet_history *history, const struct invocation *invocation,
			struct since *since, struct error *err)
{
	const char *text = invocation->since;
	const int64_t now = time(NULL);

	*since = (struct since){ LEMON_WINDOW_S };
	if (text && !duration_parse(text, &since->seconds)) {
		if (!moment_parse(text, false, &since->moment))
			return error_set(err,
					 "--since is '%.40s'; expected a time like 28d or 12h, "
					 "or a date like 2026-03-01",
					 text);
		since->seconds = now - since->moment;
	}
	if (since->seconds <= 0 || since->seconds > LONGEST_PERIOD_DAYS * DAY_S)
		return error_set(err, "--since must lie in the last %d days", LONGEST_PERIOD_DAYS);
	if (invocation->cluster_size &&
	    (!text_to_integer(invocation->cluster_size, &history->cluster_size) ||
	     history->cluster_size < 1 || history->cluster_size > INT32_MAX))
		return error_set(err, "--cluster-size is '%.40s'; expected a number of nodes",
				 invocation->cluster_size);
	history->period = (struct period){ now - since->seconds, now };
	return 0;
}

static int read_file(struct fleet_history *history, const char *path, struct error *err)
{
	const char *name = NULL;
	const int fd = file_open_input(path, &name, err);
	struct event_text text = { .utc = false };
	bool cut_short = false;
	struct note note;

	if (fd < 0)
		return -1;

	int rc = gzip_lines_read(fd, name, event_text_line, &text, &cut_short, err);

	if (rc == 0)
		rc = node_events_parse(&history->events, &text, name, err);
	words_free(&text.lines);
	TEXT_FORMAT(note.text, "%s is truncated, and was read only in part", name);
	if (cut_short)
		notes_add(&history->notes, note.text);
	TEXT_FORMAT(note.text, "%s: left out %zu line%s with too few columns, from line %zu on",
		    name, text.skipped, text.skipped == 1 ? "" : "s", text.first_skipped);
	if (text.skipped)
		notes_add(&history->notes, note.text);
	return rc;
}

/* A file does not say which period it was saved for. */
static void fit_period(struct fleet_history *history, struct since since, bool given)
{
	struct period *period = &history->period;
	struct period span = { INT64_MAX, 0 };
	size_t earlier = 0;
	struct note note;

	if (!history->events.count)
		return;
	LIST_EACH (event, &history->events) {
		const int64_t last = event->end ? event->end : event->start;

		span.from = event->start < span.from ? event->start : span.from;
		span.until = last > span.until ? last : span.until;
	}
	if (span.until > period->until ||
	    (span.until < period->until - FRESH_FILE_S && span.until > since.moment))
		period->until = span.until;
	period->from = since.moment ? since.moment : period->until - since.seconds;
	if (!given && span.from > period->from)
		period->from = span.from;
	LIST_EACH (event, &history->events)
		earlier += event->end && event->end < period->from;
	TEXT_FORMAT(note.text, "%zu of the events ended before the period; --since reaches them",
		    earlier);
	if (earlier && !given)
		notes_add(&history->notes, note.text);
}

static void count_seat(void *names, const struct slurm_seat *seat)
{
	json_object_set_new(names, seat->node, json_true());
}

static void note_trouble(struct fleet_history *history, const char *what, struct error *err)
{
	error_prefix(err, "%s", what);
	notes_add(&history->notes, err->text);
}

static int ask_slurm(struct fleet_history *history, const struct setup *setup, struct error *err)
{
	const struct slurm slurm = { &setup->catalog, &setup->config, deadline_in(ACCOUNTING_MS) };
	struct period faulty = { history->period.until, history->period.until };

	if (slurm_recall_events(&slurm, history->period, &history->events, err) < 0)
		return error_prefix(err, "cannot get the nodes' events, which need slurmdbd and, "
					 "with PrivateData=events, an operator");
	LIST_EACH (event, &history->events)
		if (event->start <= faulty.from)
			faulty.from = event->start - 1;
	if (faulty.from < history->period.from)
		faulty.from = history->period.from;
	if (slurm_recall_comments(&slurm, faulty, history_add_commented_job, history, err) < 0)
		note_trouble(history, "jobs that were hit may be missing", err);
	if (history->cluster_size)
		return 0;

	json_t *names = must_allocate(json_object());

	if (slurm_each_seat(&slurm, count_seat, names, err) < 0)
		note_trouble(history, "cannot count the nodes", err);
	else
		history->cluster_size = (int64_t)json_object_size(names);
	json_decref(names);
	return 0;
}

/* Returns EXIT_HEALTHY if there is something to show. */
static int gather(struct fleet_history *history, const struct fleet *fleet, struct error *err)
{
	const struct invocation *invocation = fleet->invocation;
	char *const *paths = invocation->operands + 1;
	struct since since;

	if (read_options(history, invocation, &since, err) < 0)
		return EXIT_USAGE;
	for (char *const *path = paths; *path; path++)
		if (read_file(history, *path, err) < 0)
			return EXIT_USAGE;
	if (paths[0])
		fit_period(history, since, invocation->since);
	else if (ask_slurm(history, fleet->setup, err) < 0)
		return EXIT_UNKNOWN;
	if (invocation->serials && history_read_parts(history, invocation->serials, err) < 0)
		return EXIT_USAGE;
	outages_from_events(&history->outages, &history->events, history->period);
	history_add_marked_jobs(history);
	history_add_named_parts(history);
	return EXIT_HEALTHY;
}

int fleet_history(struct fleet *fleet)
{
	struct fleet_history history = { .jobs = must_allocate(json_object()),
					 .parts = must_allocate(json_object()) };
	struct error err;
	const int status = gather(&history, fleet, &err);

	if (status != EXIT_HEALTHY) {
		log_error("fleet history: %s", err.text);
	} else if (fleet->invocation->json) {
		output_json(history_to_json(&history, true));
	} else {
		json_t *document = history_to_json(&history, false);

		history_print(document);
		json_decref(document);
	}
	node_events_free(&history.events);
	LIST_FREE(&history.outages);
	LIST_FREE(&history.notes);
	json_decref(history.jobs);
	json_decref(history.parts);
	return status;
}
