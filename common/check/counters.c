/* Error counters, by their rise. Rises are added up over a window that opens with the first of
 * them. A rise is never scaled up to a rate, and is scaled down if it may have taken longer. */
#include <string.h>

#include "base/text.h"
#include "check/judge.h"

/* An unchanged counter's time is renewed only so often, to spare the state a write. */
#define RENEW_AFTER_S 600

/* Between two readings of a GPU. A link that bad has long gone down, so it is an invalid value.
 */
#define INCREDIBLE_RISE 1000000000

/* A counter's reading, set against its history. */
struct step {
	const struct counter_rule *rule;
	struct fact reading;
	struct counter next; /* what to remember */
	int64_t recent;      /* its rise within the window, this reading included */
	bool over_limit;
	bool incredible;
	bool has_history;
	bool logged; /* the reading is a number of kernel messages */
};

struct walk {
	const struct evidence *evidence;
	void (*visit)(const struct walk *walk, const struct step *step);
	struct findings *findings;
	struct state *state;
};

static int64_t uptime_of(const struct evidence *evidence)
{
	return evidence->facts->host.uptime_s.value;
}

static void add_rise(struct step *step, int64_t rise, int64_t took_s, int64_t now_s)
{
	const struct counter_rule *rule = step->rule;
	struct counter *next = &step->next;

	if (!rule->from_zero && took_s > rule->window_s)
		rise = (int64_t)((double)rise * (double)rule->window_s / (double)took_s);
	if (now_s - rule->window_s >= next->window_s)
		next->recent = 0;
	if (!next->recent)
		next->window_s = rise ? now_s : 0;
	if (__builtin_add_overflow(next->recent, rise, &next->recent))
		next->recent = INT64_MAX;
	step->recent = next->recent;
	step->over_limit = rule->fail && rise && next->recent >= rule->fail;
	/* These errors have had their verdict, so that an admin's resume holds. */
	if (step->over_limit)
		next->recent = next->window_s = 0;
}

static struct step start_step(const struct evidence *evidence, const struct device *device,
			      const char *name, struct fact reading)
{
	const struct counter *earlier = state_counter(evidence->earlier, device, name);
	struct step step = { .rule = counter_rules_find(evidence->counter_rules, name),
			     .reading = reading,
			     .has_history = earlier != NULL };

	if (earlier)
		step.next = *earlier;
	step.next.device = *device;
	TEXT_COPY(step.next.name, name);
	return step;
}

static void advance(const struct evidence *evidence, struct step *step)
{
	const struct fact uptime = evidence->facts->host.uptime_s;
	const int64_t value = step->reading.value;
	const int64_t took_s = uptime.value - step->next.read_s;
	/* Links make errors while they train. */
	const bool booting = checks_in_boot_grace(evidence->config, &evidence->facts->host);
	/* A lower value than before has been reset, and starts again. */
	const bool continues = step->has_history && value >= step->next.value;
	int64_t rise = continues && !booting ? value - step->next.value : 0;

	if (step->rule->from_zero)
		rise = continues ? value - step->next.value : value;
	step->incredible = step->next.device.kind == DEVICE_GPU && rise >= INCREDIBLE_RISE;
	add_rise(step, step->incredible ? 0 : rise, took_s, uptime.value);
	if (!step->has_history || value != step->next.value || took_s >= RENEW_AFTER_S)
		step->next.read_s = uptime.value;
	step->next.value = value;
}

/* A site that lets the rougher counter fail wants it judged. */
static bool is_outdone(const struct counter_rule *rule, const struct tallies *tallies)
{
	return rule->unless && !rule->fail && fact_measured(tallies_get(tallies, rule->unless));
}

static void walk_tallies(const struct walk *walk, struct device device,
			 const struct tallies *tallies)
{
	for (size_t i = 0; i < tallies->count; i++) {
		const struct tally *tally = &tallies->items[i];
		struct step step = start_step(walk->evidence, &device, tally->name, tally->value);

		if (!step.rule || tally->value.value < 0 || is_outdone(step.rule, tallies))
			continue;
		if (fact_measured(tally->value))
			advance(walk->evidence, &step);
		walk->visit(walk, &step);
	}
}

/* Without a cursor, the records may be of any age and have had any verdict. */
static void walk_event(const struct walk *walk, const struct log_event *event)
{
	const struct evidence *evidence = walk->evidence;
	const struct device device = checks_event_device(evidence->facts, event);
	struct step step = start_step(evidence, &device, event->counter, fact_of(event->count));

	if (!step.rule || checks_pass_over(evidence, event))
		return;
	step.logged = true;
	step.has_history = fact_measured(evidence->earlier->log_cursor);
	if (step.has_history)
		add_rise(&step, event->count, event->time_s.value - event->first_time_s.value,
			 uptime_of(evidence));
	else
		step.recent = event->count;
	walk->visit(walk, &step);
}

