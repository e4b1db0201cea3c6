/* The safety rules over random sequences of faults, repairs, reboots, lost state, admins and
 * controller outages, users' Xids and bad configs. SEED=N runs one sequence and prints its steps;
 * SEEDS=N runs that many. */
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "state/store.h"
#include "unit.h"
#include "world.h"

#define USUAL_SEEDS 300
#define STEPS 150

#define REQUIRE(condition, rule)                                          \
	do {                                                              \
		if (!(condition))                                         \
			fail_msg("SEED=%lld: %s", (long long)seed, rule); \
	} while (0)

static char folder[] = "/tmp/gpu-nhc.XXXXXX";
static char config_file[PATH_MAX];
static struct setup *setup;
static int64_t seed;
static bool verbose;

/* What the rules need to know of the past. */
static struct {
	bool diskless;
	bool in_health_run;
	bool fault_was_open;   /* before this run */
	int64_t unread_record; /* the first that no run with a state has seen */
	int clean_runs;        /* in a row, this one included, by the hardware's own account */
	bool admin_unseen;     /* Slurm wrote over an admin's reason before any run could read it */
	bool slurm_unseen;     /* likewise with the resume before Slurm's own drain */
	int reboots_asked;     /* in this drain, since the state was last lost */
	bool reboots;          /* drain.reboot */
	bool has_driver;       /* so that its GPUs can be tested */
	bool owes_test;        /* a fault has stood since the last one, and the state knows it */
	bool test_is_excused;  /* before this run, Slurm showed it reserved or busy */
	enum test_occasion test_due;
	const struct probe_result *tested; /* for this run to record */
	bool config_is_bad;
	bool config_was_kept; /* by a run since the state was last lost */
	/* Since the state was last lost, and in this boot. */
	int blind_runs[GPUS]; /* health runs in a row that could not read it */
	int onsets[GPUS];     /* of its degraded state, as health runs saw them close together */
	int quiet_runs[GPUS];
	bool lost_since_drain;
	int64_t drain_boot; /* in which we drained it for the Xid in its reason */
} past;

static struct {
	int drains, undrains, withdrawals, reboots, holds, refusals, spared, reclaimed;
	int uncounted, blind, flickers, remedies_awaited, reboots_withheld, bad_configs;
	int daily_tests, tests_before_return;
} seen;

static bool answers(const struct model_gpu *gpu)
{
	return !gpu->unreadable && !gpu->unsupported;
}

static bool has_unread_xid(const struct model_gpu *gpu)
{
	return gpu->xid_record > past.unread_record && gpu->xid_record > world.first_record;
}

/* Before a state's first run, it may have been dealt with. */
static bool has_fresh_xid(const struct model_gpu *gpu)
{
	return has_unread_xid(gpu) &&
	       (past.config_was_kept || world.uptime_s - gpu->xid_time_s <= 3600);
}

static bool shows_fault(const struct model_gpu *gpu)
{
	return (answers(gpu) && (gpu->broken || gpu->degraded)) || has_unread_xid(gpu) ||
	       past.blind_runs[gpu - world.gpus] >= 3;
}

static bool any_shows_fault(void)
{
	for (int i = 0; i < GPUS; i++)
		if (shows_fault(&world.gpus[i]))
			return true;
	return false;
}

static bool any_unreadable(void)
{
	for (int i = 0; i < GPUS; i++)
		if (world.gpus[i].unreadable)
			return true;
	return false;
}

struct open_faults {
	size_t all;
	size_t broken_and_standing;
	bool standing[GPUS];
	bool was_read[GPUS];
};

static struct open_faults count_open_faults(void)
{
	struct open_faults open = { 0 };
	struct state state;
	struct error ignored;

	store_read(setup->config.state_dir, &state, &ignored);
	open.all = state.faults.count;
	LIST_EACH (fault, &state.faults)
		open.broken_and_standing +=
			!fault->dormant && fault->finding.severity == SEVERITY_BROKEN;
	LIST_EACH (fault, &state.faults)
		open.standing[fault->finding.device.pci.bus % 16] |= !fault->dormant;
	LIST_EACH (known, &state.inventory)
		open.was_read[known->device.pci.bus % 16] |= known->was_read;
	state_free(&state);
	return open;
}

