#include "config/files.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "config/usual_paths.h"

/* With its slash. */
static int folder_length(const char *file)
{
	return (int)(basename(file) - file);
}

bool config_is_drop_in_name(const char *name)
{
	return fnmatch("*.conf", name, FNM_PERIOD) == 0;
}

static int is_drop_in(const struct dirent *entry)
{
	return config_is_drop_in_name(entry->d_name);
}

/* Not alphasort, which goes by the locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int each_drop_in(const char *file, config_file_visitor *visit, void *context,
			struct error *err)
{
	struct dirent **entries = NULL;
	char folder[PATH_MAX];
	char path[PATH_MAX];
	int rc = 0;

	if (!TEXT_FORMAT(folder, "%.*s" DROP_IN_FOLDER, folder_length(file), file))
		return error_set(err, "the path %s is too long", file);

	const int count = scandir(folder, &entries, is_drop_in, by_name);

	if (count < 0)
		return errno == ENOENT ? 0 : error_from_errno(err, "cannot list %s", folder);
	for (int i = 0; i < count; i++) {
		if (rc == 0)
			rc = TEXT_FORMAT(path, "%s/%s", folder, entries[i]->d_name)
				     ? visit(context, path, err)
				     : error_set(err, "a path in %s is too long", folder);
		free(entries[i]);
	}
	free(entries);
	return rc;
}

int config_each_file(const char *file, config_file_visitor *visit, void *context, struct error *err)
{
	const char *path = file ? file : DEFAULT_CONFIG_FILE;
	char target = '\0';
	/* A dangling link is a config that is out of reach, not one that was never written. */
	const bool exists = file || readlink(path, &target, 1) >= 0 || errno != ENOENT;

	if (exists && visit(context, path, err) < 0)
		return -1;
	return each_drop_in(path, visit, context, err);
}

bool config_state_link(const char *file, char path[PATH_MAX])
{
	file = file ? file : DEFAULT_CONFIG_FILE;
	path[0] = '\0';
	return text_append(path, PATH_MAX, "%.*s.%s.state_dir", folder_length(file), file,
			   basename(file));
}
