#include "config/config.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/trust.h"
#include "config/files.h"
#include "config/settings.h"
#include "config/syntax.h"
#include "config/usual_paths.h"
#include "config/values.h"

#define MOST_KEYS_IN_SECTION 1024

struct reading {
	struct config *config;
	struct config *other_nodes; /* takes the settings that are only checked */
	bool skips_other_nodes;
	size_t line;
	size_t first_entry;                     /* of the present section */
	config_mistake_handler *handle_mistake; /* of config_scan */
	void *context;
};

static void start_section(struct reading *reading, const char *hosts, bool applies)
{
	struct config *config = reading->config;

	*LIST_APPEND(&config->sections) =
		(struct config_section){ .hosts = hosts ? must_allocate(strdup(hosts)) : NULL,
					 .file = config->files.count - 1,
					 .applies = applies };
	if (applies && config->applied.length)
		text_buffer_add_line(&config->applied, "[all]");
	reading->first_entry = config->entries.count;
}

static bool section_applies(const struct config *config)
{
	return config->sections.items[config->sections.count - 1].applies;
}

static void note_applied(struct config *config, const struct config_line *line)
{
	char *text = NULL;

	if (asprintf(&text, "%s = %s", line->key, line->value) < 0)
		abort();
	text_buffer_add_line(&config->applied, text);
	free(text);
	if (strcmp(line->key, "state_dir") == 0)
		TEXT_FORMAT(config->state_dir_value, "%s", line->value);
}

static int read_setting(struct reading *reading, const struct config_line *line, struct error *err)
{
	struct config *config = reading->config;
	const char *key = line->key;

	if (settings_set(section_applies(config) ? config : reading->other_nodes, key, line->value,
			 err) < 0)
		return -1;
	for (size_t i = reading->first_entry; i < config->entries.count; i++)
		if (strcmp(config->entries.items[i].key, key) == 0)
			return error_set(err, "%s is set twice in one section", key);
	if (config->entries.count - reading->first_entry == MOST_KEYS_IN_SECTION)
		return error_set(err, "more than %d keys in one section", MOST_KEYS_IN_SECTION);
	*LIST_APPEND(&config->entries) =
		(struct config_entry){ .key = must_allocate(strdup(key)),
				       .value = must_allocate(strdup(line->value)),
				       .section = config->sections.count - 1,
				       .line = reading->line };
	if (section_applies(config))
		note_applied(config, line);
	return 0;
}

static int read_line(void *context, char *line, size_t length, struct error *err)
{
	struct reading *reading = context;
	struct config *config = reading->config;
	struct config_line parts;

	reading->line++;
	if (strlen(line) != length)
		return error_set(err, "the line holds a NUL byte; save the file as UTF-8 text");
	config->files.items[config->files.count - 1].blank &= !line[strspn(line, " \t")];

	const int rc = config_line_split(line, &parts, err);

	if (reading->skips_other_nodes && !section_applies(config) && !parts.is_heading)
		return 0;
	if (rc < 0 && parts.is_heading)
		start_section(reading, "", false);
	if (rc < 0)
		return -1;
	config->varies_by_node |= parts.hosts || (parts.key && strstr(parts.value, "%n"));
	if (parts.is_heading)
		start_section(reading, parts.hosts, config_section_applies(&parts, config->node));
	return parts.key ? read_setting(reading, &parts, err) : 0;
}

static void start_file(struct reading *reading, const char *path)
{
	struct config_file *file = LIST_APPEND(&reading->config->files);

	TEXT_FORMAT(file->path, "%s", path);
	file->blank = true;
	reading->line = 0;
	start_section(reading, NULL, true);
}

static int read_file(void *context, const char *path, struct error *err)
{
	const int fd = trust_path(path, err) < 0 ? -1 : file_open_regular(path, err);

	if (fd < 0)
		return -1;
	start_file(context, path);

	const int rc = lines_read(fd, path, read_line, context, err);

	close(fd);
	return rc;
}

static int scan_line(void *context, char *line, size_t length, struct error *err)
{
	const struct reading *reading = context;

	if (read_line(context, line, length, err) < 0)
		reading->handle_mistake(reading->context, reading->line, err);
	return 0;
}

int config_scan(struct config *config, int fd, const char *path, config_mistake_handler *handle,
		void *context, struct error *err)
{
	struct reading reading = { .config = config,
				   .other_nodes = config,
				   .handle_mistake = handle,
				   .context = context };

	start_file(&reading, path);
	return lines_read(fd, path, scan_line, &reading, err);
}

const char *config_file_path(const struct config *config, size_t index)
{
	return config->files.items[index].path;
}

