#include "load/library.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/trust.h"
#include "base/words.h"

#define USUAL_FOLDERS                                                               \
	"/usr/lib64:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib:" \
	"/usr/local/lib:/usr/local/cuda/lib64:/opt/rocm/lib"

static void list_candidates(const struct source *source, const char *sonames, struct words *paths)
{
	struct words variables = { 0 };
	struct words folders = { 0 };
	struct words names = { 0 };

	words_split(&variables, source->config->probe.environment, " ");
	LIST_EACH (variable, &variables)
		if (text_after(*variable, "LD_LIBRARY_PATH="))
			words_split(&folders, strchr(*variable, '=') + 1, ":");
	if (source->root->live)
		words_split(&folders, USUAL_FOLDERS, ":");
	words_split(&names, sonames, " ");
	LIST_EACH (folder, &folders)
		LIST_EACH (name, &names)
			words_add(paths, "%s/%s", *folder, *name);
	words_free(&variables);
	words_free(&folders);
	words_free(&names);
}

int library_find(const struct source *source, const struct library *library, char path[PATH_MAX],
		 struct error *err)
{
	struct words paths = { 0 };
	int rc = error_set(err, "%.*s is not installed; %s can name it",
			   (int)strcspn(library->sonames, "."), library->sonames, library->key);

	err->code = ENOENT;
	if (library->configured[0])
		words_add(&paths, "%s", library->configured);
	else
		list_candidates(source, library->sonames, &paths);
	LIST_EACH (candidate, &paths) {
		if (rc == 0 || (!library->configured[0] && access(*candidate, F_OK) < 0))
			continue;
		path[0] = '\0';
		rc = text_append(path, PATH_MAX, "%s", *candidate)
			     ? trust_path(path, err)
			     : error_set(err, "%s: the path is too long", library->key);
	}
	words_free(&paths);
	return rc;
}
