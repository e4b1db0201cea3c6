#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/log.h"
#include "base/text.h"
#include "command.h"
#include "load/runner.h"
#include "read/readers.h"
#include "state/probe_lock.h"

#define LONGEST_S (30 * DAY_S)
#define SEPARATORS ", "

struct request {
	char checks[GLOBS_SIZE]; /* empty if none are named */
	int64_t seconds;
	struct host host;
	struct fact log_end;
};

static int read_checks(const char *list, struct request *request, struct error *err)
{
	char glob[GLOBS_SIZE];

	for (const char *at = list; *(at += strspn(at, SEPARATORS));
	     at += strcspn(at, SEPARATORS)) {
		TEXT_FORMAT(glob, "%.*s", (int)strcspn(at, SEPARATORS), at);
		for (char *letter = glob; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		if (checks_require_match(glob, err) < 0)
			return -1;
		if (!TEXT_APPEND(request->checks, "%s%s", request->checks[0] ? " " : "", glob))
			return error_set(err, "the list is too long; use patterns like 'ib.*'");
	}
	return request->checks[0] ? 0 : error_set(err, "the list is empty");
}

static int read_request(const struct invocation *invocation, struct request *request,
			struct error *err)
{
	if (!invocation->duration == !invocation->end)
		return error_set(err, "pause needs either --for TIME or --end");
	if (invocation->duration && (!duration_parse(invocation->duration, &request->seconds) ||
				     !request->seconds || request->seconds > LONGEST_S))
		return error_set(err,
				 "--for %.40s: expected a time of up to %s, like 45m, 2h or 1d",
				 invocation->duration, duration_format(LONGEST_S).text);
	if (invocation->checks && read_checks(invocation->checks, request, err) < 0)
		return error_prefix(err, "--checks");
	return 0;
}

/* The same checks again get a new end. NULL if there are too many others. */
static struct pause *find_or_add(struct pauses *pauses, const char *globs, struct fact log_end)
{
	size_t in_force = 0;

	LIST_EACH (pause, pauses) {
		if (!pause->ended && strcmp(pause->checks, globs) == 0)
			return pause;
		in_force += !pause->ended;
	}
	if (in_force >= MOST_PAUSES)
		return NULL;

	struct pause *pause = LIST_APPEND(pauses);

	TEXT_COPY(pause->checks, globs);
	pause->first_record = log_end.value;
	return pause;
}

static const char *describe(const struct pause *pause)
{
	return strcmp(pause->checks, "*") == 0 ? "all checks" : pause->checks;
}

static void begin(struct state *state, void *context)
{
	struct amendment *amendment = context;
	const struct request *request = amendment->input;
	const struct fact uptime = request->host.uptime_s;

	state_catch_up(state, &request->host);

	struct pause *pause =
		find_or_add(&state->pauses, request->checks[0] ? request->checks : "*",
			    fact_or(request->log_end, state->log_cursor));

	if (!pause) {
		error_set(&amendment->refusal, "%d pauses are already active; end one first",
			  MOST_PAUSES);
		return;
	}
	pause->since = time(NULL);
	pause->until = pause->since + request->seconds;
	pause->until_s = fact_measured(uptime) ? fact_of(uptime.value + request->seconds) : uptime;
	events_add(&amendment->events, "pause", "paused until %s: %s",
		   moment_format(pause->until).text, describe(pause));
}

static void end(struct state *state, void *context)
{
	struct amendment *amendment = context;
	const struct request *request = amendment->input;

	state_catch_up(state, &request->host);
	LIST_EACH (pause, &state->pauses) {
		if (pause->ended ||
		    (request->checks[0] && strcmp(pause->checks, request->checks) != 0))
			continue;
		pause->ended = true;
		pause->until_s = request->host.uptime_s;
		pause->after_record = request->log_end;
		events_add(&amendment->events, "unpause", "no longer paused: %s", describe(pause));
	}

	const struct paused_checks left = pauses_in_force(&state->pauses);

	if (!amendment->events.count && left.globs[0])
		error_set(&amendment->refusal,
			  "no pause was started with --checks '%s'; the paused checks are: %s",
			  request->checks, left.globs);
}

int command_pause(struct setup *setup, const struct invocation *invocation)
{
	struct request request = { .checks = "" };
	struct error err;

	if (read_request(invocation, &request, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}
	read_host(&setup->root, &request.host);
	request.log_end = read_log_end(&setup->root, NULL);

	const int status =
		amend_state(&setup->config, invocation->end ? end : begin,
			    &(struct amendment){ .input = &request }, "nothing is paused");

	/* The admin may be about to reset a GPU, or unload its driver. */
	if (status == EXIT_HEALTHY && !invocation->end &&
	    probe_lock_evict_test(setup->config.state_dir, LOAD_GRACE_MS))
		log_notice("stopped the load test that was running");
	return status;
}