bool config_same_key(const char *a, const char *b)
{
	struct named_setting first;
	struct named_setting second;

	if ((strchr(a, ':') || strchr(b, ':')) && parse_port_name(a, strlen(a), &first) &&
	    parse_port_name(b, strlen(b), &second))
		return strcmp(first.name, second.name) == 0;
	return strcmp(a, b) == 0;
}

static int read_files(struct config *config, const struct config_overrides *overrides,
		      struct error *err)
{
	struct config other_nodes = { 0 };
	struct reading reading = { .config = config,
				   .other_nodes = &other_nodes,
				   .skips_other_nodes = overrides->skip_other_nodes };
	const int rc = config_each_file(overrides->file, read_file, &reading, err);

	config_free(&other_nodes);
	return rc;
}

/* The name becomes part of paths and of scontrol's arguments. */
static int set_node(struct config *config, const char *name, struct error *err)
{
	char host[HOST_NAME_MAX + 1] = "";

	if (!name)
		name = getenv("SLURMD_NODENAME");
	if (!name) {
		gethostname(host, sizeof(host) - 1);
		host[strcspn(host, ".")] = '\0';
		name = host;
	}

	bool valid = isalnum((unsigned char)name[0]) && TEXT_FORMAT(config->node, "%s", name);

	for (const char *at = name; *at; at++)
		valid = valid && (isalnum((unsigned char)*at) || strchr("._-", *at));
	if (valid)
		return 0;
	config->node[0] = '\0';
	return error_set(err, "'%.80s' is not the name of one node", name);
}

static int override_path(char path[PATH_MAX], const char *value, const char *what,
			 struct error *err)
{
	if (!value)
		return 0;
	path[0] = '\0';
	if (!value[0] || !text_append(path, PATH_MAX, "%s", value))
		return error_set(err, "the path of the %s is empty or too long", what);
	return 0;
}

int config_load(struct config *config, const struct config_overrides *overrides, struct error *err)
{
	*config = (struct config){ 0 };
	settings_set_defaults(config);
	TEXT_FORMAT(config->file, "%s", overrides->file ? overrides->file : DEFAULT_CONFIG_FILE);
	if (set_node(config, overrides->node, err) < 0 || read_files(config, overrides, err) < 0)
		return -1;
	if (override_path(config->sysroot, overrides->sysroot, "sysroot", err) < 0 ||
	    override_path(config->state_dir, overrides->state_dir, "state directory", err) < 0)
		return -1;
	LIST_REMOVE_IF(script, &config->scripts, !script->text[0]);
	LIST_REMOVE_IF(script, &config->script_probes, !script->text[0]);
	config->state_dir_overridden = overrides->state_dir != NULL;
	if (!config->state_dir[0] && (!config->sysroot[0] || strcmp(config->sysroot, "/") == 0))
		TEXT_FORMAT(config->state_dir, "%s", DEFAULT_STATE_DIR);
	return 0;
}

void config_free(struct config *config)
{
	settings_free(config);
	LIST_EACH (entry, &config->entries) {
		free(entry->key);
		free(entry->value);
	}
	LIST_FREE(&config->entries);
	LIST_EACH (section, &config->sections)
		free(section->hosts);
	LIST_FREE(&config->sections);
	LIST_FREE(&config->files);
	free(config->applied.text);
	config->applied = (struct text_buffer){ 0 };
}

int config_require_state_dir(const struct config *config, struct error *err)
{
	if (!config->state_dir[0])
		return error_set(err, "a sysroot needs a state directory of its own; set state_dir "
				      "or --state-dir");
	return 0;
}

struct fact config_for_name(const struct named_settings *settings, const char *name,
			    struct fact general)
{
	LIST_EACH (setting, settings)
		if (strcasecmp(setting->name, name) == 0)
			return setting->number;
	return general;
}

const char *config_text_for_name(const struct named_settings *settings, const char *name)
{
	const char *general = "";

	LIST_EACH (setting, settings) {
		if (strcasecmp(setting->name, name) == 0)
			return setting->text;
		if (!setting->name[0])
			general = setting->text;
	}
	return general;
}

enum check_mode config_check_mode(const struct config *config, const char *check)
{
	enum check_mode mode = CHECK_ON;

	LIST_EACH (setting, &config->check_modes)
		if (text_matches_glob(setting->name, check))
			mode = (enum check_mode)setting->number.value;
	return mode;
}

int64_t config_test_interval_s(const struct config *config)
{
	return fact_or(config->probe.interval_s, fact_of(DAY_S)).value;
}

/* So that one line switches every automatic test off. */
bool config_tests_before_resume(const struct config *config)
{
	return fact_or(config->probe.before_resume, fact_of(config_test_interval_s(config))).value;
}

const char *config_default_file(void)
{
	return DEFAULT_CONFIG_FILE;
}
