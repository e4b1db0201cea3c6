#include "config/state_dir.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "config/syntax.h"
#include "config/usual_paths.h"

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

bool state_dir_find(const char *file, const char *node, char path[PATH_MAX])
{
	char *text = read_whole(file ? file : DEFAULT_CONFIG_FILE);
	char *rest =
		text && text_after(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
	bool sound = true;
	bool section_applies = true;
	struct config_line parts;
	struct error ignored;

	snprintf(path, PATH_MAX, "%s", DEFAULT_STATE_DIR);
	for (char *line; sound && (line = strsep(&rest, "\r\n"));) {
		sound = config_line_split(line, &parts, &ignored) == 0;
		if (sound && parts.hosts)
			section_applies = hostlist_has(parts.hosts, node);
		else if (sound && section_applies && parts.key &&
			 strcmp(parts.key, "state_dir") == 0)
			sound = config_expand_path(path, parts.value, node, &ignored) == 0;
	}
	free(text);
	return sound;
}
