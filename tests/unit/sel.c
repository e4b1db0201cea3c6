/* The event log's reader and its check, against a BMC that does what QEMU's cannot: it wraps,
 * renumbers, stalls and has sensors. It takes the place of read/bmc.c at link time. */
#include <sys/mman.h>

#include "base/text.h"
#include "check/check.h"
#include "read/bmc.h"
#include "read/readers.h"
#include "unit.h"

#define CAPACITY 8
#define SOME_DATE 1750000000
#define AMPLE_MS 20000
#define DEASSERTED 0x80

/* Sensor type, event type and offset. */
#define IERR 0x07, 0x6f, 0x0
#define PRESENCE 0x07, 0x6f, 0x7
#define SLOW_FAN 0x04, 0x01, 0x2
#define AC_LOST 0x08, 0x6f, 0x3
#define AC_BACK 0x08, 0x6f | DEASSERTED, 0x3
#define TOO_FEW_SUPPLIES 0x09, 0x0b, 0x5
/* The bits that their sensors show. */
#define BELOW_CRITICAL (1 << 1)
#define NO_INPUT (1 << 3)
#define INSUFFICIENT (1 << 5)

/* Shared with the reader's child. */
static struct fake {
	uint8_t records[CAPACITY][16];
	int count;
	int last_id;
	uint32_t now;
	uint32_t last_addition;
	uint8_t generator;
	bool wraps;
	struct fact sensors[4];
	int commands;
	int answers_left; /* before it falls silent; negative for no end */
	bool slow;        /* each record uses up the reader's time for records */
	bool has_no_log;
} * fake;

static struct state state;
static struct config config;
static const char *paused;

static void put(uint8_t *bytes, uint32_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)(value >> 8 * i);
}

static uint32_t id_at(const uint8_t *bytes)
{
	return bytes[0] | (uint32_t)bytes[1] << 8;
}

static void answer_info(struct bmc_answer *answer)
{
	answer->code = fake->has_no_log ? BMC_INVALID_COMMAND : BMC_DONE;
	put(answer->data + 1, (uint32_t)fake->count, 2);
	put(answer->data + 3, (uint32_t)(CAPACITY - fake->count) * 16, 2);
	put(answer->data + 5, fake->last_addition, 4);
	answer->length = 14;
}

static void answer_record(uint32_t id, struct bmc_answer *answer)
{
	for (int i = 0; i < fake->count; i++) {
		const bool last = i == fake->count - 1;

		if (id == id_at(fake->records[i]) || (id == 0 && i == 0) ||
		    (id == 0xffff && last)) {
			put(answer->data, last ? 0xffff : id_at(fake->records[i + 1]), 2);
			memcpy(answer->data + 2, fake->records[i], 16);
			answer->code = BMC_DONE;
			answer->length = 18;
		}
	}
}

static void answer_sensor(struct fact sensor, struct bmc_answer *answer)
{
	answer->code = sensor.state == FACT_ABSENT ? BMC_NOT_PRESENT : BMC_DONE;
	answer->data[1] = fact_measured(sensor) ? 0xc0 : 0xe0;
	put(answer->data + 2, (uint32_t)sensor.value, 2);
	answer->length = 4;
}

struct fact bmc_open(struct bmc *bmc, struct deadline deadline, struct error *err UNUSED)
{
	bmc->deadline = fake->slow ? deadline_in(0) : deadline;
	return fact_of(true);
}

int bmc_ask(struct bmc *bmc UNUSED, struct bmc_request request, struct bmc_answer *answer,
	    struct error *err)
{
	*answer = (struct bmc_answer){ .code = BMC_NOT_PRESENT };
	fake->commands++;
	if (!fake->answers_left)
		return error_set(err, "silence");
	fake->answers_left--;
	if (request.netfn == 0x0a && request.command == 0x40)
		answer_info(answer);
	else if (request.netfn == 0x0a && request.command == 0x43)
		answer_record(id_at(request.data + 2), answer);
	else if (request.netfn == 0x04 && request.command == 0x2d)
		answer_sensor(fake->sensors[request.data[0]], answer);
	else
		abort(); /* nothing may change the BMC */
	return 0;
}

