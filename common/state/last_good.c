#include "state/last_good.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/trust.h"
#include "config/files.h"
#include "config/salvage.h"
#include "config/usual_paths.h"
#include "state/document.h"

#define FOLDER "last-good"
#define SETTINGS_FILE "gpu-nhc.conf"
/* The comments that the copy starts with. */
#define MAIN_FILE_LABEL "# The settings of "
#define FILE_LABEL "# Not empty: "

static const struct table {
	const char *name;
	size_t path_offset;
} tables[] = {
	{ "catalog.json", offsetof(struct config, catalog_file) },
	{ "counters.json", offsetof(struct config, counter_rules) },
	{ "kernel-rules.json", offsetof(struct config, kernel_rules) },
	{ "platforms.json", offsetof(struct config, gpu_platforms) },
};

struct comment {
	char text[sizeof(MAIN_FILE_LABEL) + PATH_MAX];
};

static struct comment comment_on(const char *label, const char *path)
{
	struct comment comment;
	char printable[PATH_MAX];

	TEXT_COPY(printable, path);
	TEXT_FORMAT(comment.text, "%s%s", label, printable);
	return comment;
}

/* The caller frees it. NULL after a failure. */
static char *read_text(const char *path, struct error *err)
{
	const int fd = file_open_regular(path, err);
	const struct file_text text =
		fd < 0 ? (struct file_text){ .bytes = NULL } : file_read_and_close(fd, path, err);

	if (text.bytes)
		text.bytes[text.length] = '\0';
	return text.bytes;
}

static int keep_text(const char *state_dir, const char *name, const char *text, struct error *err)
{
	char folder[PATH_MAX];
	char path[PATH_MAX];

	TEXT_FORMAT(folder, "%s/" FOLDER, state_dir);
	if (!TEXT_FORMAT(path, "%s/%s", folder, name))
		return error_set(err, "the path %s is too long", state_dir);

	char *kept = read_text(path, err);
	const bool unchanged = kept && strcmp(kept, text) == 0;

	free(kept);
	if (unchanged)
		return 0;

	const int lock_fd = document_lock(state_dir, err);

	if (lock_fd < 0)
		return -1;

	const int rc =
		mkdir(folder, 0700) < 0 && errno != EEXIST
			? error_from_errno(err, "cannot create %s", folder)
			: file_replace(folder, name, text,
				       &(struct file_manner){ .mode = 0600, .durable = true }, err);

	close(lock_fd);
	return rc;
}

static int keep_table(const struct config *config, const struct table *table, struct error *err)
{
	const char *path = (const char *)config + table->path_offset;

	if (!path[0])
		return 0;

	char *text = read_text(path, err);
	const int rc = text ? keep_text(config->state_dir, table->name, text, err) : -1;

	free(text);
	return rc;
}

/* Best effort: the config's folder may be read-only. */
static void keep_state_link(const struct config *config)
{
	char path[PATH_MAX];
	char target[PATH_MAX] = "";

	if (!config_state_link(config->file, path))
		return;

	const bool exists = readlink(path, target, sizeof(target) - 1) > 0;

	if (strcmp(target, config->state_dir_value) == 0)
		return;
	if (exists)
		unlink(path);

	const int made UNUSED =
		config->state_dir_value[0] ? symlink(config->state_dir_value, path) : 0;
}

int last_good_keep(const struct config *config, struct error *err)
{
	struct text_buffer copy = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		if (keep_table(config, &tables[i], err) < 0)
			return -1;
	text_buffer_add_line(&copy, comment_on(MAIN_FILE_LABEL, config->file).text);
	LIST_EACH (file, &config->files)
		if (!file->blank)
			text_buffer_add_line(&copy, comment_on(FILE_LABEL, file->path).text);
	if (config->applied.text)
		text_buffer_add_line(&copy, config->applied.text);

	const int rc = keep_text(config->state_dir, SETTINGS_FILE, copy.text, err);

	free(copy.text);
	if (rc == 0)
		keep_state_link(config);
	return rc;
}

