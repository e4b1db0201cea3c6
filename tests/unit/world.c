#include "world.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

#include "base/text.h"
#include "catalog/command.h"
#include "unit.h"

struct world world;

/* SplitMix64, so that a seed means the same under every libc. */
int world_roll(int bound)
{
	uint64_t z = world.random += 0x9e3779b97f4a7c15U;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
	z = (z ^ z >> 27) * 0x94d049bb133111ebU;
	return (int)((z ^ z >> 31) % (uint64_t)bound);
}

void world_admin_drains(void)
{
	world.drained = world.admins = true;
	TEXT_FORMAT(world.reason, "ticket %d, after gpu-nhc: said so [degraded]", world_roll(100));
}

void world_register(void)
{
	world.invalid = false;
	for (int i = 0; i < GPUS; i++)
		world.invalid |= world.gpus[i].missing;
	if (!world.invalid || ((world.drained || world.down) && !world.overwrites))
		return;
	world.slurms |= !world.drained && !world.down;
	world.drained |= !world.down;
	TEXT_COPY(world.reason, "gres/gpu count reported lower than configured (2 < 3)");
}

/* Some releases keep the reason. */
void world_return_to_service(void)
{
	world.drained = world.down = world.admins = world.slurms = false;
	if (world.reboot_pending || world_roll(2))
		world.reason[0] = '\0';
}

static struct fact reading(const struct model_gpu *gpu, bool value)
{
	if (gpu->unreadable)
		return fact_unreadable();
	return gpu->unsupported ? fact_absent() : fact_of(value);
}

static struct log_event *add_xid(struct facts *facts, struct pci_address pci, int64_t record,
				 const char *message)
{
	struct log_event *event = LIST_APPEND(&facts->events);

	*event = (struct log_event){ .verdict = { .check = "gpu.xid",
						  .status = STATUS_FAIL,
						  .severity = SEVERITY_BROKEN,
						  .action = ACTION_RESET_GPU,
						  .device = { .kind = DEVICE_GPU, .pci = pci } },
				     .count = 1,
				     .sequence = fact_of(record - 1) };
	TEXT_COPY(event->verdict.message, message);
	return event;
}

static void add_user_xids(struct facts *facts, struct pci_address pci, int64_t record)
{
	const struct job_run run = { .id = record, .uid = 1000 };
	struct log_event *event = add_xid(facts, pci, record, "Xid 109, timed out");

	event->provokable = true;
	event->verdict.during = run;
	event = add_xid(facts, pci, record, "Xid 31, bad memory access");
	event->verdict.status = STATUS_WARN;
	event->blame = BLAME_APPLICATION;
	event->verdict.during = run;
}

static void read_gpu(struct facts *facts, int index)
{
	const struct model_gpu *model = &world.gpus[index];
	struct pci_address pci;
	char address[16];

	TEXT_FORMAT(address, "0000:1%d:00.0", index);
	pci_parse(address, &pci);

	struct gpu *gpu = facts_add_gpu(facts, pci);

	gpu->vendor = fact_of(VENDOR_NVIDIA);
	gpu->index = fact_of(index);
	TEXT_FORMAT(gpu->uuid, "GPU-%d", index);
	gpu->on_bus = fact_of(true);
	gpu->health.access = model->unreadable ? fact_unreadable() : fact_of(ACCESS_OK);
	gpu->health.remap_failed = reading(model, model->broken);
	gpu->health.remap_pending = reading(model, model->degraded);
	if (model->xid_record > world.first_record) {
		struct log_event *event = add_xid(facts, pci, model->xid_record, "Xid 79, lost");

		event->verdict.action = model->xid_needs_repair ? ACTION_REPAIR : ACTION_REBOOT;
		event->time_s = fact_of(model->xid_time_s);
	}
	if (model->user_xid_record > world.first_record)
		add_user_xids(facts, pci, model->user_xid_record);
}

static void say(struct command *command, const char *format, ...) PRINTF_LIKE(2);
static void say(struct command *command, const char *format, ...)
{
	char line[8192];
	struct error ignored;
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	command->on_line(command->context, line, strlen(line), &ignored);
}

static struct note state_with_flags(const char *base)
{
	struct note state;

	TEXT_FORMAT(state.text, "%s%s%s%s%s%s", base, world.drained ? "+DRAIN" : "",
		    world.invalid ? "+INVALID_REG" : "", world.maintenance ? "+MAINTENANCE" : "",
		    world.reboot_pending ? "+REBOOT_REQUESTED" : "",
		    world.rebooting ? "+REBOOT_ISSUED" : "");
	return state;
}

/* The world's clock runs far ahead of the real one, so the reason gets its age there. */
static struct note reason_stamp(void)
{
	const time_t then = time(NULL) - (world.clock_s - world.reason_clock_s);
	struct note stamp;

	strftime(stamp.text, sizeof(stamp.text), "%Y-%m-%dT%H:%M:%S", localtime(&then));
	return stamp;
}

static void show_node_alone(struct command *command)
{
	const char *base = world.down ? "DOWN" : "IDLE";
	struct note state = state_with_flags(world.shown_mixed ? "MIXED" : base);

	for (char *at = state.text; *at; at++)
		*at = (char)tolower(*at);
	say(command, "n1|%s|(null)|root|%s|%s\x1f%s\x1e", state.text, reason_stamp().text,
	    world.reason[0] ? world.reason : "none", world.extra[0] ? world.extra : "(null)");
}