static void walk_counters(const struct walk *walk)
{
	const struct evidence *evidence = walk->evidence;
	const struct facts *facts = evidence->facts;

	LIST_EACH (gpu, &facts->gpus)
		walk_tallies(walk, gpu_device(gpu), &gpu->health.counters);
	LIST_EACH (hop, &facts->hops)
		walk_tallies(walk, facts_device(facts, hop->kind, hop->pci), &hop->counters);
	LIST_EACH (port, &facts->ports)
		if (port_is_watched(evidence->config, port))
			walk_tallies(walk, port_device(port), &port->counters);
	LIST_EACH (interface, &facts->interfaces)
		if (interface_is_watched(evidence->config, interface))
			walk_tallies(walk, interface_device(interface), &interface->counters);
	LIST_EACH (dimm, &facts->dimms) {
		struct device device = host_device(dimm->name);

		TEXT_COPY(device.slot, dimm->label);
		walk_tallies(walk, device, &dimm->counters);
	}
	LIST_EACH (nvme, &facts->disks.controllers)
		walk_tallies(walk, nvme_device(nvme), &nvme->counters);
	LIST_EACH (event, &facts->events)
		if (event->counter[0])
			walk_event(walk, event);
}

/* Like "uncorrectable errors in umc: 3". */
static struct note describe(const struct step *step, int64_t count)
{
	const char *part = strchr(step->next.name, '.');
	const struct device *device = &step->next.device;
	struct note out;

	TEXT_FORMAT(out.text, "%s%s%s: %lld", step->rule->text, part ? " in " : "",
		    part ? part + 1 : "", (long long)count);
	if (device->kind == DEVICE_HOST && device->slot[0])
		TEXT_APPEND(out.text, " on %s", device->slot);
	return out;
}

static void report_over_limit(const struct judge *judge, const struct step *step)
{
	const struct counter_rule *rule = step->rule;
	struct finding *finding = judge_fail(judge, "%s", describe(step, step->recent).text);

	finding->severity = rule->severity;
	finding->action = rule->action;
	if (!rule->from_zero) {
		finding->quiet_s = rule->window_s;
		TEXT_APPEND(finding->message, " within %lld min",
			    (long long)(rule->window_s + 59) / 60);
	}
}

/* Every counter of a check would say the same. */
static void pass_once(const struct judge *judge)
{
	const struct findings *findings = judge->findings;
	const struct finding *last = findings->count ? &findings->items[findings->count - 1] : NULL;

	if (!last || strcmp(last->check, judge->check->name) != 0 ||
	    !device_same_place(&last->device, &judge->device))
		judge_pass(judge);
}

static void judge_step(const struct walk *walk, const struct step *step)
{
	const struct counter_rule *rule = step->rule;
	const struct judge judge = { walk->evidence, check_find(rule->check), step->next.device,
				     walk->findings };
	const int64_t value = step->reading.value;
	const bool undated = !fact_measured(walk->evidence->facts->host.uptime_s);

	if (!fact_measured(step->reading) || step->incredible)
		judge_unknown(&judge, "cannot read the count of %s", rule->text);
	else if (step->over_limit)
		report_over_limit(&judge, step);
	else if (rule->ceiling && value == rule->ceiling)
		judge_warn(&judge, "cannot detect %s, as %s is stuck at its maximum of %lld",
			   rule->text, rule->name, (long long)value);
	else if (rule->warn && step->recent >= rule->warn)
		judge_warn(&judge, "%s%s", describe(step, step->recent).text,
			   step->has_history && !rule->from_zero ? " lately" : "");
	else if (rule->from_zero && rule->fail && value >= rule->fail)
		judge_warn(&judge, "%s, none of them new", describe(step, value).text);
	else if (undated && !step->has_history && rule->fail && value >= rule->fail)
		judge_warn(&judge,
			   "%s in all; only a second reading shows if they are still rising",
			   describe(step, value).text);
	else
		pass_once(&judge);
}

void check_counters(const struct evidence *evidence, struct findings *findings)
{
	walk_counters(&(struct walk){ evidence, judge_step, findings, NULL });
}

static bool is_idle(const struct evidence *evidence, const char *check)
{
	return check_is_idle(evidence->config, evidence->paused, check);
}

static void remember_step(const struct walk *walk, const struct step *step)
{
	/* One that starts from zero needs no record while it stays there. */
	const bool needless = !step->has_history &&
			      (step->logged || (step->rule->from_zero && !step->next.value));

	if (fact_measured(step->reading) && !needless &&
	    !is_idle(walk->evidence, step->rule->check))
		state_set_counter(walk->state, &step->next);
}

void checks_remember_counters(const struct evidence *evidence, struct state *state)
{
	if (!is_idle(evidence, "gpu.ecc"))
		remember_gpu_ecc(evidence->facts, state);
	remember_kernel_log(evidence, state);
	remember_user_xids(evidence, state);
	remember_sel(evidence, state);
	remember_short_tests(evidence->facts, state);
	walk_counters(&(struct walk){ evidence, remember_step, NULL, state });
}

/* An uncorrectable count starts from zero, so to forget it would be to count its errors twice. */
static bool needs_new_baseline(const struct counter_rule *rule, const struct pause *pause)
{
	return rule && !rule->from_zero && text_matches_glob(pause->checks, rule->check);
}

void checks_forget_paused_counters(const struct counter_rules *rules, struct state *state)
{
	LIST_EACH (pause, &state->pauses)
		LIST_REMOVE_IF(counter, &state->counters,
			       needs_new_baseline(counter_rules_find(rules, counter->name), pause));
}
