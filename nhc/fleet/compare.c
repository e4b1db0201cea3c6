/* One table of many nodes: like ones folded, odd ones marked, and what `enforce` would drain. */
#include <string.h>

#include "base/text.h"
#include "fleet.h"
#include "majority.h"
#include "policy/policy.h"
#include "report/table.h"

static const struct {
	const char *key;
	const char *words;
} traits[TRAITS] = {
	[TRAIT_GPUS] = { "gpus", "a GPU count of" },
	[TRAIT_DRIVER] = { "driver", "driver" },
	[TRAIT_GPU_FIRMWARE] = { "gpu_firmware", "GPU firmware" },
	[TRAIT_PORTS] = { "ports", "active ports" },
	[TRAIT_NIC_FIRMWARE] = { "nic_firmware", "NIC firmware" },
};

static const char *or_none(const char *value)
{
	return value[0] ? value : "none";
}

static bool is_odd(json_t *votes, const struct member *member, enum trait trait)
{
	const struct majority majority = majority_of(votes, member->model, traits[trait].key);

	return majority.tied || strcmp(majority.value, member->traits[trait]) != 0;
}

void fleet_vote_on_traits(const struct fleet *fleet, json_t *votes)
{
	LIST_EACH (member, &fleet->members)
		for (enum trait trait = 0; member->reported && trait < TRAITS; trait++)
			majority_vote(votes, member->model, traits[trait].key,
				      member->traits[trait]);
}

void fleet_find_odd(json_t *votes, const struct member *member, struct findings *findings)
{
	for (enum trait trait = 0; trait < TRAITS; trait++) {
		const struct majority majority =
			majority_of(votes, member->model, traits[trait].key);
		const struct finding odd = fleet_finding(
			"fleet.odd", STATUS_WARN, "has %s %s; %s%s", traits[trait].words,
			or_none(member->traits[trait]),
			majority.tied ? "its kind does not agree" : "most of its kind have ",
			majority.tied ? "" : or_none(majority.value));

		if (is_odd(votes, member, trait))
			*LIST_APPEND(findings) = odd;
	}
}

static void remark_on(struct fleet *fleet, json_t *votes, const struct member *member)
{
	struct findings odd = { 0 };

	fleet_find_odd(votes, member, &odd);
	LIST_EACH (finding, &member->findings)
		fleet_remark(fleet, member->name, finding);
	LIST_EACH (finding, &odd)
		fleet_remark(fleet, member->name, finding);
	LIST_FREE(&odd);
}

static bool is_like(const struct member *member, const void *context)
{
	const struct member *other = context;
	bool alike = member->reported && member->status == other->status &&
		     strcmp(member->model, other->model) == 0;

	for (enum trait trait = 0; alike && trait < TRAITS; trait++)
		alike = strcmp(member->traits[trait], other->traits[trait]) == 0;
	return alike;
}

static json_t *make_group(const struct fleet *fleet, json_t *votes, const struct member *first)
{
	char *nodes = fleet_hosts(fleet, is_like, first);
	json_t *group =
		must_allocate(json_pack("{ss ss ss s[]}", "nodes", nodes, "status",
					status_names[first->status], "model", first->model, "odd"));

	for (enum trait trait = 0; trait < TRAITS; trait++) {
		json_object_set_new(group, traits[trait].key, json_string(first->traits[trait]));
		if (is_odd(votes, first, trait))
			codec_append(group, "odd", json_string(traits[trait].key));
	}
	free(nodes);
	return group;
}

static json_t *make_groups(const struct fleet *fleet, json_t *votes)
{
	json_t *groups = must_allocate(json_array());
	struct {
		LIST_OF(const struct member *);
	} firsts = { 0 };

	LIST_EACH (member, &fleet->members) {
		bool known = !member->reported;

		LIST_EACH (first, &firsts)
			known = known || is_like(member, *first);
		if (!known) {
			*LIST_APPEND(&firsts) = member;
			json_array_append_new(groups, make_group(fleet, votes, member));
		}
	}
	LIST_FREE(&firsts);
	return groups;
}

/* Without Slurm, the model of its GPUs stands for a node's Gres=. */
static const char *kind_of(const struct fleet *fleet, const struct member *member)
{
	return fleet->cluster ? member->gres : member->model;
}

static int64_t count_of_kind(json_t *nodes, const char *kind)
{
	int64_t count = 0;

	for (void *at = json_object_iter(nodes); at; at = json_object_iter_next(nodes, at))
		count += strcmp(json_string_value(json_object_iter_value(at)), kind) == 0;
	return count;
}

static int64_t count_room(const struct fleet *fleet, const char *kind)
{
	int64_t peers = count_of_kind(fleet->cluster, kind);

	LIST_EACH (member, &fleet->members)
		peers += !fleet->cluster && strcmp(member->model, kind) == 0;
	return policy_drain_limit(fleet->setup->config.drain_limit, peers) -
	       count_of_kind(fleet->degraded, kind);
}

