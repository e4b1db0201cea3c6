#include "config_check.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "config/data_file.h"
#include "config/files.h"
#include "config/settings.h"
#include "config/syntax.h"
#include "survey/setup.h"

/* Far more than Slurm allows in a cluster, and few enough to go through in a moment. */
#define MOST_NODES_IN_SECTION 200000

/* Stands for the nodes that no section names. */
#define ANY_OTHER_NODE ""
#define NODE_NOT_EXCLUDED "-"

static void add_problem(struct config_check *check, struct config_problem problem)
{
	LIST_EACH (earlier, &check->problems)
		if (earlier->file == problem.file && earlier->line == problem.line &&
		    (strcmp(earlier->what.text, problem.what.text) == 0 ||
		     (!earlier->is_mistake && !problem.is_mistake && problem.line)))
			return;
	*LIST_APPEND(&check->problems) = problem;
}

static void add_at_entry(struct config_check *check, const struct config_entry *entry,
			 bool is_mistake, const struct error *what)
{
	add_problem(check,
		    (struct config_problem){ check->config.sections.items[entry->section].file,
					     entry->line, is_mistake, *what });
}

static void add_to_last_file(struct config_check *check, size_t line, bool is_mistake,
			     const struct error *what)
{
	add_problem(check, (struct config_problem){ check->config.files.count - 1, line, is_mistake,
						    *what });
}

static void add_invalid_line(void *check, size_t line, const struct error *mistake)
{
	add_to_last_file(check, line, true, mistake);
}

static void add_unreadable(struct config_check *check, const char *path, const struct error *why)
{
	TEXT_FORMAT(LIST_APPEND(&check->config.files)->path, "%s", path);
	add_to_last_file(check, 0, true, why);
}

static void scan(struct config_check *check, int fd, const char *path)
{
	struct config *config = &check->config;
	struct error err;

	if (config_scan(config, fd, path, add_invalid_line, check, &err) < 0) {
		add_to_last_file(check, 0, true, &err);
	} else if (config->files.items[config->files.count - 1].blank) {
		error_set(
			&err,
			"%s is empty, which a node refuses if it was not before; if that is meant, "
			"put a comment in it",
			path);
		add_to_last_file(check, 0, false, &err);
	}
}

static int scan_file(void *check, const char *path, struct error *err)
{
	const int fd = file_open_regular(path, err);

	if (fd < 0) {
		add_unreadable(check, path, err);
		return 0;
	}
	scan(check, fd, path);
	close(fd);
	return 0;
}

/* If `file` lies in a conf.d, name the main file beside that folder. `spelling` gets the path by
 * which config_each_file will then come upon `file`. */
static bool find_main_file(const char *file, char main_file[PATH_MAX], char spelling[PATH_MAX])
{
	const char *name = basename(file);
	char folder[PATH_MAX];
	char resolved[PATH_MAX];

	if (!TEXT_FORMAT(folder, "%.*s", (int)(name - file), file))
		return false;
	for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
		folder[--length] = '\0';

	const char *path = strcmp(basename(folder), DROP_IN_FOLDER) == 0
				   ? folder
				   : realpath(folder[0] ? folder : ".", resolved);

	main_file[0] = spelling[0] = '\0';
	return path && strcmp(basename(path), DROP_IN_FOLDER) == 0 &&
	       text_append(main_file, PATH_MAX, "%.*s%s", (int)(basename(path) - path), path,
			   basename(config_default_file())) &&
	       text_append(spelling, PATH_MAX, "%s/%s", path, name);
}

static bool has_scanned(const struct config_check *check, const char *path)
{
	LIST_EACH (file, &check->config.files)
		if (strcmp(file->path, path) == 0)
			return true;
	return false;
}

static void scan_files(struct config_check *check, const char *file)
{
	char *main_file = check->config.file;
	struct error err;

	if (file && strcmp(file, "-") == 0) {
		scan(check, STDIN_FILENO, "stdin");
		return;
	}
	if (!file || !find_main_file(file, main_file, check->only_file)) {
		check->only_file[0] = '\0';
		TEXT_FORMAT(check->config.file, "%s", file ? file : config_default_file());
	}
	if (config_each_file(check->only_file[0] ? main_file : file, scan_file, check, &err) < 0)
		add_unreadable(check, main_file, &err);
	if (!check->only_file[0] || has_scanned(check, check->only_file))
		return;
	scan_file(check, check->only_file, &err);
	if (!config_is_drop_in_name(basename(check->only_file))) {
		error_set(&err, "no node will read %s, as its name does not match *.conf",
			  check->only_file);
		add_to_last_file(check, 0, false, &err);
	}
}

