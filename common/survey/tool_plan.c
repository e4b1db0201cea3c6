#include "survey/tool_plan.h"

#include <string.h>
#include <unistd.h>

#include "accel/accel.h"
#include "base/text.h"
#include "check/scripts.h"
#include "config/data_file.h"
#include "model/facts_json.h"
#include "parse/script_output.h"
#include "read/readers.h"
#include "read/tool_facts.h"
#include "state/store.h"

#define VERSIONS_CACHE "versions.json"
/* For a script whose timeout is a failure, and so cannot be whatever time is left. It fits the
 * default deadline.health. */
#define SCRIPT_DEADLINE_S 20

/* Whether the node has what the entry's "needs" names. */
static bool tool_applies(const struct source *source, const json_t *entry)
{
	const struct facts *facts = source->facts;
	const char *needs = data_file_string(entry, "needs");

	if (!needs)
		return true;
	return accel_tools_apply(source, needs) ||
	       (strcmp(needs, "rdma") == 0 && facts->ports.count && !source->idle.ports) ||
	       (strcmp(needs, "ethernet") == 0 && facts->interfaces.count) ||
	       (strcmp(needs, "slurm") == 0 && source->has_slurm);
}

/* Add the runs of an entry: one, or one for each device that its "each" names. */
static void tools_add_each(struct tools *tools, const struct source *source, const json_t *entry)
{
	const char *name = data_file_string(entry, "name");
	const char *each = data_file_string(entry, "each");

	if (!each && !catalog_takes_argument(entry))
		tools_add(tools, source, name, "");
	if (each && strcmp(each, "node") == 0)
		tools_add(tools, source, name, source->config->node);
	LIST_EACH (interface, &source->facts->interfaces)
		if (each && strcmp(each, "interface") == 0)
			tools_add(tools, source, name, interface->name);
	LIST_EACH (port, &source->facts->ports)
		if (each && strcmp(each, "rdma") == 0 && !port->missing && !port->out_of_scope)
			tools_add(tools, source, name, port->nic);
}

static void add_all(struct tools *tools, const struct source *source, const char *const *names)
{
	for (; *names; names++) {
		const json_t *entry = catalog_find(source->catalog, *names);

		if (entry && tool_applies(source, entry))
			tools_add_each(tools, source, entry);
	}
}

/* "NAME" or "NAME.ARGUMENT". An interface's name may hold dots, and an entry's does not. */
static void add_by_name(struct tools *tools, const struct source *source, const char *text)
{
	struct file_name name;
	const char *dot = strchr(text, '.');

	TEXT_FORMAT(name.text, "%.*s", (int)strcspn(text, "."), text);

	const json_t *entry = catalog_find(source->catalog, name.text);

	if (entry && dot)
		tools_add(tools, source, name.text, dot + 1);
	else if (entry)
		tools_add_each(tools, source, entry);
}

/* A snapshot that was put together by hand is read for all that it has. */
static void add_saved(struct tools *tools, const struct source *source)
{
	struct file_names files = { 0 };

	sysroot_list(source->root, &files, "commands");
	LIST_EACH (file, &files) {
		char *suffix = strrchr(file->text, '.');
		char *dot = strchr(file->text, '.');

		if (!suffix || strcmp(suffix, ".txt") != 0)
			continue;
		*suffix = *dot = '\0';
		if (strcmp(file->text, SMI_QUERY_ENTRY) != 0)
			tools_add(tools, source, file->text, dot == suffix ? "" : dot + 1);
	}
	LIST_FREE(&files);
}

/* sysfs counts each rebuilding of the rings as a loss of the carrier. These drivers also count the
 * losses of the link itself, mlx5's on any kernel and the others' on recent ones. */
static void add_link_loss_tool(struct tools *tools, const struct source *source,
			       const struct interface *interface)
{
	if (fact_is(interface->enabled, false) || source->idle.link_losses)
		return;
	if (strcmp(interface->driver, "mlx5_core") == 0)
		tools_add(tools, source, "ethtool_stats", interface->name);
	else if (text_has_word("bnxt_en ionic ice i40e ixgbe", " ", interface->driver))
		tools_add(tools, source, "ethtool_link_stats", interface->name);
}

