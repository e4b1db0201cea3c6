#include "doctor/doctor.h"

#include <stdio.h>
#include <string.h>

#include "command.h"

static const char *const kind_labels[] = { [ADVICE_SKIPPED] = "skipped", [ADVICE_NOTE] = "note" };

/* A check is `ok` only if no part of it was skipped. */
static const char *verdict_of(const struct advice_list *list, const char *check)
{
	enum status worst = STATUS_OK;
	bool skipped = false;

	LIST_EACH (advice, list) {
		if (strcmp(advice->check, check) != 0)
			continue;
		worst = advice->status > worst ? advice->status : worst;
		skipped |= advice->kind == ADVICE_SKIPPED;
	}
	return worst == STATUS_OK && skipped ? kind_labels[ADVICE_SKIPPED] : status_names[worst];
}

static json_t *advice_to_json(const struct advice_list *list, const char *node, enum status worst)
{
	json_t *document =
		must_allocate(json_pack("{si ss* ss s[] s{}}", "schema", 1, "node", node, "status",
					status_names[worst], "findings", "checks"));

	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--)
		LIST_EACH (advice, list)
			if (advice->status == status)
				codec_append(document, "findings",
					     json_pack("{ss ss ss ss}", "check", advice->check,
						       "status", status_names[status], "message",
						       advice->message.text, "fix",
						       advice->fix.text));
	LIST_EACH (advice, list) {
		json_object_set_new(json_object_get(document, "checks"), advice->check,
				    json_string(verdict_of(list, advice->check)));
		if (advice->kind != ADVICE_VERDICT)
			codec_append(document, "notes", json_string(advice->message.text));
	}
	return document;
}

static void print_advice(const struct advice_list *list)
{
	LIST_EACH (advice, list) {
		printf("%-8s %s\n",
		       advice->kind == ADVICE_VERDICT
			       ? colour_status(advice->status, 8, stdout).text
			       : kind_labels[advice->kind],
		       advice->message.text);
		if (advice->fix.text[0])
			printf("  fix:   %s\n", advice->fix.text);
	}
}

int command_doctor(struct setup *setup, const struct invocation *invocation)
{
	struct advice_list list = { 0 };
	enum status worst = STATUS_OK;

	if (setup)
		doctor_check_installation(setup, &list);
	else
		doctor_report_bad_config(&invocation->overrides, &invocation->setup_trouble, &list);
	LIST_EACH (advice, &list)
		if (advice->status > worst)
			worst = advice->status;
	if (invocation->json)
		output_json(advice_to_json(&list, setup ? setup->config.node : NULL, worst));
	else
		print_advice(&list);
	LIST_FREE(&list);
	return report_exit_status(worst);
}
