/* fleet status: what is wrong in the cluster, from the nodes' records in Slurm or from their own
 * `status --json`. */
#include <string.h>
#include <sys/stat.h>

#include "base/duration.h"
#include "base/host_fold.h"
#include "base/log.h"
#include "base/pattern.h"
#include "base/text.h"
#include "cluster/node_table.h"
#include "config/data_file.h"
#include "report/public_json.h"
#include "worklist.h"

struct overview {
	struct fleet *fleet;
	struct worklist list;
	bool every_node; /* no list of them was given */
	bool from_files;
};

/* It goes into a command for the admin to paste. */
static bool is_plain_name(const char *name)
{
	static struct pattern plain = { "\\w[\\w.+-]*", PATTERN_WHOLE };

	return pattern_matches(&plain, name);
}

static struct work_item *enter(struct worklist *list, const char *name,
			       const struct slurm_node *node, const json_t *record)
{
	struct work_item *item = worklist_add(list, node, record);

	if (item)
		TEXT_COPY(item->node, name);
	else if (node->drained || (node->down && node->reason[0]))
		words_add(&list->out_for_others, "%s", name);
	return item;
}

static void take_node(void *context, const char *name, const struct slurm_node *node,
		      const json_t *record)
{
	struct overview *overview = context;
	struct fleet *fleet = overview->fleet;
	const bool is_wanted = overview->every_node || json_object_get(fleet->places, name);
	struct member *member = is_wanted && is_plain_name(name) ? fleet_member(fleet, name) : NULL;

	if (member && !member->reported) {
		member->reported = true;
		enter(&overview->list, name, node, record);
	}
}

static int read_slurm(struct overview *overview, struct error *err)
{
	struct fleet *fleet = overview->fleet;
	const struct slurm slurm = fleet_slurm(fleet);

	if (!slurm_is_configured(slurm.config))
		return error_set(err, "slurm.conf was not found; without Slurm, give it the nodes' "
				      "'gpu-nhc status --json'");
	if (slurm_each_record(&slurm, take_node, overview, err) < 0)
		return -1;
	LIST_EACH (member, &fleet->members)
		if (!member->reported)
			fleet_remark_unreached(fleet, member, "Slurm has no such node");
	return 0;
}

static bool says(const json_t *object, const char *key, const char *value)
{
	const char *text = data_file_string(object, key);

	return text && strcmp(text, value) == 0;
}

static int read_slurm_part(const json_t *part, struct slurm_node *node, struct error *err)
{
	static const struct field fields[] = {
		FIELD(struct slurm_node, drained, "drained", FIELD_BOOL),
		FIELD(struct slurm_node, down, "down", FIELD_BOOL),
		FIELD(struct slurm_node, reboot_pending, "reboot_pending", FIELD_BOOL),
		FIELD(struct slurm_node, reason, "reason", FIELD_TEXT),
		{ 0 },
	};

	*node = (struct slurm_node){ .known = json_object_get(part, "holder") != NULL };
	return codec_decode(part, fields, node, err);
}

static bool is_status_report(const json_t *report)
{
	return json_is_array(json_object_get(report, "faults")) &&
	       json_is_object(json_object_get(report, "slurm"));
}

static int take_status(void *context, struct member *member, json_t *report, struct error *err)
{
	struct worklist *list = &((struct overview *)context)->list;
	struct slurm_node node;

	if (!is_plain_name(member->name))
		return error_set(err, "'%s' is not a node name", member->name);
	if (read_slurm_part(json_object_get(report, "slurm"), &node, err) < 0 ||
	    worklist_validate(report, err) < 0)
		return -1;
	if (member->reported)
		worklist_forget(list, member->name);
	member->reported = true;
	/* Nothing else makes a node fail that has no fault and no hold. */
	if (says(report, "status", "fail") && says(report, "hold", "none") &&
	    !json_array_size(json_object_get(report, "faults")))
		json_object_set_new(report, "state_lost", json_true());

	struct work_item *item = enter(list, member->name, &node, report);

	if (item)
		item->observing = says(report, "mode", "observe");
	if (says(report, "status", "unknown")) {
		const struct finding blind =
			fleet_finding("fleet.unknown", STATUS_UNKNOWN,
				      "a check stays unknown; 'gpu-nhc status' there says which");

		fleet_remark(((struct overview *)context)->fleet, member->name, &blind);
	}
	return 0;
}

static bool names_file(const char *operand)
{
	struct stat status;

	return strcmp(operand, "-") == 0 || strchr(operand, '/') ||
	       (stat(operand, &status) == 0 && !S_ISDIR(status.st_mode));
}

static int read_operands(struct overview *overview, char *const *operands, struct error *err)
{
	struct fleet *fleet = overview->fleet;

	overview->every_node = !operands[0];
	for (char *const *operand = operands; *operand; operand++)
		overview->from_files |= names_file(*operand);
	if (!overview->from_files)
		return fleet_add_hosts(fleet, operands, err);
	fleet->reader = (struct report_reader){ "status", is_status_report, take_status, overview };
	return fleet_read_files(fleet, operands, err);
}

static bool is_faulty(const struct work_item *item)
{
	bool faulty = item->task != TASK_NOTHING;

	LIST_EACH (fault, &item->faults)
		faulty |= open_fault_stands(fault);
	return faulty;
}

static enum status judge(const struct overview *overview)
{
	enum status worst = fleet_status(overview->fleet);