/* The controller brings its counts up to date for whoever asks for every node. */
static void show_node(struct command *command)
{
	world.shown_mixed = false;
	world.table_loads++;
	say(command, "   State=%s ThreadsPerCore=1",
	    state_with_flags(world.down ? "DOWN" : "IDLE").text);
	if (world.reason[0])
		say(command, "   Reason=%s [root@%s]", world.reason, reason_stamp().text);
}

static void show_reasons(struct command *command)
{
	world.shown_mixed = false;
	world.table_loads++;
	for (int i = 0; i < world.other_degraded; i++)
		say(command, "m%d|idle+drain|(null)|root|2026-01-01T00:00:00|gpu-nhc: x [degraded]",
		    i);
	for (int i = 0; i < world.other_rebooting; i++)
		say(command,
		    "r%d|idle+drain|(null)|root|2026-01-01T00:00:00|gpu-nhc: x [reboot asked]", i);
	/* Nodes of another kind take none of our room. */
	for (int i = 0; i < DRAIN_LIMIT; i++)
		say(command, "k%d|idle+drain|gpu:4|root|2026-01-01T00:00:00|gpu-nhc: x [degraded]",
		    i);
	say(command, "n1|%s|(null)|root|2026-01-02T00:00:00|%s",
	    world.drained ? "idle+drain" : "idle", world.reason);
	/* Another node has counted at the same moment. */
	world.other_degraded += !world.drained && world_roll(2);
	world.count_fails |= !world.drained && !world_roll(8);
}

static void show_job(struct command *command)
{
	const char *id = text_after(command->argv[4], "--jobs=");

	say(command, "%s|%s|RUNNING|1000|0|1|n1|cpu=1|(null)", id, id);
}

static void change(enum change change, const char *reason)
{
	world.on_change(change);
	if (change == CHANGE_UNDRAIN) {
		world_return_to_service();
		return;
	}
	world.drained |= change == CHANGE_DRAIN;
	world.reboot_pending |= change == CHANGE_REBOOT;
	world.reason_clock_s = world.clock_s;
	TEXT_COPY(world.reason, text_after(reason, "reason="));
}

static void set_extra(const char *extra)
{
	assert_string_not_equal(extra, world.extra);
	TEXT_COPY(world.extra, extra);
}

static void answer(struct command *command)
{
	const char *entry = command->entry;

	/* Slurm offers no way to close the gap between a read and the change that follows it. */
	if (world.admin_cuts_in &&
	    text_has_word("sinfo_node scontrol_show_node sinfo_reasons", " ", entry) &&
	    !world_roll(3))
		world_admin_drains();
	if (strcmp(entry, "sinfo_node") == 0)
		show_node_alone(command);
	else if (strcmp(entry, "scontrol_show_node") == 0)
		show_node(command);
	else if (strcmp(entry, "sinfo_reasons") == 0)
		show_reasons(command);
	else if (strcmp(entry, "squeue_job") == 0)
		show_job(command);
	else if (strcmp(entry, "scontrol_drain") == 0)
		change(CHANGE_DRAIN, command->argv[4]);
	else if (strcmp(entry, "scontrol_undrain") == 0)
		change(CHANGE_UNDRAIN, NULL);
	else if (strcmp(entry, "scontrol_reboot") == 0)
		change(CHANGE_REBOOT, command->argv[2]);
	else if (strcmp(entry, "scontrol_extra") == 0)
		set_extra(text_after(command->argv[3], "extra="));
}

/* The linker's --wrap sends the product's calls here, and chooses the names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__typeof__(survey_read) __wrap_survey_read;
__typeof__(command_run) __wrap_command_run;
__typeof__(deadline_sleep_until) __wrap_deadline_sleep_until;
int __wrap_fsync(int fd);
void __wrap_log_error(const char *format, ...);
void __wrap_log_notice(const char *format, ...);

void __wrap_survey_read(struct survey *survey, const struct setup *setup UNUSED,
			struct state *earlier, const struct survey_request *request)
{
	struct facts *facts = &survey->facts;

	*survey = (struct survey){ .whole_node = !request->job, .thorough = !request->job };
	TEXT_FORMAT(facts->host.boot_id, "boot-%lld", (long long)world.boot);
	facts->host.uptime_s = fact_of(world.uptime_s);
	facts->host.log_first = fact_of(world.first_record);
	facts->host.log_next = fact_of(world.records);
	state_catch_up(earlier, &facts->host);
	for (int i = 0; i < GPUS; i++) {
		read_gpu(facts, i);
		facts->gpus.items[i].out_of_scope = request->job && request->job->id != i;
		if (request->job && request->job->id == i)
			pci_set_add(&survey->job_devices.gpus, facts->gpus.items[i].pci);
	}
}

int __wrap_command_run(struct command *command, const struct catalog *catalog,
		       struct deadline deadline UNUSED, struct error *err)
{
	const bool fails = world.controller == CONTROLLER_DOWN ||
			   (world.count_fails && strcmp(command->entry, "sinfo_reasons") == 0) ||
			   (world.controller == CONTROLLER_FLAKY && !world_roll(3));

	assert_int_equal(catalog_allow(catalog, command->entry, command->argv, err), 0);
	/* A call that has timed out may land all the same. */
	if (!fails || (world.controller == CONTROLLER_FLAKY && world_roll(2)))
		answer(command);
	return fails ? error_set(err, "no answer") : 0;
}

void __wrap_deadline_sleep_until(struct deadline deadline UNUSED)
{
}
int __wrap_fsync(int fd UNUSED)
{
	return 0;
}
void __wrap_log_error(const char *format UNUSED, ...)
{
}
void __wrap_log_notice(const char *format UNUSED, ...)
{
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
