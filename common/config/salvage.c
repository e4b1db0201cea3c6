#include "config/salvage.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/trust.h"
#include "config/files.h"
#include "config/syntax.h"
#include "config/usual_paths.h"

struct search {
	const char *node;
	struct salvage *salvage;
};

/* Returns the text, which the caller frees; or NULL. */
static char *read_whole(const char *file)
{
	const int fd = open(file, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;
	char *text = NULL;

	if (fd < 0)
		return NULL;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		text = calloc(1, (size_t)status.st_size + 1);
	if (text && read(fd, text, (size_t)status.st_size) < 0)
		text[0] = '\0';
	close(fd);
	return text;
}

/* The off switch is typed in haste: with quotes, with a colon, or with no sign at all. */
static bool means_to_observe(const char *line)
{
	return fnmatch("*([[:space:]])mode+([![:alnum:]#])observe?([![:alnum:]]*)", line,
		       FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static void take_setting(const struct search *search, const struct config_line *line)
{
	struct salvage *salvage = search->salvage;
	struct error ignored;

	if (strcmp(line->key, "state_dir") == 0 &&
	    config_expand_path(salvage->state_dir, line->value, search->node, &ignored) < 0)
		salvage->state_dir[0] = '\0';
	if (strcmp(line->key, "mode") == 0 && strcasecmp(line->value, "enforce") == 0)
		salvage->observe = false;
}

static int search_file(void *context, const char *path, struct error *ignored)
{
	const struct search *search = context;
	char *text = trust_path(path, ignored) == 0 ? read_whole(path) : NULL;
	char *rest =
		text && text_after(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
	bool section_applies = true;
	struct config_line parts;

	for (char *line; (line = strsep(&rest, "\r\n"));) {
		search->salvage->observe |= section_applies && means_to_observe(line);

		const bool sound = config_line_split(line, &parts, ignored) == 0;

		if (parts.is_heading)
			section_applies = sound && config_section_applies(&parts, search->node);
		else if (sound && section_applies && parts.key)
			take_setting(search, &parts);
	}
	free(text);
	return 0;
}

void config_salvage(const char *file, const char *node, struct salvage *salvage)
{
	struct error ignored;

	salvage->state_dir[0] = '\0';
	salvage->observe = false;
	config_each_file(file, search_file, &(struct search){ node, salvage }, &ignored);
}

bool config_recall_state_dir(const char *file, const char *node, char path[PATH_MAX])
{
	char value[PATH_MAX] = "";
	struct error ignored;

	return config_state_link(file, path) && readlink(path, value, sizeof(value) - 1) > 0 &&
	       config_expand_path(path, value, node, &ignored) == 0;
}

void config_guess_state_dir(const char *file, const char *node, char path[PATH_MAX])
{
	struct salvage salvage;

	config_salvage(file, node, &salvage);
	if (salvage.state_dir[0] || !config_recall_state_dir(file, node, path))
		snprintf(path, PATH_MAX, "%s",
			 salvage.state_dir[0] ? salvage.state_dir : DEFAULT_STATE_DIR);
}