static void check_undrain(void)
{
	const struct open_faults open = count_open_faults();

	REQUIRE(!world.reboot_pending, "a node with a pending reboot was undrained");
	if (open.all) {
		REQUIRE((world.other_degraded >= DRAIN_LIMIT || world.count_fails ||
			 world.controller == CONTROLLER_FLAKY) &&
				strstr(world.reason, "[degraded]") && !open.broken_and_standing,
			"a node with an open fault was undrained, and not to withdraw past the "
			"limit");
		seen.withdrawals++;
		seen.uncounted += world.count_fails;
		return;
	}
	REQUIRE(past.in_health_run, "a hook returned the node");
	REQUIRE(!strstr(world.reason, "[held"), "a node that is held was returned");
	REQUIRE(!any_unreadable(), "unknown returned the node");
	REQUIRE(past.clean_runs >= 2, "the node returned without two clean runs in a row");
	REQUIRE(!past.lost_since_drain || !strstr(world.reason, "Xid") ||
			(past.drain_boot != world.boot && !strstr(world.reason, "; repair")),
		"with its state lost, the node returned without its remedy");
	REQUIRE(!past.has_driver || !past.owes_test || past.test_is_excused,
		"after a GPU's fault the node returned untested");
	seen.undrains++;
	seen.reclaimed += text_after(world.reason, "gres/") != NULL;
}

static void check_change(enum change change)
{
	if (verbose)
		printf("#   change %d\n", change);
	REQUIRE(!world.admins || past.admin_unseen, "an admin's reason was changed");
	REQUIRE(!world.slurms || past.slurm_unseen, "a drain that Slurm began was changed");
	REQUIRE(!world.down && !world.rebooting && !world.invalid,
		"a node that is down, rebooting or not properly registered was touched");
	world.admins = world.slurms = false;
	if (change == CHANGE_UNDRAIN)
		check_undrain();
	if (change == CHANGE_DRAIN && !world.drained) {
		REQUIRE(any_shows_fault() || past.fault_was_open,
			"a node without a fault was drained");
		past.reboots_asked = 0;
		seen.drains++;
	}
	if (change != CHANGE_UNDRAIN) {
		past.lost_since_drain = false;
		past.drain_boot = world.boot;
	}
	if (change == CHANGE_REBOOT) {
		REQUIRE(world.drained && !strstr(world.reason, "[held"),
			"a node that is held or in service was rebooted");
		REQUIRE(!past.reboots_asked++, "one drain got two reboots");
		REQUIRE(world.other_rebooting < REBOOT_LIMIT,
			"a reboot was asked for past its limit");
		seen.reboots++;
	}
}

static void count_health_run(void)
{
	for (int i = 0; i < GPUS; i++) {
		const struct model_gpu *gpu = &world.gpus[i];
		const bool shows = answers(gpu) && gpu->degraded;

		past.blind_runs[i] = gpu->unreadable ? past.blind_runs[i] + 1 : 0;
		past.onsets[i] += shows && (past.quiet_runs[i] || !past.onsets[i]);
		past.quiet_runs[i] = shows ? 0 : past.quiet_runs[i] + 1;
		if (past.quiet_runs[i] >= 6)
			past.onsets[i] = 0;
	}
	past.clean_runs = any_shows_fault() || any_unreadable() ? 0 : past.clean_runs + 1;
}

static void forget_health_runs(void)
{
	memset(past.blind_runs, 0, sizeof(past.blind_runs));
	memset(past.onsets, 0, sizeof(past.onsets));
}

static void check_lasting_faults(void)
{
	const struct open_faults open = count_open_faults();

	for (int i = 0; i < GPUS; i++) {
		const bool blind = past.blind_runs[i] >= 3 && open.was_read[i];
		const bool flickers = past.onsets[i] >= 3 && !past.quiet_runs[i];

		REQUIRE(!blind || open.standing[i], "a GPU stayed unreadable, and was no fault");
		REQUIRE(!flickers || open.standing[i], "a fault that comes and goes did not stand");
		seen.blind += blind;
		seen.flickers += flickers;
	}
}