static void add_fallbacks(struct tools *tools, const struct source *source)
{
	const struct facts *facts = source->facts;
	struct words entries = { 0 };

	accel_name_tools(facts, &entries);
	LIST_EACH (name, &entries)
		add_all(tools, source, (const char *[]){ *name, NULL });
	words_free(&entries);
	LIST_EACH (interface, &facts->interfaces) {
		/* A module can be read only by root. */
		if (fact_true(interface->carrier) && interface->pci.known && !interface->is_ipoib &&
		    (geteuid() == 0 || !source->root->live))
			tools_add(tools, source, "ethtool_dom", interface->name);
		add_link_loss_tool(tools, source, interface);
	}
}

static bool is_entry(const struct tool *tool, const char *name)
{
	return strcmp(data_file_string(tool->entry, "name"), name) == 0;
}

/* Most ports have no module, so a complaint from ethtool is normal. Silence is not. */
static void parse_all(struct tools *tools, const struct source *source, struct facts *told,
		      bool quietly)
{
	LIST_EACH (tool, tools) {
		const bool optics = is_entry(tool, "ethtool_dom");

		if (tool->is_script || (tool->end == TOOL_EXITED && tool_parse(tool, source, told)))
			continue;
		if (optics && tool->end == TOOL_FAILED && facts_add_interface(told, tool->argument))
			facts_add_interface(told, tool->argument)->optics = fact_unreadable();
		if (tool->end == TOOL_FAILED || (!quietly && !optics))
			facts_note(source->facts, "%s was skipped: %s", tool_name(tool).text,
				   tool->trouble.why.text);
	}
}

static bool misses(const struct tools *tools, const char *name)
{
	LIST_EACH (tool, tools)
		if (is_entry(tool, name) && tool->end == TOOL_MISSING)
			return true;
	return false;
}

void plan_read_condition(const struct source *source, const char *const *asked,
			 struct deadline deadline)
{
	const bool by_hand = !source->root->live && !source->recording->replaying;
	struct tools tools = { 0 };
	struct tools last_resort = { 0 };
	struct facts told = { 0 };

	if (by_hand)
		add_saved(&tools, source);
	else
		add_fallbacks(&tools, source);
	for (; asked && *asked && !by_hand; asked++)
		add_by_name(&tools, source, *asked);
	tools_run(&tools, source, deadline);
	if (misses(&tools, "amd_smi_static"))
		tools_add(&last_resort, source, "rocm_smi", "");
	tools_run(&last_resort, source, deadline);
	parse_all(&tools, source, &told, false);
	parse_all(&last_resort, source, &told, false);
	if (tools.count)
		tool_facts_adopt(source->facts, &told);
	facts_free(&told);
	tools_free(&tools);
	tools_free(&last_resort);
}

static struct script_limit limit_of(const struct config *config, const struct named_setting *script)
{
	const bool fails = script_timeout_fails(config, script);
	const struct fact deadline_s = config_for_name(&config->script_deadlines, script->name,
						       fact_of(fails ? SCRIPT_DEADLINE_S : 0));

	return (struct script_limit){ .deadline_s = deadline_s.value,
				      .alarm = script_is_nhc(script),
				      .timeout_fails = fails };
}

static void add_scripts(struct tools *tools, const struct source *source)
{
	struct file_name name;

	LIST_EACH (script, &source->config->scripts) {
		TEXT_FORMAT(name.text, SCRIPT_PREFIX "%s", script->name);

		struct tool *tool = tools_add(tools, source, name.text, "");

		tool->is_script = true;
		tool->limit = limit_of(source->config, script);
	}
}

static void take_script(const struct tool *tool, const struct source *source)
{
	const char *output = tool->output.text ? tool->output.text : "";
	const struct file_name name = tool_name(tool);
	const bool ran = source_asks_driver(source) || recording_find(source->recording, name.text);
	struct script *script =
		ran || tool->end == TOOL_EXITED
			? facts_add_script(source->facts, name.text + strlen(SCRIPT_PREFIX))
			: NULL;

	if (script && tool->end == TOOL_EXITED)
		script_take_exit(script, output, tool->exit_status);
	else if (script)
		script_take_trouble(script, output, tool->trouble.why.text, tool->timed_out);
}