static struct setup *create_setup_of(const char *node)
{
	struct setup *setup = setup_create_empty();

	settings_set_defaults(&setup->config);
	TEXT_FORMAT(setup->config.node, "%s", node);
	return setup;
}

/* What is wrong with a line on every node, though its value has the right form. */
static int check_entry(const struct config_entry *entry, struct error *err)
{
	const char *glob = text_after(entry->key, CHECK_PREFIX);

	if (glob)
		return checks_require_match(glob, err);
	if (entry->value[0] != '/')
		return 0;

	struct setup *setup = create_setup_of(ANY_OTHER_NODE);
	const int rc = settings_set(&setup->config, entry->key, entry->value, err) < 0
			       ? -1
			       : setup_add_scripts(setup, err);

	setup_destroy(setup);
	return rc;
}

static bool has_key(const struct config *config, const char *prefix, const char *name)
{
	LIST_EACH (entry, &config->entries)
		if (text_after(entry->key, prefix) &&
		    strcmp(entry->key + strlen(prefix), name) == 0)
			return true;
	return false;
}

/* A node accepts a deadline for a script that it lacks, so a mistyped name would go unnoticed. */
static void check_script_name(struct config_check *check, const struct config_entry *entry)
{
	const char *deadline_of = text_after(entry->key, "site.deadline.");
	const char *name = deadline_of ? deadline_of : text_after(entry->key, "site.timeout.");
	struct error err;

	if (!name || has_key(&check->config, SCRIPT_PREFIX, name) ||
	    has_key(&check->config, SCRIPT_PROBE_PREFIX, name))
		return;
	error_set(&err, "%s has no effect, as no site.script or site.probe is named %s", entry->key,
		  name);
	add_at_entry(check, entry, false, &err);
}

/* The tables and the counter limits depend on each other, and so are checked together, once for
 * each combination of them that some node gets. */
struct table_walk {
	struct config_check *check;
	struct {
		LIST_OF(const struct config_entry *);
	} entries; /* that name a table or a counter */
	json_t *seen_combinations;
	size_t nodes; /* of the present section, so far */
};

static bool concerns_tables(const struct config_entry *entry)
{
	for (const struct setup_table *table = setup_tables; table->key; table++)
		if (strcmp(entry->key, table->key) == 0)
			return true;
	return text_after(entry->key, COUNTER_PREFIX);
}

static const char *hosts_of(const struct table_walk *walk, const struct config_entry *entry)
{
	return walk->check->config.sections.items[entry->section].hosts;
}

static bool applies(const struct table_walk *walk, const struct config_entry *entry,
		    const char *node)
{
	const char *hosts = hosts_of(walk, entry);

	return !hosts || (hosts[0] && node[0] &&
			  config_section_applies(&(struct config_line){ .hosts = hosts }, node));
}

static const struct config_entry *find_last(const struct table_walk *walk, const char *key,
					    const char *node)
{
	const struct config_entry *last = NULL;

	LIST_EACH (entry, &walk->entries)
		if (strcmp((*entry)->key, key) == 0 && applies(walk, *entry, node))
			last = *entry;
	return last;
}

/* In a checkout of the config's folder, the table that will be installed is the one beside it. */
static void prefer_copy_beside(const char *main_file, char path[PATH_MAX])
{
	const char *usual = config_default_file();
	const size_t usual_folder = (size_t)(basename(usual) - usual);
	char copy[PATH_MAX];

	if (main_file[0] && strncmp(path, usual, usual_folder) == 0 &&
	    TEXT_FORMAT(copy, "%.*s%s", (int)(basename(main_file) - main_file), main_file,
			path + usual_folder) &&
	    access(copy, F_OK) == 0)
		memcpy(path, copy, strlen(copy) + 1);
}

/* Returns whether the table is loaded. */
static bool load_table(const struct table_walk *walk, struct setup *setup,
		       const struct setup_table *table)
{
	const struct config_entry *entry = find_last(walk, table->key, setup->config.node);
	char *path = (char *)&setup->config + table->path_offset;
	bool is_mistake = false;
	struct error err;

	if (!entry)
		return table->load(setup, &err) == 0;
	if (!setup->config.node[0] && strstr(entry->value, "%n")) {
		error_set(&err, "not checked, as each node has its own %s", entry->value);
	} else if (settings_set(&setup->config, entry->key, entry->value, &err) < 0) {
		is_mistake = true;
	} else {
		prefer_copy_beside(walk->check->config.file, path);
		if (access(path, R_OK) < 0)
			error_from_errno(&err, "not checked, as this machine cannot read %s", path);
		else if (table->load(setup, &err) == 0)
			return true;
		else
			is_mistake = true;
	}
	add_at_entry(walk->check, entry, is_mistake, &err);
	return false;
}

