/* The loads in their order, and the rule that none runs beside other work. */
#include "loads.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"
#include "check/floor.h"
#include "config/data_file.h"
#include "enforce/enforce.h"
#include "probe/reservation.h"

#define IDLE_LOOK_MS 12000

/* The prolog comes first, as it would refuse a GPU that a probe has failed. */
static const struct load {
	const char *name;
	const char *label;
	void (*run)(struct loads *loads);
} all_loads[] = {
	{ "deep", "Deep prolog", load_deep }, { "test", "GPU test", load_test },
	{ "torch", "PyTorch", load_torch },   { "burn", "Burn", load_burn },
	{ "kill", "Killed load", load_kill }, { "sweep", "Sweep", load_sweep },
	{ "nccl", "NCCL", load_nccl },        { "train", "Training", load_train },
	{ "repeat", "Repeats", load_repeat },
};

bool kit_knows_loads(const char *list)
{
	struct words names = { 0 };
	size_t known = 0;

	words_split(&names, list, ",");
	LIST_EACH (name, &names)
		for (size_t i = 0; i < ARRAY_SIZE(all_loads); i++)
			known += strcmp(*name, all_loads[i].name) == 0;

	const bool all = known && known == names.count;

	words_free(&names);
	return all;
}

void loads_say(struct loads *loads, enum ending ending, const char *format, ...)
{
	static const char *const words[] = { "passed", "not run", "MISSED", "FAILED" };
	char text[2 * MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	text_copy_formatted(text, sizeof(text), format, args);
	va_end(args);
	fprintf(loads->kit->summary, "  %-8s %s: %s\n", words[ending], loads->label, text);
	loads->sound &= ending < ENDING_MISSED;
}

void loads_keep(const struct loads *loads, const char *what, const char *text)
{
	fprintf(loads->kit->details, "\n== %s: %s\n%s", loads->label, what, text);
}

json_t *loads_find_json(const char *text)
{
	const char *start = text[0] == '{' ? text : strstr(text, "\n{");

	return start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

/* With one GPU a wrong answer is only `unknown`, and a pass at the second try is a warning. On a
 * sound machine both are our failures. */
const char *loads_why_not_passed(const json_t *report)
{
	const char *status = data_file_string(report, "status");
	const json_t *findings = json_object_get(report, "findings");

	if (!status)
		return "it gave no report";
	if (strcmp(status, "ok") == 0)
		return NULL;
	for (size_t i = 0; i < json_array_size(findings); i++) {
		const char *own = data_file_string(json_array_get(findings, i), "status");
		const char *message = data_file_string(json_array_get(findings, i), "message");

		if (own && message && strcmp(own, status) == 0)
			return message;
	}
	return status;
}

double loads_figure(const json_t *report, struct pci_address gpu, enum gpu_figure figure)
{
	const json_t *rows = json_object_get(json_object_get(report, "probe"), "gpus");

	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		const char *pci = data_file_string(row, "pci");

		if (pci && strcmp(pci, pci_format(gpu).text) == 0)
			return json_number_value(json_object_get(row, gpu_figure_keys[figure]));
	}
	return 0;
}

/* As a probe asks it. The kit only observes, so this drains nothing. */
static int require_node(const struct kit *kit, struct error *err)
{
	struct reservation reservation;
	struct error ignored;
	const int rc = reservation_enter(&reservation, kit->beside_slurm, "kit", false, err);

	reservation_leave(&reservation, &ignored);
	return rc;
}

static int choose_gpus(struct loads *loads, const struct facts *facts, struct error *err)
{
	loads->count = 0;
	LIST_EACH (gpu, &facts->gpus) {
		const struct gpu_health *health = &gpu->health;

		if (health->processes.count || health->utilization.value ||
		    health->memory_used_mib.value > IDLE_MIB ||
		    health->access.state == FACT_UNREADABLE)
			return error_set(err, "%s may be in use", pci_format(gpu->pci).text);
		if (!gpu_why_unfit(gpu) && loads->count < MOST_DEVICES)
			loads->gpus[loads->count++] = gpu;
	}
	return loads->count ? 0 : error_set(err, "no GPU can be loaded");
}

/* Read anew each time, as work may have come. Utilization is an average, which our own last load
 * leaves high for a moment. */
static int look(struct loads *loads, bool after_own, struct outcome *now, struct error *err)
{
	enum { SETTLE_MS = 3000, AGAIN_MS = 250 };
	const struct deadline settled = deadline_in(after_own ? SETTLE_MS : 0);
	struct setup *setup = loads->kit->setup;

	for (;;) {
		enforce_inspect(setup,
				(struct survey_request){ .devices_only = true,
							 .deadline = deadline_in(IDLE_LOOK_MS) },
				now);
		loads->source = survey_source(&now->survey, setup, &now->state);
		if (choose_gpus(loads, &now->survey.facts, err) == 0)
			return 0;
		if (!deadline_left(settled))
			return -1;
		outcome_free(now);
		deadline_sleep_until(deadline_in(AGAIN_MS));
	}
}

static bool is_wanted(const struct kit_options *options, const struct load *load)
{
	if (load->run == load_repeat)
		return options->repeats > 0;
	return !options->loads || text_has_word(options->loads, ",", load->name);
}

bool kit_run_loads(const struct kit *kit, struct deadline end)
{
	struct loads loads = { kit, end, .sound = true };
	bool after_own = false;

	fputs("Loads:\n", kit->summary);
	for (size_t i = 0; i < ARRAY_SIZE(all_loads); i++) {
		struct outcome now = { 0 };
		struct error err;

		if (!is_wanted(&kit->options, &all_loads[i]))
			continue;
		loads.label = all_loads[i].label;
		if (!deadline_left(end)) {
			loads_say(&loads, ENDING_MISSED, "no time was left for it");
		} else if (require_node(kit, &err) < 0 || look(&loads, after_own, &now, &err) < 0) {
			loads_say(&loads, ENDING_NOT_RUN, "%s", err.text);
			after_own = false;
		} else {
			kit_show_progress("%s", loads.label);
			all_loads[i].run(&loads);
			after_own = true;
		}
		outcome_free(&now);
	}
	json_decref(loads.test);
	return loads.sound;
}
