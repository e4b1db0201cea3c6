#include "cluster/records.h"

#include <string.h>

#include "base/duration.h"
#include "base/text.h"
#include "cluster/call.h"

/* A period is asked for in slices, so that no answer outgrows slurmdbd's memory, a site's
 * MaxQueryTimeRange or the cap on a tool's output. */
#define EVENT_SLICE_S (7 * DAY_S)
#define JOB_SLICE_S DAY_S
#define QUERY_MS 120000

struct query {
	const char *entry;
	const char *command;
	const char *from_option;
	const char *until_option;
	int64_t slice_s;
};

static int ask_in_slices(const struct slurm *slurm, const struct query *query, struct period period,
			 struct call call, struct error *err)
{
	int rc = 0;

	call.limit_ms = QUERY_MS;
	for (int64_t from = period.from; rc == 0 && from < period.until; from += query->slice_s) {
		const int64_t until =
			from + query->slice_s < period.until ? from + query->slice_s : period.until;
		struct words argv = { 0 };

		/* The clients run in UTC and take no zone. They leave out the last second. */
		words_split(&argv, query->command, " ");
		words_add(&argv, "%s=%.19s", query->from_option, moment_format(from).text);
		words_add(&argv, "%s=%.19s", query->until_option, moment_format(until + 1).text);
		rc = slurm_call(slurm, query->entry, words_vector(&argv), call, err);
		words_free(&argv);
	}
	return rc;
}

struct listing {
	struct event_text text;
	struct error trouble;
};

static void take_event(void *context, char *line)
{
	struct listing *listing = context;

	event_text_line(&listing->text, line, strlen(line), &listing->trouble);
}

int slurm_recall_events(const struct slurm *slurm, struct period period, struct node_events *events,
			struct error *err)
{
	static const struct query query = {
		"sacctmgr_events",
		"sacctmgr --parsable2 show event event=node format=" NODE_EVENT_COLUMNS, "start",
		"end", EVENT_SLICE_S
	};
	struct listing listing = { .text.utc = true };
	int rc = ask_in_slices(slurm, &query, period, (struct call){ take_event, &listing }, err);

	if (rc == 0 && listing.trouble.text[0])
		rc = error_set(err, "%s", listing.trouble.text);
	if (rc == 0)
		rc = node_events_parse(events, &listing.text, "sacctmgr's output", err);
	words_free(&listing.text.lines);
	return rc;
}

struct job_visitor {
	void (*visit)(void *context, const struct commented_job *job);
	void *context;
};

static void take_job(void *context, char *line)
{
	const struct job_visitor *visitor = context;
	const char *id = strsep(&line, "|");
	struct commented_job job = { .user = strsep(&line, "|") };

	job.comment = line;
	if (line && line[0] && text_to_integer(id, &job.id))
		visitor->visit(visitor->context, &job);
}

/* Not only the faulty nodes' jobs: the remark on a move is in the record of the next try, which ran
 * elsewhere. */
int slurm_recall_comments(const struct slurm *slurm, struct period period,
			  void (*visit)(void *context, const struct commented_job *job),
			  void *context, struct error *err)
{
	static const struct query query = {
		"sacct_comments",
		"sacct --local --allusers --allocations --duplicates "
		"--noheader --parsable2 --format=JobIDRaw,User,AdminComment",
		"--starttime", "--endtime", JOB_SLICE_S
	};
	struct job_visitor visitor = { visit, context };

	return ask_in_slices(slurm, &query, period, (struct call){ take_job, &visitor }, err);
}
