#include "probe/automatic.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#include "base/log.h"
#include "base/text.h"
#include "enforce/probe_plan.h"
#include "probe/prolog.h"
#include "probe/queue.h"
#include "probe/run.h"
#include "probe/site.h"
#include "probe/supervise.h"
#include "state/store.h"

#define SLURM_MS 15000

enum ending {
	ENDING_NOT_YET, /* the next health run may try again */
	ENDING_PUT_OFF, /* no try for the day, but there is none again soon */
	ENDING_TRIED,   /* whether or not it could run, or judge */
};

/* In the order in which they run. */
enum { GPU_TEST, SWEEP, SITE, TESTS };

struct tests {
	struct setup *setup;
	enum test_occasion occasion;
	json_t *settings; /* the controller's */
	struct reservation reservation;
	struct probe_run runs[TESTS];
	const struct probe_result *first; /* of those that were completed */
	struct probe_result *last;
	bool failed;
	struct error trouble; /* why there is no verdict */

	enum ending ending;
	struct test_queue queue;
	int64_t turn_s;
	bool begun;
	int64_t tried_before;
};

static bool update(struct tests *tests, void (*change)(struct state *state, void *tests))
{
	struct state state;
	struct error err;
	const int rc = store_update(tests->setup->config.state_dir, &state, change, tests, &err);

	if (rc < 0)
		log_error("cannot save the node's state: %s", err.text);
	state_free(&state);
	return rc == 0;
}

static void await_turn(struct state *state, void *context)
{
	struct tests *tests = context;

	tests->turn_s = policy_test_turn_s(&state->schedule, &tests->setup->config, &tests->queue,
					   time(NULL));
	state->schedule.has_turn = true;
	if (tests->turn_s)
		state->schedule.not_before = time(NULL) + tests->turn_s;
}

/* Another health run may have started the same tests. They are stamped before the load, so that
 * one which crashes the node is not repeated at once. */
static void begin(struct state *state, void *context)
{
	struct tests *tests = context;
	const struct config *config = &tests->setup->config;
	const struct host *host = &tests->runs[GPU_TEST].look.survey.facts.host;
	struct test_schedule *schedule = &state->schedule;

	tests->begun =
		policy_test_occasion(state, &tests->reservation.node, config, host, time(NULL));
	if (!tests->begun)
		return;
	tests->tried_before = schedule->tried_at;
	schedule->tried_at = time(NULL);
	schedule->not_before = time(NULL) + policy_test_retry_s(config);
	TEXT_COPY(schedule->ground, basis_names[tests->reservation.basis]);
}

/* A test that cannot run, or that crashes, keeps no node out of service. */
static void end(struct state *state, void *context)
{
	const struct tests *tests = context;
	struct test_schedule *schedule = &state->schedule;

	TEXT_COPY(schedule->trouble, tests->trouble.text);
	if (tests->ending == ENDING_PUT_OFF) {
		schedule->not_before = time(NULL) + policy_test_retry_s(&tests->setup->config);
		if (tests->begun)
			schedule->tried_at = tests->tried_before;
		return;
	}
	schedule->tried_at = time(NULL);
	schedule->not_before = 0;
	schedule->has_turn = schedule->gpu_test_owed = false;
	schedule->sweep_owed &= tests->failed;
}

/* A node that waits for nothing else returns untested. Returns false. */
static bool give_up(struct tests *tests)
{
	tests->ending = tests->occasion == TEST_BEFORE_RETURN && !told_to_stop() ? ENDING_TRIED
										 : ENDING_PUT_OFF;
	return false;
}

/* For a node in service. Returns whether the tests may go on. */
static bool choose_ground(struct tests *tests, enum reservation_kind *kind)
{
	const struct setup *setup = tests->setup;
	const struct slurm slurm = { &setup->catalog, &setup->config, deadline_in(SLURM_MS) };
	struct error err;

	if (slurm_read_settings(&slurm, tests->settings, &tests->trouble) < 0)
		return give_up(tests);
	if (prolog_require_eviction(setup, tests->settings, &err) == 0) {
		*kind = RESERVE_PROLOG;
		tests->queue = queue_find_place(&setup->config, tests->settings);
		return tests->occasion != TEST_ROUTINE ||
		       (update(tests, await_turn) && !tests->turn_s);
	}
	*kind = RESERVE_HOLD;
	if (fact_measured(setup->config.probe.interval_s))
		return true;
	error_set(&tests->trouble, "probe.interval is not set, and %s", err.text);
	return give_up(tests);
}