	LIST_EACH (item, &overview->list) {
		const enum status status = is_faulty(item) ? STATUS_FAIL : STATUS_WARN;

		if (status > worst)
			worst = status;
	}
	return worst;
}

static json_t *fault_to_json(const struct open_fault *fault)
{
	json_t *object = report_finding_to_json(&fault->finding);

	if (fault->since > 0)
		public_set_text(object, "since", moment_format(fault->since).text);
	public_set_text(object, "phase", fault->phase);
	json_object_set_new(object, "jobs", json_array());
	LIST_EACH (job, &fault->jobs)
		codec_append(object, "jobs",
			     json_pack("{sI ss}", "job", (json_int_t)job->id, "user", job->user));
	if (fault->more_jobs)
		json_object_set_new(object, "more_jobs", json_integer(fault->more_jobs));
	return object;
}

static json_t *item_to_json(const struct work_item *item)
{
	json_t *node = must_allocate(
		json_pack("{ss sb ss s[] ss sb ss sb}", "node", item->node, "drained",
			  item->drained, "action", task_names[item->task], "faults", "state",
			  node_phase_names[item->phase], "past_limit", item->past_limit, "hold",
			  hold_names[item->hold], "from_reason", item->from_reason));

	LIST_EACH (fault, &item->faults)
		codec_append(node, "faults", fault_to_json(fault));
	public_set_text(node, "reason", item->reason);
	if (item->more_faults)
		json_object_set_new(node, "more_faults", json_integer(item->more_faults));
	return node;
}

static void print_json(struct overview *overview, const struct words *commands)
{
	json_t *document = fleet_to_json(overview->fleet);
	char *others = hosts_fold(&overview->list.out_for_others);

	public_set_text(document, "status", status_names[judge(overview)]);
	json_object_set_new(document, "nodes", json_array());
	json_object_set_new(document, "commands", json_array());
	for (enum task task = 0; task < TASKS; task++)
		LIST_EACH (item, &overview->list)
			if (item->task == task)
				codec_append(document, "nodes", item_to_json(item));
	LIST_EACH (command, commands)
		if ((*command)[0] != '#')
			codec_append(document, "commands", json_string(*command));
	public_set_text(document, "out_for_other_reasons", others);
	free(others);
	output_json(document);
}

static void print_headline(const struct overview *overview)
{
	size_t in_service = 0;

	LIST_EACH (item, &overview->list)
		in_service += item->phase == NODE_IN_SERVICE;
	printf("%s (faults on %zu of %zu nodes", colour_status(judge(overview), 0, stdout).text,
	       overview->list.count, overview->fleet->members.count);
	if (in_service)
		printf("; %zu of those still in service", in_service);
	puts(")");
	fleet_print_remarks(overview->fleet);
}

static bool has_flag(const struct work_item *item, const void *offset)
{
	return *(const bool *)((const char *)item + *(const size_t *)offset);
}

static void print_notes(struct overview *overview)
{
	static const struct {
		size_t flag;
		const char *text;
	} notes[] = {
		{ offsetof(struct work_item, past_limit), "kept in service by drain.limit" },
		{ offsetof(struct work_item, observing), "in observe mode, which drains nothing" },
		{ offsetof(struct work_item, drain_is_foreign),
		  "out of service with a reason that is not from gpu-nhc" },
		{ offsetof(struct work_item, from_reason), "known only by their drain's reason" },
	};
	struct words lines = { 0 };
	char *others = hosts_fold(&overview->list.out_for_others);

	for (size_t i = 0; i < ARRAY_SIZE(notes); i++) {
		char *hosts = worklist_hosts(&overview->list, has_flag, &notes[i].flag);

		if (hosts[0])
			words_add(&lines, "%s: %s", notes[i].text, hosts);
		free(hosts);
	}
	if (others[0])
		words_add(&lines, "also out of service, for the reasons in 'sinfo -R': %s", others);
	if (!overview->from_files && overview->fleet->setup->config.mode == MODE_OBSERVE)
		words_add(&lines, "nodes in observe mode keep no record; for those, run "
				  "clush -a gpu-nhc status --json | gpu-nhc fleet status -");
	LIST_EACH (line, &lines)
		printf("%snote: %s\n", line == lines.items ? "\n" : "", *line);
	free(others);
	words_free(&lines);
}

static void print_text(struct overview *overview, const struct words *commands)
{
	print_headline(overview);
	for (enum task task = 0; task < TASKS; task++)
		worklist_print_task(&overview->list, task);
	print_notes(overview);
	LIST_EACH (command, commands)
		printf("%s%s\n", command == commands->items ? "\n" : "", *command);
}

int fleet_show_status(struct fleet *fleet)
{
	struct overview overview = { fleet };
	struct words commands = { 0 };
	struct error err;
	int status = EXIT_USAGE;

	if (read_operands(&overview, fleet->invocation->operands + 1, &err) < 0) {
		log_error("fleet status: %s", err.text);
	} else if (!overview.from_files && read_slurm(&overview, &err) < 0) {
		log_error("fleet status: %s", err.text);
		status = EXIT_UNKNOWN;
	} else {
		for (enum task task = 0; task < TASKS; task++)
			worklist_add_commands(&overview.list, task, &commands);
		(fleet->invocation->json ? print_json : print_text)(&overview, &commands);
		status = report_exit_status(judge(&overview));
	}
	words_free(&commands);
	worklist_free(&overview.list);
	return status;
}
