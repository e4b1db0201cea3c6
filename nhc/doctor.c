#include "doctor/doctor.h"

#include <stdio.h>

#include "command.h"

static json_t *advice_to_json(const struct advice_list *list, const char *node, enum status worst)
{
	json_t *document =
		must_allocate(json_pack("{si ss* ss s[] s{}}", "schema", 1, "node", node, "status",
					status_names[worst], "findings", "checks"));
	json_t *verdicts = json_object_get(document, "checks");

	for (int status = STATUS_FAIL; status >= STATUS_OK; status--) {
		LIST_EACH (advice, list) {
			if ((int)advice->status != status)
				continue;
			if (!json_object_get(verdicts, advice->check))
				json_object_set_new(verdicts, advice->check,
						    json_string(status_names[status]));
			if (status != STATUS_OK)
				codec_append(document, "findings",
					     json_pack("{ss ss ss ss}", "check", advice->check,
						       "status", status_names[status], "message",
						       advice->message.text, "fix",
						       advice->fix.text));
		}
	}
	return document;
}

static void print_advice(const struct advice_list *list)
{
	LIST_EACH (advice, list) {
		printf("%s %s\n", colour_status(advice->status, 8, stdout).text,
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
		doctor_examine(setup, &list);
	else
		doctor_explain_trouble(&invocation->overrides, &invocation->setup_trouble, &list);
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
