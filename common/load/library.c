#include "load/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/trust.h"
#include "base/words.h"

#define LOADER_CACHE "/etc/ld.so.cache"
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

static bool may_be_in_search_path(const char *soname)
{
	void *program = dlopen(NULL, RTLD_LAZY);
	Dl_serinfo size;
	char path[PATH_MAX];

	if (!program || dlinfo(program, RTLD_DI_SERINFOSIZE, &size) < 0)
		return true;

	Dl_serinfo *search = must_allocate(malloc(size.dls_size + sizeof(size)));

	*search = size;

	bool found = dlinfo(program, RTLD_DI_SERINFO, search) < 0;
	const Dl_serpath *folders = search->dls_serpath;

	for (unsigned int i = 0; !found && i < search->dls_cnt; i++)
		found = TEXT_FORMAT(path, "%s/%s", folders[i].dls_name, soname) &&
			access(path, F_OK) == 0;
	free(search);
	return found;
}

/* Every format of the cache ends in a table of strings. With no cache, nothing can be ruled out. */
static bool may_be_in_cache(const char *soname)
{
	struct error ignored;
	const int fd = file_open_regular(LOADER_CACHE, &ignored);
	const struct file_text cache = fd < 0 ? (struct file_text){ .bytes = NULL }
					      : file_read_and_close(fd, LOADER_CACHE, &ignored);
	const bool found =
		!cache.bytes || memmem(cache.bytes, cache.length, soname, strlen(soname) + 1);

	free(cache.bytes);
	return found;
}

bool library_is_known_to_loader(const char *soname)
{
	return may_be_in_search_path(soname) || may_be_in_cache(soname);
}
