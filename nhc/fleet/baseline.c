/* Config sections that expect what most nodes of each kind have. */
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "fleet.h"
#include "majority.h"

static bool is_of_kind(const struct member *member, const void *model)
{
	return member->reported && strcmp(member->model, model) == 0;
}

/* Only what more than half of them agree on. */
static json_t *agreed_settings(const struct fleet *fleet, json_t *votes, const char *model)
{
	json_t *keys = json_object_get(votes, model);
	json_t *settings = must_allocate(json_object());
	json_int_t nodes = 0;

	LIST_EACH (member, &fleet->members)
		nodes += is_of_kind(member, model);
	for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
		const struct majority majority =
			majority_of(votes, model, json_object_iter_key(at));

		if (2 * majority.votes > nodes)
			json_object_set_new(settings, json_object_iter_key(at),
					    json_string(majority.value));
	}
	return settings;
}

int fleet_print_baseline(struct fleet *fleet)
{
	json_t *votes = must_allocate(json_object());
	json_t *document = fleet_to_json(fleet);

	LIST_EACH (member, &fleet->members) {
		json_t *own = member->settings;

		for (void *at = json_object_iter(own); at; at = json_object_iter_next(own, at))
			majority_vote(votes, member->model, json_object_iter_key(at),
				      json_string_value(json_object_iter_value(at)));
		if (!member->reported)
			log_error("%s was not reached, and is in no section", member->name);
		else if (!json_object_size(own))
			log_error("%s's report has no settings; gather it with 'gpu-nhc check "
				  "--json'",
				  member->name);
	}
	for (void *at = json_object_iter(votes); at; at = json_object_iter_next(votes, at)) {
		const char *model = json_object_iter_key(at);
		json_t *settings = agreed_settings(fleet, votes, model);
		char *nodes = fleet_hosts(fleet, is_of_kind, model);

		if (!fleet->invocation->json) {
			printf("%s# %s\n", at == json_object_iter(votes) ? "" : "\n",
			       model[0] ? model : "No GPUs");
			baseline_print_section(settings, nodes);
		}
		codec_append(document, "sections",
			     json_pack("{ss ss so}", "nodes", nodes, "model", model, "settings",
				       settings));
		free(nodes);
	}
	if (fleet->invocation->json)
		output_json(json_incref(document));
	json_decref(document);
	json_decref(votes);
	return report_exit_status(fleet_status(fleet));
}