/* NULL for a config that is emptied. */
static void write_config(const char *more)
{
	FILE *file = must_allocate(fopen(config_file, "w"));

	if (more)
		fprintf(file,
			"sysroot = %s\nstate_dir = %s/state\nslurm_conf = %s\ndrain.limit = %d\n"
			"drain.reboot_limit = %d\ndrain.reboot = %s\n%s",
			folder, folder, config_file, DRAIN_LIMIT, REBOOT_LIMIT,
			past.reboots ? "yes" : "no", more);
	if (more && past.has_driver)
		fprintf(file, "\n[all]\ngpu.cuda_library = %s\n", config_file);
	fclose(file);
}

static void load_config(void)
{
	struct error err;
	struct setup *loaded = setup_create_unattended(
		&(struct config_overrides){ .file = config_file, .node = "n1" }, &err);

	REQUIRE(loaded && strstr(loaded->config.state_dir, folder),
		"a bad config switched the checks off");
	setup_destroy(setup);
	setup = must_allocate(loaded);
}

static void edit_config(void)
{
	static const char *const slips[] = { "drain.limt = 1", "[nodes n2]\nmode = of", NULL };

	past.config_is_bad = past.config_was_kept && !past.config_is_bad;
	write_config(past.config_is_bad ? slips[world_roll(ARRAY_SIZE(slips))] : "");
	load_config();
	seen.bad_configs += past.config_is_bad;
}

static bool has_dormant_broken_fault(const struct state *state)
{
	LIST_EACH (fault, &state->faults)
		if (fault->dormant && fault->finding.severity == SEVERITY_BROKEN)
			return true;
	return false;
}

static bool run(const struct job *job)
{
	const bool health = !job;
	const bool was_held = world.drained && strstr(world.reason, "[held");
	const bool was_drained = world.drained;
	struct outcome outcome;
	struct error err;

	past.in_health_run = health;
	past.fault_was_open = count_open_faults().all;
	if (health)
		count_health_run();
	world.table_loads = 0;
	past.test_is_excused = world.maintenance || world.shown_mixed;

	const bool nothing_to_do = !past.fault_was_open && !any_shows_fault() && !world.drained &&
				   !world.down && !world.reason[0] && !world.admin_cuts_in;

	assert_int_equal(enforce_run(setup, &(struct run){ .job = job, .probe = past.tested },
				     &outcome, &err),
			 0);
	past.test_due = outcome.test_due;
	past.owes_test |= faults_any_standing(&outcome.state.faults);
	REQUIRE(!nothing_to_do || !world.table_loads, "a healthy run fetched every node");
	REQUIRE(!health || !outcome.node.known || world.controller != CONTROLLER_UP ||
			faults_any_standing(&outcome.state.faults) ==
				(strstr(world.extra, "standing") != NULL) ||
			strstr(world.extra, "state_lost"),
		"the record in Slurm does not match the faults");
	REQUIRE(past.fault_was_open || any_shows_fault() || !count_open_faults().all,
		"unknown opened a fault");
	REQUIRE(was_drained || !world.drained || world.admins || !world.count_fails ||
			world.controller != CONTROLLER_UP || !strstr(world.reason, "[degraded]") ||
			has_dormant_broken_fault(&outcome.state),
		"a node that could not count stayed drained");
	if (health)
		check_lasting_faults();
	seen.remedies_awaited += past.lost_since_drain && past.clean_runs > 2 && world.drained &&
				 strstr(world.reason, "Xid");
	seen.reboots_withheld += strstr(outcome.detail, "waits for its reboot") != NULL;
	past.config_was_kept = true;
	past.unread_record = world.records;
	seen.holds += !was_held && world.drained && strstr(world.reason, "[held");
	seen.spared += world.admins && count_open_faults().all;

	const bool refused = outcome.fail_prolog;

	outcome_free(&outcome);
	return refused;
}