static void log_event(uint8_t sensor, uint8_t sensor_type, uint8_t event_type, uint8_t offset)
{
	if (fake->count == CAPACITY && !fake->wraps)
		return;
	if (fake->count == CAPACITY)
		memmove(fake->records[0], fake->records[1], (size_t)--fake->count * 16);

	uint8_t *record = fake->records[fake->count++];

	memcpy(record,
	       (const uint8_t[16]){ [2] = 2,
				    [7] = fake->generator,
				    [10] = sensor_type,
				    sensor,
				    event_type,
				    offset },
	       16);
	put(record, (uint32_t)++fake->last_id, 2);
	put(record + 3, fake->last_addition = ++fake->now, 4);
}

static void clear_log(void)
{
	fake->count = fake->last_id = 0;
}

static void start(void)
{
	if (!fake)
		fake = mmap(NULL, sizeof(*fake), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			    -1, 0);
	assert_ptr_not_equal(fake, MAP_FAILED);
	*fake = (struct fake){ .now = SOME_DATE, .generator = 0x20, .answers_left = -1 };
	state_free(&state);
	state = (struct state){ .boot_id = "first" };
	paused = "";
}

static void reboot(void)
{
	state_catch_up(&state, &(struct host){ .boot_id = "second" });
}

static struct facts read_bmc(void)
{
	const struct deadline end = deadline_in(AMPLE_MS);
	struct facts facts = { 0 };
	struct readers readers = { 0 };
	const struct source source = { .root = &(struct sysroot){ .fd = 0 },
				       .recording = &(struct recording){ 0 },
				       .earlier = &state,
				       .facts = &facts };

	fake->commands = 0;
	*LIST_APPEND(&readers) = sel_reader(&end);
	readers_run(&readers, &source, end);
	return facts;
}

/* As a health run does. Returns "STATUS DEVICE" for each finding but the passes; or "ok" or "". */
static const char *judge(struct facts facts)
{
	static char text[256];
	const struct evidence evidence = {
		.facts = &facts, .earlier = &state, .config = &config, .paused = paused
	};
	const struct sighting run = { .runs_to_open = 1 };
	struct findings findings = { 0 };

	checks_run(&evidence, &findings);
	faults_record(&state.faults, &findings, &run);
	checks_remember_counters(&evidence, &state);
	text[0] = '\0';
	LIST_EACH (finding, &findings) {
		if (finding->status != STATUS_OK)
			TEXT_APPEND(text, "%s%s %s", text[0] ? ", " : "",
				    status_names[finding->status], finding->device.name);
		if (finding->status == STATUS_FAIL)
			assert_true(sel_rules_word_failure(finding->message));
	}
	if (!text[0] && findings.count)
		TEXT_COPY(text, "ok");
	LIST_FREE(&findings);
	facts_free(&facts);
	return text;
}

#define assert_run(expected) assert_string_equal(judge(read_bmc()), expected)

TEST(old_records_are_a_baseline_and_a_new_one_counts_once_past_a_reboot)
{
	start();
	log_event(1, IERR);
	assert_run("ok");
	assert_run("ok");
	assert_int_equal(fake->commands, 1);
	log_event(2, IERR);
	reboot();
	assert_run("fail cpu#0x02");
	assert_int_equal(fake->commands, 3);
	assert_run("ok");
}

TEST(overlapping_runs_count_a_record_once)
{
	start();
	assert_run("ok");
	log_event(1, IERR);

	const struct facts overtaken = read_bmc();

	log_event(2, IERR);
	assert_run("fail cpu#0x01, fail cpu#0x02");
	assert_string_equal(judge(overtaken), "ok");
	assert_run("ok");
}

TEST(a_cleared_log_is_read_anew_though_its_ids_repeat_and_its_clock_is_set_back)
{
	start();
	log_event(1, PRESENCE);
	assert_run("ok");
	clear_log();
	log_event(1, IERR);
	assert_run("fail cpu#0x01");
	clear_log();
	fake->now = SOME_DATE - 3600;
	log_event(2, IERR);
	assert_run("fail cpu#0x02");
	clear_log();
	fake->now = 20;
	log_event(3, IERR);
	assert_run("fail cpu#0x03");
	assert_run("ok");
}

TEST(records_that_are_renumbered_or_outlast_the_latest_do_not_count_again)
{
	start();
	log_event(1, IERR);
	log_event(1, PRESENCE);
	log_event(1, PRESENCE);
	assert_run("ok");
	fake->count--;
	assert_run("ok");
	log_event(2, IERR);
	for (int i = 0; i < fake->count; i++)
		put(fake->records[i], (uint32_t)(100 + i), 2);
	fake->slow = true;
	assert_run("warn bmc");
	assert_run("warn bmc");
	assert_run("fail cpu#0x02");
}