static void check_tables_of(const struct table_walk *walk, const char *node)
{
	struct setup *setup = create_setup_of(node);
	const struct config_entry *kernel_rules = NULL;
	bool knows_counters = true;
	struct error err;

	for (const struct setup_table *table = setup_tables; table->key; table++) {
		const bool loaded = load_table(walk, setup, table);

		if (strcmp(table->key, COUNTER_RULES_KEY) == 0)
			knows_counters = loaded;
		if (strcmp(table->key, KERNEL_RULES_KEY) == 0 && loaded)
			kernel_rules = find_last(walk, table->key, node);
	}
	if (knows_counters && kernel_rules && setup_resolve_rule_counters(setup, &err) < 0)
		add_at_entry(walk->check, kernel_rules, true, &err);
	/* The site's table can only add to the built-in counters. */
	if (!knows_counters) {
		counter_rules_free(&setup->counter_rules);
		counter_rules_load(&setup->counter_rules, "", &err);
	}
	LIST_EACH (entry, &walk->entries) {
		const char *limit = text_after((*entry)->key, COUNTER_PREFIX);

		if (!limit || !applies(walk, *entry, node) ||
		    setup_require_counter(setup, limit, &err) == 0)
			continue;
		if (!knows_counters)
			error_prefix(&err, "not checked against " COUNTER_RULES_KEY "; without it");
		add_at_entry(walk->check, *entry, knows_counters, &err);
	}
	setup_destroy(setup);
}

/* A name with wildcards stands for the nodes that it matches, as it matches itself. */
static bool visit_node(void *context, const char *name)
{
	const char *node = name[0] == '!' ? NODE_NOT_EXCLUDED : name;
	struct table_walk *walk = context;
	char *combination = must_allocate(calloc(1, walk->entries.count + strlen(node) + 1));
	bool has_own_table = false;

	for (size_t i = 0; i < walk->entries.count; i++) {
		const struct config_entry *entry = walk->entries.items[i];

		combination[i] = applies(walk, entry, node) ? 'y' : 'n';
		has_own_table |= combination[i] == 'y' && strstr(entry->value, "%n");
	}
	if (has_own_table)
		memcpy(combination + walk->entries.count, node, strlen(node) + 1);
	if (!json_object_get(walk->seen_combinations, combination)) {
		json_object_set_new_nocheck(walk->seen_combinations, combination, json_true());
		check_tables_of(walk, node);
	}
	free(combination);
	return ++walk->nodes < MOST_NODES_IN_SECTION;
}

static void check_tables(struct config_check *check)
{
	struct table_walk walk = { check, .seen_combinations = must_allocate(json_object()) };
	const char *visited = NULL;
	struct error err;

	LIST_EACH (entry, &check->config.entries)
		if (concerns_tables(entry))
			*LIST_APPEND(&walk.entries) = entry;
	visit_node(&walk, ANY_OTHER_NODE);
	LIST_EACH (entry, &walk.entries) {
		const char *hosts = hosts_of(&walk, *entry);

		if (!hosts || !hosts[0] || hosts == visited)
			continue;
		visited = hosts;
		walk.nodes = 0;
		if (!hostlist_each(hosts, visit_node, &walk)) {
			error_set(&err, "checked only for the first %d nodes of its section",
				  MOST_NODES_IN_SECTION);
			add_at_entry(check, *entry, false, &err);
		}
	}
	json_decref(walk.seen_combinations);
	LIST_FREE(&walk.entries);
}

static int by_place(const void *left, const void *right)
{
	const struct config_problem *a = left;
	const struct config_problem *b = right;

	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	return strcmp(a->what.text, b->what.text);
}

bool config_check_covers(const struct config_check *check, const struct config_file *file)
{
	return !check->only_file[0] || strcmp(file->path, check->only_file) == 0;
}

struct config_check *config_check_create(const char *file)
{
	struct config_check *check = must_allocate(calloc(1, sizeof(*check)));
	struct error err;

	scan_files(check, file);
	LIST_EACH (entry, &check->config.entries) {
		if (check_entry(entry, &err) < 0)
			add_at_entry(check, entry, true, &err);
		check_script_name(check, entry);
	}
	data_file_only_validate(true);
	check_tables(check);
	data_file_only_validate(false);
	LIST_REMOVE_IF(problem, &check->problems,
		       !config_check_covers(check, &check->config.files.items[problem->file]));
	LIST_SORT(&check->problems, by_place);
	return check;
}

void config_check_destroy(struct config_check *check)
{
	if (!check)
		return;
	LIST_FREE(&check->problems);
	config_free(&check->config);
	free(check);
}