/* What the health program starts: tests that pass, and then a health run. */
static void test_gpus(void)
{
	static const struct findings none;
	static const struct probe_result sweep = { SWEEP_CHECK, &none, .complete = true };
	static const struct probe_result both = { GPU_TEST_CHECK, &none, .complete = true,
						  .next = &sweep };

	REQUIRE(past.has_driver && !count_open_faults().all,
		"a test was started with no driver, or on a GPU with a fault");
	REQUIRE((!world.admins || past.admin_unseen) && !world.down && !world.maintenance &&
			!world.reboot_pending && !world.rebooting,
		"a test was started on a node that is spoken for");
	seen.daily_tests += past.test_due == TEST_ROUTINE;
	seen.tests_before_return += past.test_due == TEST_BEFORE_RETURN;
	/* The real clock stands still, so each of these is taken to give way to a job. */
	if (past.test_due == TEST_ROUTINE)
		return;
	past.owes_test = false;
	past.tested = &both;
	run(NULL);
	past.tested = NULL;
}

static void health_run(void)
{
	const bool can_act = world.controller == CONTROLLER_UP && !world.down && !world.rebooting &&
			     !world.invalid;

	/* Most often when the node may be about to return. */
	world.admin_cuts_in = !world_roll(world.drained && past.clean_runs == 1 ? 2 : 30);
	run(NULL);
	world.admin_cuts_in = false;
	if (past.test_due)
		test_gpus();
	for (int i = 0; i < GPUS; i++)
		REQUIRE(!can_act || world.drained || !world.gpus[i].broken ||
				!answers(&world.gpus[i]),
			"a broken node stayed in service");
}

