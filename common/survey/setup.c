#include "survey/setup.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "base/trust.h"
#include "cluster/slurm.h"
#include "config/data_file.h"
#include "config/salvage.h"
#include "parse/format.h"
#include "state/last_good.h"

static int load_rules(struct setup *setup, struct error *err)
{
	const char *site = setup->config.kernel_rules;

	if (!site[0])
		return 0;

	json_t *entries = data_file_load(builtin_kernel_rules, site, err);

	if (!entries)
		return -1;
	return kernel_rules_init(&setup->rules, entries, true, err) < 0
		       ? error_prefix(err, "%s", site)
		       : 0;
}

static int load_counter_rules(struct setup *setup, struct error *err)
{
	const char *site = setup->config.counter_rules;

	if (counter_rules_load(&setup->counter_rules, site, err) < 0)
		return -1;
	counter_rules_adjust(&setup->counter_rules, &setup->config);
	LIST_EACH (rule, &setup->counter_rules) {
		const struct check *check = check_find(rule->check);

		if (!check || !(check->traits & CHECK_COUNTER_RULES))
			return error_set(
				err,
				"%s: %s: \"check\" is not one that reads counters, like ib.errors",
				site, rule->name);
	}
	return 0;
}

int setup_resolve_rule_counters(const struct setup *setup, struct error *err)
{
	LIST_EACH (message, &setup->rules)
		LIST_EACH (rule, &message->rules)
			if (rule->counter &&
			    !counter_rules_find(&setup->counter_rules, rule->counter))
				return error_set(err, "%s: %s: no counter rule is named %s",
						 setup->config.kernel_rules, message->name,
						 rule->counter);
	return 0;
}

static int load_catalog(struct setup *setup, struct error *err)
{
	const struct config *config = &setup->config;
	struct catalog *catalog = &setup->catalog;

	setup->source = (struct source){ .root = &setup->root,
					 .config = config,
					 .catalog = catalog,
					 .probe_path = setup->probe_path,
					 .rules = &setup->rules,
					 .platforms = &setup->platforms,
					 .counter_rules = &setup->counter_rules,
					 .recording = &setup->recording };
	TEXT_FORMAT(setup->probe_path, "%s%s%s", config->probe.path,
		    config->probe.path[0] ? ":" : "", config->catalog_path);
	if (catalog_load(catalog, config->catalog_file, config->catalog_path, err) < 0)
		return -1;
	catalog->slurm_conf = slurm_conf_path(config);
	for (size_t i = 0; config->catalog_file[0] && i < json_array_size(catalog->entries); i++) {
		const char *format =
			data_file_string(json_array_get(catalog->entries, i), "format");

		if (format && !format_named(format))
			return error_set(err, "%s: no format is named %s", config->catalog_file,
					 format);
	}
	return 0;
}

static int load_platforms(struct setup *setup, struct error *err)
{
	const char *site = setup->config.gpu_platforms;

	return site[0] ? platforms_load(&setup->platforms, site, err) : 0;
}

const struct setup_table setup_tables[] = {
	{ "catalog.file", offsetof(struct config, catalog_file), load_catalog },
	{ "gpu.platforms", offsetof(struct config, gpu_platforms), load_platforms },
	{ KERNEL_RULES_KEY, offsetof(struct config, kernel_rules), load_rules },
	{ COUNTER_RULES_KEY, offsetof(struct config, counter_rules), load_counter_rules },
	{ 0 },
};

int setup_add_scripts(struct setup *setup, struct error *err)
{
	const struct config *config = &setup->config;
	struct catalog *catalog = &setup->catalog;
	struct file_name name;

	LIST_EACH (script, &config->scripts) {
		TEXT_FORMAT(name.text, SCRIPT_PREFIX "%s", script->name);
		if (catalog_add_script(catalog, name.text, script->text, err) < 0)
			return -1;
	}
	LIST_EACH (probe, &config->script_probes) {
		TEXT_FORMAT(name.text, SCRIPT_PROBE_PREFIX "%s", probe->name);
		if (catalog_add_probe(catalog, name.text, probe->text, err) < 0)
			return -1;
	}
	return config->notify_command[0]
		       ? catalog_add_script(catalog, NOTIFY_KEY, config->notify_command, err)
		       : 0;
}

int setup_require_counter(const struct setup *setup, const char *limit, struct error *err)
{
	const size_t length = (size_t)(strrchr(limit, '.') - limit);

	LIST_EACH (rule, &setup->counter_rules)
		if (strlen(rule->name) == length && strncasecmp(rule->name, limit, length) == 0)
			return 0;
	return error_set(err, "no counter is named '%.*s'", (int)length, limit);
}