/* Neighbours announce themselves only some time after a boot, so that reading does not last. */
static json_t *versions_key(const struct source *source)
{
	const struct host *host = &source->facts->host;
	char amdgpu[NAME_MAX] = "";

	sysroot_read(source->root, amdgpu, sizeof(amdgpu), "sys/module/amdgpu/version");
	TEXT_COPY(amdgpu, text_trim(amdgpu));
	return must_allocate(json_pack("{ss ss sb s[bb]}", "boot_id", host->boot_id, "driver",
				       host->driver_version[0] ? host->driver_version : amdgpu,
				       "settled",
				       host->uptime_s.value >= source->config->boot_grace_s, "idle",
				       source->idle.gpus, source->idle.interfaces));
}

static void add_version_tools(struct tools *tools, const struct source *source, struct facts *told,
			      struct deadline deadline)
{
	static const char *const always[] = { "ofed_version",    "lldpctl",          "ethtool_drv",
					      "amd_smi_version", "rocm_smi_version", NULL };
	static const char *const cuda[] = { "nvcc_version", NULL };
	struct source into_told = *source;
	struct readers readers = { 0 };

	into_told.facts = told;
	*LIST_APPEND(&readers) = software_reader();
	readers_run(&readers, &into_told, deadline_share(deadline, 25));
	add_all(tools, source, always);
	if (!facts_detail(told, "versions.cuda")[0])
		add_all(tools, source, cuda);
}

void plan_read_extras(const struct source *source, bool may_write_cache, struct deadline deadline)
{
	json_t *key = versions_key(source);
	struct tools tools = { 0 };
	struct facts told = { 0 };
	const bool cached = source_may_cache(source) &&
			    store_read_facts(source->config->state_dir, VERSIONS_CACHE, key, &told);

	if (!source->idle.scripts)
		add_scripts(&tools, source);
	if (!cached)
		add_version_tools(&tools, source, &told, deadline);
	tools_run(&tools, source, deadline);
	LIST_EACH (tool, &tools)
		if (tool->is_script)
			take_script(tool, source);
	parse_all(&tools, source, &told, true);
	if (!cached && may_write_cache)
		store_write_facts(source->config->state_dir, VERSIONS_CACHE, key, &told);
	tool_facts_adopt(source->facts, &told);
	facts_free(&told);
	tools_free(&tools);
	json_decref(key);
}

static const char *program_of(const struct tool *tool)
{
	return json_string_value(json_array_get(json_object_get(tool->entry, "run"), 0));
}

static void note_absent(const struct tools *tools, const struct source *source)
{
	char absent[MESSAGE_SIZE] = "";

	LIST_EACH (tool, tools)
		if (json_object_get(recording_find(source->recording, tool_name(tool).text),
				    "missing") &&
		    !text_has_word(absent, " ", program_of(tool)))
			TEXT_APPEND(absent, " %s", program_of(tool));
	if (absent[0] && source->root->live)
		facts_note(source->facts, "these tools are absent:%s", absent);
}

void plan_save_the_rest(const struct source *source, struct deadline deadline)
{
	const json_t *entries = catalog_entries(source->catalog);
	struct tools all = { 0 };
	struct tools rest = { 0 };

	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);

		if (catalog_tier(entry) == TIER_FREE && json_object_get(entry, "run") &&
		    !json_is_true(json_object_get(entry, "on_request")) &&
		    tool_applies(source, entry))
			tools_add_each(&all, source, entry);
	}
	LIST_EACH (tool, &all)
		if (!recording_find(source->recording, tool_name(tool).text))
			*LIST_APPEND(&rest) = *tool;
	tools_run(&rest, source, deadline);
	LIST_EACH (tool, &rest)
		if (tool->end == TOOL_FAILED)
			facts_note(source->facts, "%s was not saved whole: %s",
				   tool_name(tool).text, tool->trouble.why.text);
	note_absent(&all, source);
	tools_free(&rest);
	tools_free(&all);
}
