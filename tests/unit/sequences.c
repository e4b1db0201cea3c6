/* The safety rules over random sequences of faults, repairs, reboots, lost state, admins and
 * controller outages. SEED=N runs one sequence and prints its steps; SEEDS=N runs that many. */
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
} past;

static struct {
	int drains, undrains, withdrawals, reboots, holds, refusals, spared, reclaimed;
} seen;

static bool answers(const struct model_gpu *gpu)
{
	return !gpu->unreadable && !gpu->unsupported;
}

static bool shows_fault(const struct model_gpu *gpu)
{
	return (answers(gpu) && (gpu->broken || gpu->degraded)) ||
	       gpu->xid_record > past.unread_record;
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
	state_free(&state);
	return open;
}

static void check_undrain(void)
{
	const struct open_faults open = count_open_faults();

	REQUIRE(!world.reboot_pending, "a node with a pending reboot was undrained");
	if (open.all) {
		REQUIRE(world.other_degraded >= DRAIN_LIMIT && strstr(world.reason, "[degraded]") &&
				!open.broken_and_standing,
			"a node with an open fault was undrained, and not to withdraw past the "
			"limit");
		seen.withdrawals++;
		return;
	}
	REQUIRE(past.in_health_run, "a hook returned the node");
	REQUIRE(!strstr(world.reason, "[held"), "a node that is held was returned");
	REQUIRE(!any_unreadable(), "unknown returned the node");
	REQUIRE(past.clean_runs >= 2, "the node returned without two clean runs in a row");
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
	if (change == CHANGE_REBOOT) {
		REQUIRE(world.drained && !strstr(world.reason, "[held"),
			"a node that is held or in service was rebooted");
		REQUIRE(!past.reboots_asked++, "one drain got two reboots");
		seen.reboots++;
	}
}

static bool run(const struct job *job)
{
	const bool health = !job;
	const bool was_held = world.drained && strstr(world.reason, "[held");
	struct outcome outcome;
	struct error err;

	past.in_health_run = health;
	past.fault_was_open = count_open_faults().all;
	if (health)
		past.clean_runs = any_shows_fault() || any_unreadable() ? 0 : past.clean_runs + 1;
	world.table_loads = 0;

	const bool nothing_to_do = !past.fault_was_open && !any_shows_fault() && !world.drained &&
				   !world.down && !world.reason[0] && !world.admin_cuts_in;

	assert_int_equal(enforce_run(setup, &(struct run){ .job = job }, &outcome, &err), 0);
	REQUIRE(!nothing_to_do || !world.table_loads, "a healthy run fetched every node");
	REQUIRE(past.fault_was_open || any_shows_fault() || !count_open_faults().all,
		"unknown opened a fault");
	past.unread_record = world.records;
	seen.holds += !was_held && world.drained && strstr(world.reason, "[held");
	seen.spared += world.admins && count_open_faults().all;

	const bool refused = outcome.fail_prolog;

	outcome_free(&outcome);
	return refused;
}

static void health_run(void)
{
	const bool can_act = world.controller == CONTROLLER_UP && !world.down && !world.rebooting &&
			     !world.invalid;

	/* Most often when the node may be about to return. */
	world.admin_cuts_in = !world_roll(world.drained && past.clean_runs == 1 ? 2 : 30);
	run(NULL);
	world.admin_cuts_in = false;
	for (int i = 0; i < GPUS; i++)
		REQUIRE(!can_act || world.drained || !world.gpus[i].broken ||
				!answers(&world.gpus[i]),
			"a broken node stayed in service");
}

static void job(void)
{
	const int index = world_roll(GPUS);
	const struct model_gpu *gpu = &world.gpus[index];
	const bool unfit = (gpu->broken && answers(gpu)) || gpu->xid_record > past.unread_record;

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
	remove_tree(setup->config.state_dir);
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
	const bool was_slurms = text_after(world.reason, "gres/") && (world.drained || world.down);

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
	world.records = past.unread_record = 0;
	for (int i = 0; i < GPUS; i++) {
		world.gpus[i].xid_record = 0;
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
		gpu->xid_needs_repair = !world_roll(4);
	}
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
	STEP(43, health_run), STEP(11, job),          STEP(5, fail_a_gpu),
	STEP(4, blind_a_gpu), STEP(10, repair),       STEP(7, reboot_if_pending),
	STEP(2, reboot),      STEP(1, lose_state),    STEP(1, corrupt_state),
	STEP(2, admin_acts),  STEP(5, admin_resumes), STEP(7, change_the_cluster),
	STEP(2, lose_a_gpu),
};

static void take_a_step(void)
{
	const struct step *step = steps;

	for (int roll = world_roll(100); roll >= step->weight; step++)
		roll -= step->weight;
	world.uptime_s += 100;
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
	lose_state();
	past.diskless = world_roll(2);
	world.overwrites = world_roll(4);
	setup->config.reboot = world_roll(2);
	for (int i = 0; i < STEPS; i++)
		take_a_step();
	check_recovery();
}

static void create_setup(void)
{
	char path[PATH_MAX];
	struct error err = { 0 };

	assert_non_null(mkdtemp(folder));
	TEXT_FORMAT(path, "%s/gpu-nhc.conf", folder);

	FILE *file = must_allocate(fopen(path, "w"));

	fprintf(file, "sysroot = %s\nstate_dir = %s/state\nslurm_conf = %s\ndrain.limit = %d\n",
		folder, folder, path, DRAIN_LIMIT);
	fclose(file);
	setup = setup_create(&(struct config_overrides){ .file = path, .node = "n1" }, &err);
	assert_non_null(setup);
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
	create_setup();
	for (seed = first; seed < first + from_environment("SEEDS", verbose ? 1 : USUAL_SEEDS);
	     seed++)
		run_sequence();
	setup_destroy(setup);
	remove_tree(folder);
	printf("# %d drains, %d returns, %d withdrawals, %d reboots, %d holds, %d refusals, "
	       "%d runs with a fault under an admin's drain, %d returns from Slurm's reason\n",
	       seen.drains, seen.undrains, seen.withdrawals, seen.reboots, seen.holds,
	       seen.refusals, seen.spared, seen.reclaimed);
	/* A rule that was never put to the test proves nothing. */
	assert_true(verbose || (seen.drains && seen.undrains && seen.withdrawals && seen.reboots &&
				seen.holds && seen.refusals && seen.spared && seen.reclaimed));
}

RUN_TESTS(cmocka_unit_test(no_sequence_breaks_a_safety_rule))