/* `rooms` has what is left of drain.limit for each kind. Returns whether any was. */
static bool take_room(const struct fleet *fleet, const struct member *member, json_t *rooms)
{
	const char *kind = kind_of(fleet, member);
	const json_t *left = json_object_get(rooms, kind);
	const int64_t room = left ? json_integer_value(left) : count_room(fleet, kind);

	if (json_object_get(fleet->degraded, member->name))
		return true;
	json_object_set_new(rooms, kind, json_integer(room - 1));
	return room > 0;
}

/* As for nodes that are in service, and whose degraded faults have lasted. */
static json_t *foresee_drains(const struct fleet *fleet)
{
	const struct config *config = &fleet->setup->config;
	json_t *rooms = must_allocate(json_object());
	json_t *drains = must_allocate(json_array());

	LIST_EACH (member, &fleet->members) {
		struct state state = { 0 };

		LIST_EACH (finding, &member->findings)
			if (finding->status == STATUS_FAIL)
				LIST_APPEND(&state.faults)->finding = *finding;

		const struct node_decision decision = policy_for_node(
			&state, &(struct slurm_node){ .known = true }, config, false);

		if (decision.action != NODE_LEAVE)
			json_array_append_new(
				drains, json_pack("{ss ss sb}", "node", member->name, "reason",
						  decision.reason.text, "past_limit",
						  decision.action == NODE_DRAIN_WITHIN_LIMIT &&
							  !take_room(fleet, member, rooms)));
		state_free(&state);
	}
	json_decref(rooms);
	return drains;
}

/* "NVIDIA H100 80GB HBM3" is "H100". */
static struct note short_model(const char *model)
{
	const char *digit = model + strcspn(model, "0123456789");
	struct note name;

	while (digit > model && digit[-1] != ' ')
		digit--;
	TEXT_FORMAT(name.text, "%.*s", (int)strcspn(digit, " -"), digit);
	return name;
}

static bool has_mark(const json_t *group, const char *key)
{
	const json_t *odd = json_object_get(group, "odd");

	for (size_t i = 0; i < json_array_size(odd); i++)
		if (strcmp(json_string_value(json_array_get(odd, i)), key) == 0)
			return true;
	return false;
}

static const char *field(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void print_groups(const json_t *groups)
{
	static const char *const headings[] = { "NODES", "STATUS",       "MODEL",
						"GPUS",  "DRIVER",       "GPU FIRMWARE",
						"PORTS", "NIC FIRMWARE", NULL };
	struct libscols_table *table = table_create(headings, "  ", false, stdout);
	struct note cell;

	for (size_t i = 0; i < json_array_size(groups); i++) {
		const json_t *group = json_array_get(groups, i);
		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, field(group, "nodes"));
		table_set_text(line, 1, field(group, "status"));
		table_set_text(line, 2, short_model(field(group, "model")).text);
		for (enum trait trait = 0; trait < TRAITS; trait++) {
			const char *value = field(group, traits[trait].key);

			/* Where a node's own parts differ, the findings spell that out. */
			TEXT_FORMAT(cell.text, "%s%s", strchr(value, '/') ? "mixed" : value,
				    has_mark(group, traits[trait].key) ? "*" : "");
			table_set_text(line, 3 + trait, cell.text);
		}
	}
	putchar('\n');
	table_finish(table);
}

/* Returns whether there were any. */
static bool print_drains(const json_t *drains, bool past_limit, const char *heading)
{
	bool any = false;

	for (size_t i = 0; i < json_array_size(drains); i++) {
		const json_t *drain = json_array_get(drains, i);

		if (json_is_true(json_object_get(drain, "past_limit")) != past_limit)
			continue;
		if (!any)
			printf("\n%s:\n", heading);
		printf("  %s: %s\n", field(drain, "node"), field(drain, "reason"));
		any = true;
	}
	return any;
}

int fleet_compare(struct fleet *fleet)
{
	json_t *votes = must_allocate(json_object());

	fleet_vote_on_traits(fleet, votes);
	LIST_EACH (member, &fleet->members)
		if (member->reported)
			remark_on(fleet, votes, member);

	json_t *document = fleet_to_json(fleet);
	json_t *groups = make_groups(fleet, votes);
	json_t *drains = foresee_drains(fleet);

	json_object_set_new(document, "groups", groups);
	json_object_set_new(document, "would_drain", drains);
	if (fleet->invocation->json) {
		fleet_add_figures(fleet, document);
		output_json(json_incref(document));
	} else {
		fleet_print(fleet);
		if (json_array_size(groups)) {
			print_groups(groups);
			fleet_print_figures(fleet);
			if (!print_drains(drains, false, "enforce would drain"))
				puts("\nenforce would drain none of them");
			print_drains(drains, true, "drain.limit keeps these in service");
		}
	}
	json_decref(document);
	json_decref(votes);
	return report_exit_status(fleet_status(fleet));
}