TEST(a_full_log_warns_unless_it_wraps_and_one_that_wraps_past_our_place_is_read)
{
	start();
	for (int i = 0; i < CAPACITY; i++)
		log_event(1, PRESENCE);
	assert_run("warn bmc");
	assert_run("warn bmc");
	fake->wraps = true;
	fake->now--;
	log_event(1, IERR);
	assert_run("fail cpu#0x01");
	log_event(2, IERR);
	for (int i = 1; i < CAPACITY; i++)
		log_event(1, PRESENCE);
	assert_run("fail cpu#0x02");
	assert_run("ok");
}

TEST(a_bmc_that_falls_silent_warns_and_loses_no_record)
{
	start();
	log_event(3, IERR);
	for (int answers = 0; answers <= 1; answers++) {
		fake->answers_left = answers;
		assert_run("warn bmc");
	}
	fake->answers_left = -1;
	assert_run("ok");
	log_event(1, IERR);
	log_event(2, IERR);
	fake->answers_left = 3;
	assert_run("fail cpu#0x01, warn bmc");
	fake->answers_left = -1;
	assert_run("fail cpu#0x02");
	fake->has_no_log = true;
	assert_run("");
}

TEST(what_is_logged_during_a_pause_is_never_judged)
{
	start();
	assert_run("ok");
	paused = "host.*";
	assert_string_equal(judge((struct facts){ 0 }), "");
	log_event(1, IERR);
	paused = "";
	assert_run("ok");
}

TEST(a_fan_fails_while_its_sensor_says_so_and_clears_with_no_deassertion)
{
	start();
	assert_run("ok");
	log_event(1, SLOW_FAN);
	fake->sensors[1] = fact_of(BELOW_CRITICAL);
	assert_run("fail fan#0x01");
	clear_log();
	reboot();
	assert_run("fail fan#0x01");
	fake->answers_left = 1;
	assert_run("unknown bmc");
	fake->answers_left = -1;
	log_event(1, PRESENCE);
	fake->sensors[1] = fact_unreadable();
	assert_run("unknown fan#0x01");
	assert_false(state.faults.items[0].dormant);
	fake->sensors[1] = fact_of(0);
	assert_run("ok");
	assert_true(state.faults.items[0].dormant);
}

TEST(a_fan_that_no_sensor_of_the_bmc_confirms_warns_until_a_reboot)
{
	start();
	assert_run("ok");
	log_event(1, SLOW_FAN);
	fake->generator = 0x2c;
	log_event(2, SLOW_FAN);
	fake->sensors[2] = fact_of(BELOW_CRITICAL);
	assert_run("warn fan#0x01, warn fan#0x02");
	assert_run("warn fan#0x01, warn fan#0x02");
	reboot();
	assert_run("ok");
}

TEST(a_blip_passes_a_lost_supply_warns_and_too_few_fail)
{
	start();
	assert_run("ok");
	log_event(1, AC_LOST);
	log_event(3, TOO_FEW_SUPPLIES);
	log_event(1, AC_BACK);
	fake->sensors[3] = fact_of(0);
	assert_run("ok");
	log_event(2, AC_LOST);
	fake->sensors[2] = fact_of(NO_INPUT);
	assert_run("warn psu#0x02");
	log_event(3, TOO_FEW_SUPPLIES);
	fake->sensors[3] = fact_of(INSUFFICIENT);
	assert_run("warn psu#0x02, fail power#0x03");
}

RUN_TESTS(cmocka_unit_test(old_records_are_a_baseline_and_a_new_one_counts_once_past_a_reboot),
	  cmocka_unit_test(overlapping_runs_count_a_record_once),
	  cmocka_unit_test(
		  a_cleared_log_is_read_anew_though_its_ids_repeat_and_its_clock_is_set_back),
	  cmocka_unit_test(records_that_are_renumbered_or_outlast_the_latest_do_not_count_again),
	  cmocka_unit_test(
		  a_full_log_warns_unless_it_wraps_and_one_that_wraps_past_our_place_is_read),
	  cmocka_unit_test(a_bmc_that_falls_silent_warns_and_loses_no_record),
	  cmocka_unit_test(what_is_logged_during_a_pause_is_never_judged),
	  cmocka_unit_test(a_fan_fails_while_its_sensor_says_so_and_clears_with_no_deassertion),
	  cmocka_unit_test(a_fan_that_no_sensor_of_the_bmc_confirms_warns_until_a_reboot),
	  cmocka_unit_test(a_blip_passes_a_lost_supply_warns_and_too_few_fail))