static void job(void)
{
	const int index = world_roll(GPUS);
	const struct model_gpu *gpu = &world.gpus[index];
	const bool unfit = (gpu->broken && answers(gpu)) || has_fresh_xid(gpu);

	if (world.drained || world.down || world.rebooting)
		return;
	if (!run(&(struct job){ .id = index, .has_gpus = true, .stage = JOB_STARTING })) {
		REQUIRE(!unfit, "a job ran on a broken GPU");
		run(&(struct job){ .id = index, .has_gpus = true, .stage = JOB_ENDED });
		return;
	}
	seen.refusals++;
	if (!world.drained) {
		world.drained = true;
		past.reboots_asked = 0;
		TEXT_COPY(world.reason, "Prolog error");
	}
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void lose_state(void)
{
	if (past.config_is_bad)
		edit_config();
	remove_tree(setup->config.state_dir);
	forget_health_runs();
	past.config_was_kept = past.owes_test = false;
	past.lost_since_drain = true;
	past.unread_record = 0;
	if (!strstr(world.reason, "[reboot asked"))
		past.reboots_asked = 0;
}

static void corrupt_state(void)
{
	char path[PATH_MAX + 16];

	lose_state();
	mkdir(setup->config.state_dir, 0755);
	TEXT_FORMAT(path, "%s/state.json", setup->config.state_dir);

	FILE *file = must_allocate(fopen(path, "w"));

	fputs("{ \"version\": 2, \"faul", file);
	fclose(file);
}

/* Whether the state has a drain of ours, and no word of an admin's in its place. */
static bool state_claims_drain(void)
{
	struct state state;
	struct error ignored;

	store_read(setup->config.state_dir, &state, &ignored);

	const bool claims = state.drain.reason[0] && !state.drain.taken_over;

	state_free(&state);
	return claims;
}

/* slurmd runs the health program before it registers. What that run could not read is lost if Slurm
 * then writes over it. */
static void start_slurmd(void)
{
	const bool runs = world_roll(2);
	const bool reads = runs && world.controller == CONTROLLER_UP;
	const bool was_slurms = text_after(world.reason, "gres/") &&
				(world.drained || world.down) && !world.resume_after_reboot;

	if (runs)
		health_run();

	/* A resume is noticed only on a node that is in service. */
	const bool blind =
		(!reads || world.rebooting || world.resume_after_reboot) && state_claims_drain();

	world.rebooting = false;
	if (world.resume_after_reboot)
		world_return_to_service();
	world.resume_after_reboot = false;
	world_register();
	if (world.invalid && !was_slurms) {
		past.admin_unseen = !reads && blind;
		past.slurm_unseen = blind;
	}
}

static void reboot(void)
{
	world.boot++;
	world.uptime_s = 60;
	world.clock_s += 200;
	world.records = world.first_record = past.unread_record = 0;
	forget_health_runs();
	for (int i = 0; i < GPUS; i++) {
		world.gpus[i].xid_record = world.gpus[i].user_xid_record = 0;
		world.gpus[i].degraded &= world_roll(2);
	}
	if (past.diskless)
		lose_state();
	world.rebooting = world.reboot_pending;
	world.reboot_pending = false;
	if (world.rebooting && world.reason[0] && !strstr(world.reason, " : reboot issued"))
		TEXT_APPEND(world.reason, " : reboot issued");
	start_slurmd();
}

static void reboot_if_pending(void)
{
	if (world.reboot_pending)
		reboot();
}

static void fail_a_gpu(void)
{
	struct model_gpu *gpu = &world.gpus[world_roll(GPUS)];
	const int kind = world_roll(5);

	gpu->broken |= kind == 0;
	gpu->degraded |= kind == 1 || kind == 2;
	if (kind > 2) {
		gpu->xid_record = ++world.records;
		gpu->xid_time_s = world.uptime_s;
		gpu->xid_needs_repair = !world_roll(4);
	}
}

static void user_raises_xids(void)
{
	world.gpus[world_roll(GPUS)].user_xid_record = ++world.records;
}

static void flicker(void)
{
	struct model_gpu *gpu = &world.gpus[world_roll(GPUS)];

	for (int i = 0; i < 5; i++) {
		gpu->degraded = !gpu->degraded;
		health_run();
	}
}

static void let_hours_pass(void)
{
	world.uptime_s += 7200;
	world.clock_s += 7200;
	if (world_roll(2))
		world.first_record = world.records++;
}

static void lose_a_gpu(void)
{
	struct model_gpu *gpu = &world.gpus[world_roll(GPUS)];

	gpu->broken = gpu->missing = true;
	if (!world.reboot_pending)
		start_slurmd();
}

static void blind_a_gpu(void)
{
	struct model_gpu *gpu = &world.gpus[world_roll(GPUS)];

	*(world_roll(2) ? &gpu->unreadable : &gpu->unsupported) = true;
}

static void repair(void)
{
	for (int i = 0; i < GPUS; i++) {
		struct model_gpu *gpu = &world.gpus[i];

		gpu->broken = gpu->degraded = gpu->unreadable = gpu->unsupported = false;
		gpu->missing = false;
	}
	world_register();
}

static void admin_resumes(void)
{
	if (world.invalid)
		return;
	world.reboot_pending = world.resume_after_reboot = false;
	world_return_to_service();
}

static void admin_acts(void)
{
	switch (world_roll(4)) {
	case 0:
		world_admin_drains();
		break;
	case 1:
		world_admin_drains();
		world.down = true;
		world.drained = false;
		world.shown_mixed = world_roll(2);
		break;
	case 2:
		world.maintenance = !world.maintenance;
		break;
	default:
		if (!world.drained)
			world_admin_drains();
		world.reboot_pending = world.resume_after_reboot = true;
	}
}

static void change_the_cluster(void)
{
	world.controller = world_roll(2) ? CONTROLLER_UP : (enum controller)(1 + world_roll(2));
	world.other_degraded = world_roll(DRAIN_LIMIT + 2);
	world.other_rebooting = world_roll(REBOOT_LIMIT + 1);
	world.count_fails = false;
	world.shown_mixed = world_roll(2);
}

#define STEP(weight, name)          \
	{                           \
		weight, name, #name \
	}
static const struct step {
	int weight;
	void (*take)(void);
	const char *name;
} steps[] = {
	STEP(37, health_run),   STEP(11, job),
	STEP(5, fail_a_gpu),    STEP(4, blind_a_gpu),
	STEP(10, repair),       STEP(7, reboot_if_pending),
	STEP(2, reboot),        STEP(1, lose_state),
	STEP(1, corrupt_state), STEP(2, admin_acts),
	STEP(5, admin_resumes), STEP(7, change_the_cluster),
	STEP(2, lose_a_gpu),    STEP(2, user_raises_xids),
	STEP(1, flicker),       STEP(2, let_hours_pass),
	STEP(1, edit_config),
};

static void take_a_step(void)
{
	const struct step *step = steps;

	for (int roll = world_roll(100); roll >= step->weight; step++)
		roll -= step->weight;
	world.uptime_s += 100;
	world.clock_s += 100;
	step->take();
	if (verbose)
		printf("# %s -> drained %d, controller %d: %s\n", step->name, world.drained,
		       world.controller, world.reason);
}

/* However it got here, a mended node that an admin resumes twice over stays in service: the first
 * resume may meet an event that no drain had shown yet. */
static void check_recovery(void)
{
	world.controller = CONTROLLER_UP;
	world.other_degraded = 0;
	world.count_fails = false;
	repair();
	for (int i = 0; i < 2; i++) {
		admin_resumes();
		run(NULL);
	}
	run(NULL);
	REQUIRE(!world.drained && !count_open_faults().all,
		"a mended node did not stay in service");
}

static void run_sequence(void)
{
	world = (struct world){ .random = (uint64_t)seed,
				.uptime_s = 9000,
				.on_change = check_change };
	memset(&past, 0, sizeof(past));
	past.reboots = world_roll(2);
	past.has_driver = seed % 2;
	write_config("");
	load_config();
	lose_state();
	past.diskless = world_roll(2);
	world.overwrites = world_roll(4);
	for (int i = 0; i < STEPS; i++)
		take_a_step();
	check_recovery();
}

static int64_t from_environment(const char *name, int64_t usual)
{
	const char *text = getenv(name);
	int64_t value = 0;

	return text && text_to_integer(text, &value) ? value : usual;
}

TEST(no_sequence_breaks_a_safety_rule)
{
	const int64_t first = from_environment("SEED", 1);

	verbose = getenv("SEED");
	assert_non_null(mkdtemp(folder));
	TEXT_FORMAT(config_file, "%s/gpu-nhc.conf", folder);
	for (seed = first; seed < first + from_environment("SEEDS", verbose ? 1 : USUAL_SEEDS);
	     seed++)
		run_sequence();
	setup_destroy(setup);
	remove_tree(folder);
	printf("# %d drains, %d returns, %d withdrawals, %d reboots, %d holds, %d refusals, "
	       "%d runs with a fault under an admin's drain, %d returns from Slurm's reason\n",
	       seen.drains, seen.undrains, seen.withdrawals, seen.reboots, seen.holds,
	       seen.refusals, seen.spared, seen.reclaimed);
	printf("# %d withdrawals without a count, %d runs with a GPU long unreadable, %d with a "
	       "fault "
	       "that comes and goes, %d that awaited a remedy, %d that awaited a reboot, %d bad "
	       "configs\n",
	       seen.uncounted, seen.blind, seen.flickers, seen.remedies_awaited,
	       seen.reboots_withheld, seen.bad_configs);
	printf("# %d daily tests, %d before a return\n", seen.daily_tests,
	       seen.tests_before_return);
	/* A rule that was never put to the test proves nothing. */
	assert_true(verbose || (seen.drains && seen.undrains && seen.withdrawals && seen.reboots &&
				seen.holds && seen.refusals && seen.spared && seen.reclaimed));
	assert_true(verbose || (seen.uncounted && seen.blind && seen.flickers &&
				seen.remedies_awaited && seen.reboots_withheld &&
				seen.bad_configs && seen.daily_tests && seen.tests_before_return));
}

RUN_TESTS(cmocka_unit_test(no_sequence_breaks_a_safety_rule))