static bool counters_vary_by_node(const struct config *config)
{
	LIST_EACH (entry, &config->entries)
		if (strcmp(entry->key, COUNTER_RULES_KEY) == 0 &&
		    (config->sections.items[entry->section].hosts || strstr(entry->value, "%n")))
			return true;
	return false;
}

/* The keys that name checks or a counter, which config/ does not know. Another node's counter is
 * left to that node if it may have another table. */
static int resolve_references(const struct setup *setup, struct error *err)
{
	const struct config *config = &setup->config;
	const bool counters_vary = counters_vary_by_node(config);

	LIST_EACH (entry, &config->entries) {
		const struct config_section *section = &config->sections.items[entry->section];
		const char *glob = text_after(entry->key, CHECK_PREFIX);
		const char *limit = text_after(entry->key, COUNTER_PREFIX);

		if ((glob && checks_require_match(glob, err) < 0) ||
		    (limit && (section->applies || !counters_vary) &&
		     setup_require_counter(setup, limit, err) < 0))
			return error_prefix(err, "%s:%zu", config_file_path(config, section->file),
					    entry->line);
	}
	return 0;
}

/* A library that is missing is the node's condition, not a mistake in the config. */
static int trust_library(const char *path, const char *key, struct error *err)
{
	return path[0] && trust_path(path, err) < 0 && err->code != ENOENT
		       ? error_prefix(err, "%s", key)
		       : 0;
}

/* All that the config names. */
static int load_rest(struct setup *setup, struct error *err)
{
	const struct config *config = &setup->config;

	if (sysroot_open(&setup->root, config->sysroot, err) < 0 ||
	    recording_load(&setup->recording, &setup->root, err) < 0 ||
	    trust_library(config->nvml_library, "gpu.nvml_library", err) < 0 ||
	    trust_library(config->cuda_library, "gpu.cuda_library", err) < 0)
		return -1;
	for (const struct setup_table *table = setup_tables; table->key; table++)
		if (table->load(setup, err) < 0)
			return -1;
	if (setup_add_scripts(setup, err) < 0 || setup_resolve_rule_counters(setup, err) < 0)
		return -1;
	return resolve_references(setup, err);
}

struct setup *setup_create_empty(void)
{
	struct setup *setup = must_allocate(calloc(1, sizeof(*setup)));

	setup->root.fd = -1;
	return setup;
}

typedef int config_loader(struct config *config, const struct config_overrides *overrides,
			  struct error *err);

static struct setup *create(config_loader *load_config, const struct config_overrides *overrides,
			    struct error *err)
{
	struct setup *setup = setup_create_empty();

	if (load_config(&setup->config, overrides, err) == 0 && load_rest(setup, err) == 0)
		return setup;
	setup_destroy(setup);
	return NULL;
}

static int load_present_config(struct config *config, const struct config_overrides *overrides,
			       struct error *err)
{
	return config_load(config, overrides, err) < 0
		       ? -1
		       : last_good_refuse_emptied(config, overrides, err);
}

struct setup *setup_create(const struct config_overrides *overrides, struct error *err)
{
	return create(load_present_config, overrides, err);
}

struct setup *setup_create_unattended(const struct config_overrides *overrides, struct error *err)
{
	struct config_overrides own_sections = *overrides;
	struct setup *setup = setup_create(overrides, err);
	const char *stand_in = "its last good config";
	struct salvage salvage;
	struct error ignored;

	if (setup)
		return setup;
	own_sections.skip_other_nodes = true;
	setup = create(last_good_load, overrides, &ignored);
	if (!setup) {
		setup = setup_create(&own_sections, &ignored);
		stand_in = "the rest of it";
	}
	if (!setup)
		return NULL;
	config_salvage(overrides->file, setup->config.node, &salvage);
	if (salvage.observe)
		setup->config.mode = MODE_OBSERVE;
	error_set(&setup->config_trouble, "BAD CONFIG, so %s uses %s%s: %s", setup->config.node,
		  stand_in, setup->config.mode == MODE_OBSERVE ? ", in observe mode" : "",
		  err->text);
	log_error("%s", setup->config_trouble.text);
	return setup;
}

void setup_destroy(struct setup *setup)
{
	if (!setup)
		return;
	recording_free(&setup->recording);
	counter_rules_free(&setup->counter_rules);
	kernel_rules_free(&setup->rules);
	platforms_free(&setup->platforms);
	catalog_free(&setup->catalog);
	sysroot_close(&setup->root);
	config_free(&setup->config);
	free(setup);
}

struct evidence setup_evidence(const struct setup *setup, const struct facts *facts,
			       const struct state *earlier)
{
	return (struct evidence){ .facts = facts,
				  .earlier = earlier,
				  .paused = "",
				  .config = &setup->config,
				  .platforms = &setup->platforms,
				  .counter_rules = &setup->counter_rules };
}