struct copy {
	char folder[PATH_MAX];
	char path[PATH_MAX];
	char *text; /* NULL if there is none; the owner frees it */
};

static bool says(const struct copy *copy, const char *label, const char *path)
{
	return copy->text && text_has_word(copy->text, "\n", comment_on(label, path).text);
}

static bool read_any_copy(struct copy *copy, const char *state_dir)
{
	struct error ignored;

	copy->text = NULL;
	TEXT_FORMAT(copy->folder, "%s/" FOLDER, state_dir);
	if (state_dir[0] && TEXT_FORMAT(copy->path, "%s/" SETTINGS_FILE, copy->folder) &&
	    trust_path(copy->path, &ignored) == 0)
		copy->text = read_text(copy->path, &ignored);
	return copy->text != NULL;
}

static bool read_copy(struct copy *copy, const char *state_dir, const struct config *config)
{
	if (read_any_copy(copy, state_dir) && !says(copy, MAIN_FILE_LABEL, config->file)) {
		free(copy->text);
		copy->text = NULL;
	}
	return copy->text != NULL;
}

/* Of `config` it needs only the node and the main file, as the rest may be wrong. */
static bool find_copy(struct copy *copy, const struct config *config,
		      const struct config_overrides *overrides)
{
	char recalled[PATH_MAX];
	struct salvage salvage;

	copy->text = NULL;
	if (overrides->state_dir)
		return read_copy(copy, overrides->state_dir, config);
	/* A snapshot must not meet the live state. */
	if (overrides->sysroot)
		return false;
	config_salvage(overrides->file, config->node, &salvage);
	return (config_recall_state_dir(overrides->file, config->node, recalled) &&
		read_copy(copy, recalled, config)) ||
	       read_copy(copy, salvage.state_dir, config) ||
	       read_copy(copy, DEFAULT_STATE_DIR, config);
}

int last_good_load(struct config *config, const struct config_overrides *overrides,
		   struct error *err)
{
	struct config_overrides of_copy = *overrides;
	struct copy copy;

	config_load(config, overrides, err);
	if (!config->node[0] || !find_copy(&copy, config, overrides))
		return error_set(err, "the node has kept no good config");
	free(copy.text);
	config_free(config);
	of_copy.file = copy.path;
	if (config_load(config, &of_copy, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		char *path = (char *)config + tables[i].path_offset;

		if (!path[0])
			continue;
		path[0] = '\0';
		text_append(path, PATH_MAX, "%s/%s", copy.folder, tables[i].name);
	}
	return 0;
}

int last_good_refuse_emptied(const struct config *config, const struct config_overrides *overrides,
			     struct error *err)
{
	LIST_EACH (file, &config->files) {
		struct copy copy;

		if (!file->blank || !find_copy(&copy, config, overrides))
			continue;

		const bool emptied = says(&copy, FILE_LABEL, file->path);

		free(copy.text);
		if (emptied)
			return error_set(err,
					 "%s is empty, and was not before; if that is meant, put a "
					 "comment in it",
					 file->path);
	}
	return 0;
}

bool last_good_name_origin(const struct config_overrides *overrides, char path[PATH_MAX])
{
	struct config config;
	struct copy copy;
	struct error ignored;

	config_load(&config, overrides, &ignored);
	config_guess_state_dir(overrides->file, config.node, path);
	config_free(&config);
	if (!read_any_copy(&copy, path) && !read_any_copy(&copy, DEFAULT_STATE_DIR))
		return false;

	const char *origin = text_after(copy.text, MAIN_FILE_LABEL);

	path[0] = '\0';
	if (origin)
		text_append(path, PATH_MAX, "%.*s", (int)strcspn(origin, "\n"), origin);
	free(copy.text);
	return path[0] == '/';
}
