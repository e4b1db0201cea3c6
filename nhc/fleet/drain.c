/* fleet sweep --drain. Each node is handed its result, and acts on it as on any other fault: by its
 * own config, within the limit, and with its history and its notification. */
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "config/data_file.h"
#include "fleet.h"
#include "load/tool.h"

/* For the step to start, and for notify.command. */
#define MARGIN_S 20

struct delivery {
	const struct member *member;
	struct text_buffer output;
	char complaint[MESSAGE_SIZE];
};

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct delivery *delivery = context;

	if (strchr(" {}", line[0]))
		text_buffer_add_line(&delivery->output, line);
	else if (!delivery->complaint[0])
		TEXT_COPY(delivery->complaint, line);
	return 0;
}

/* A node that has passed is told so only if an earlier sweep has blamed it. */
static bool has_news(const struct member *member)
{
	return member->findings.count ||
	       (member->was_blamed && member->passed_a_rail && !member->left_in_doubt);
}

static void prepare(const struct fleet *fleet, const struct self *self, struct delivery *delivery,
		    struct tool_run *tool)
{
	char *result = sweep_result_to_text(&delivery->member->findings);

	*tool = (struct tool_run){ .entry = "srun_fleet_result",
				   .on_line = take_line,
				   .context = delivery,
				   .is_launcher = true };
	slurm_add_step(&tool->argv, fleet->job, delivery->member->name, 1);
	words_add(&tool->argv, "%s", self->program);
	words_split(&tool->argv, "enforce --json", " ");
	words_add(&tool->argv, "--sweep-result=%s", result);
	if (self->config[0])
		words_add(&tool->argv, "--config=%s", self->config);
	words_add(&tool->variables, "SLURM_MPI_TYPE=none");
	free(result);
}

static bool says(const json_t *enforcement, const char *key, const char *value)
{
	const char *text = data_file_string(enforcement, key);

	return text && strcmp(text, value) == 0;
}

static void warn_undrained(struct fleet *fleet, const struct member *member, const char *why)
{
	const struct finding left =
		fleet_finding("fleet.drain", STATUS_WARN, "NOT drained: %s", why);

	if (member->findings.count)
		fleet_remark(fleet, member->name, &left);
}

static void finish(struct fleet *fleet, struct delivery *delivery, struct tool_run *tool,
		   json_t *drains)
{
	const struct member *member = delivery->member;
	json_t *report = json_loads(delivery->output.text ? delivery->output.text : "", 0, NULL);
	const json_t *enforcement = json_object_get(report, "enforcement");
	const char *reason = data_file_string(enforcement, "reason");
	const char *detail = data_file_string(enforcement, "detail");

	if (member->findings.count && reason && says(enforcement, "mode", "enforce") &&
	    says(enforcement, "action", "drain")) {
		log_notice("drained %s: %s", member->name, reason);
		json_array_append_new(drains,
				      json_pack("{ss ss}", "node", member->name, "reason", reason));
	} else if (detail) {
		warn_undrained(fleet, member, detail);
	} else {
		warn_undrained(fleet, member,
			       delivery->complaint[0] ? delivery->complaint
						      : tool_trouble(tool).text);
	}
	json_decref(report);
	free(delivery->output.text);
	tool_free(tool);
}

void fleet_drain(struct fleet *fleet, json_t *drains)
{
	struct delivery *deliveries =
		must_allocate(calloc(fleet->members.count + 1, sizeof(*deliveries)));
	struct tool_run *tools = must_allocate(calloc(fleet->members.count + 1, sizeof(*tools)));
	struct self self;
	struct error err;
	const bool located = self_locate(&self, fleet->invocation->overrides.file, &err) == 0;
	size_t count = 0;

	LIST_EACH (member, &fleet->members) {
		if (!located) {
			warn_undrained(fleet, member, err.text);
		} else if (has_news(member)) {
			deliveries[count].member = member;
			prepare(fleet, &self, &deliveries[count], &tools[count]);
			count++;
		}
	}
	fleet->setup->catalog.granted[TIER_CONTROL] = true;
	fleet_run_steps(fleet, tools, count, fleet->setup->config.health_deadline_s + MARGIN_S);
	for (size_t i = 0; i < count; i++)
		finish(fleet, &deliveries[i], &tools[i], drains);
	free(deliveries);
	free(tools);
}