static bool reserve(struct tests *tests, const char *name)
{
	const bool in_service = tests->occasion == TEST_ROUTINE || tests->occasion == TEST_OWED;
	enum reservation_kind kind = RESERVE_DRAINED;

	if (in_service && !choose_ground(tests, &kind))
		return false;
	/* A hold that finds no room under probe.at_once asks again with the next health run. */
	if (reservation_enter(&tests->reservation, tests->setup, name, kind, &tests->trouble) < 0)
		return kind == RESERVE_HOLD || tests->trouble.code == EBUSY ? false
									    : give_up(tests);
	if (kind != RESERVE_PROLOG || !prolog_node_has_step(&tests->setup->config, tests->settings))
		return true;
	error_set(&tests->trouble, "a job's step is still on the node");
	return give_up(tests);
}

static void keep_result(struct tests *tests, struct probe_run *run)
{
	const enum status status = findings_status(&run->findings);

	if (tests->first)
		tests->last->next = &run->result;
	else
		tests->first = &run->result;
	tests->last = &run->result;
	tests->failed |= status == STATUS_FAIL;
	log_notice("probe %s: %s", run->probe->name, status_names[status]);
	LIST_EACH (finding, &run->findings) {
		if (finding->status != STATUS_OK)
			log_notice("probe %s: %s: %s", run->probe->name,
				   status_names[finding->status], reason_describe(finding).text);
		if (finding->status == STATUS_UNKNOWN && !tests->trouble.text[0])
			error_set(&tests->trouble, "%s", reason_describe(finding).text);
	}
}

/* Returns whether the next may follow. A failure is acted on at once, as a job may be coming. */
static bool run_one(struct tests *tests, struct probe_run *run)
{
	run->reservation = tests->reservation;
	if (probe_run_get_ready(run, &tests->trouble) < 0)
		return told_to_stop() && give_up(tests);
	if (probe_run_load(run)) {
		keep_result(tests, run);
		return !tests->failed;
	}
	tests->trouble = run->stop;
	return give_up(tests);
}

static void run_all(struct tests *tests)
{
	struct probe_run *gpu_test = &tests->runs[GPU_TEST];
	struct probe_plan plan;

	enforce_inspect(tests->setup, (struct survey_request){ .devices_only = true },
			&gpu_test->look);
	probe_plan_make(&plan, tests->setup, &gpu_test->look.survey.facts);
	if (!plan.gpu_test && !plan.sweep && !plan.site) {
		tests->trouble = plan.no_gpu_test;
		give_up(tests);
		return;
	}

	const bool planned[TESTS] = { plan.gpu_test, plan.sweep, plan.site };
	const size_t named = plan.sweep ? SWEEP : plan.gpu_test ? GPU_TEST : SITE;

	if (!reserve(tests, tests->runs[named].probe->name) || !update(tests, begin) ||
	    !tests->begun)
		return;
	tests->ending = ENDING_TRIED;
	for (size_t i = 0; i < TESTS; i++)
		if (planned[i] && !run_one(tests, &tests->runs[i]))
			return;
}

static void leave(struct tests *tests)
{
	struct error err;

	if (reservation_leave(&tests->reservation, &err) < 0)
		log_error("the hold stays until the next health run: %s", err.text);
}

/* The health run also sees what the load has brought out, and returns a node that waited for it.
 * That needs the lock to be free. But a hold must last until a failure has replaced it. */
static void finish(struct tests *tests)
{
	struct outcome after = { .action = "none" };
	const bool frees_node =
		tests->occasion == TEST_BEFORE_RETURN && tests->ending == ENDING_TRIED;
	struct error err;

	if (tests->ending != ENDING_NOT_YET)
		update(tests, end);
	if (tests->reservation.basis != BASIS_HELD && !tests->failed)
		leave(tests);
	if ((tests->first || frees_node) &&
	    enforce_run(tests->setup, &(struct run){ .probe = tests->first }, &after, &err) < 0)
		log_error("%s", err.text);
	leave(tests);
	outcome_free(&after);
}

static int work(void *context)
{
	struct tests *tests = context;

	tests->settings = must_allocate(json_object());
	for (size_t i = 0; i < ARRAY_SIZE(tests->runs); i++)
		probe_run_open(&tests->runs[i]);
	run_all(tests);
	if (tests->begun && tests->trouble.text[0] && !tests->first)
		log_notice("the node was not tested: %s", tests->trouble.text);
	finish(tests);
	for (size_t i = 0; i < ARRAY_SIZE(tests->runs); i++)
		probe_run_close(&tests->runs[i]);
	json_decref(tests->settings);
	return EXIT_HEALTHY;
}

static void clean_up(void *context)
{
	struct tests *tests = context;

	tests->ending = ENDING_TRIED;
	error_set(&tests->trouble, "it was ended by a signal");
	update(tests, end);
	reservation_clean_up(tests->setup);
}

void probe_test_in_background(struct setup *setup, enum test_occasion occasion)
{
	struct tests tests = {
		setup, occasion, .reservation = { .setup = setup, .lock_fd = -1 },
		.runs = { { setup, &cuda_probe }, { setup, &sweep_probe }, { setup, &site_probe } }
	};

	if (detach())
		supervise(work, clean_up, &tests);
}
