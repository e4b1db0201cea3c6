#include "base/mirror.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path_walk.h"
#include "base/text.h"

struct way {
	const struct mirror *mirror;
	int root_fd;
};

static bool is_empty(int fd)
{
	DIR *folder = fdopendir(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	size_t entries = 0;

	if (!folder)
		return false;
	while (readdir(folder))
		entries++;
	closedir(folder);
	return entries <= 2;
}

static int claim(int fd, const char *folder, struct error *err)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || status.st_uid != geteuid())
		return error_set(err, "%s belongs to another user", folder);
	/* Looked at again once nobody else can add to it. */
	if (!is_empty(fd) || fchmod(fd, 0700) < 0 || !is_empty(fd))
		return error_set(err, "%s is not empty; name a new folder", folder);
	return 0;
}

int mirror_open(struct mirror *mirror, const char *folder, struct error *err)
{
	if (mkdir(folder, 0700) < 0 && errno != EEXIST)
		return error_from_errno(err, "cannot create %s", folder);
	mirror->fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (mirror->fd < 0)
		return error_from_errno(err, "cannot open %s", folder);
	mirror->failure = mmap(NULL, sizeof(*mirror->failure), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (mirror->failure == MAP_FAILED)
		error_from_errno(err, "cannot map memory");
	else if (claim(mirror->fd, folder, err) == 0)
		return 0;
	close(mirror->fd);
	return -1;
}

int mirror_close(struct mirror *mirror, struct error *err)
{
	const int failure = *mirror->failure;

	munmap(mirror->failure, sizeof(*mirror->failure));
	close(mirror->fd);
	errno = failure;
	return failure ? error_from_errno(err, "a file could not be written") : 0;
}

/* Another reader may have come the same way, or found the file unreadable before. */
static void note_result(const struct mirror *mirror, int result)
{
	if (result < 0 && errno != EEXIST && errno != EISDIR && !*mirror->failure)
		*mirror->failure = errno;
}

/* `path` holds no link but at its end, so nothing is written through one. */
static int copy_step(void *context, const char *path, const struct stat *status,
		     struct error *err UNUSED)
{
	const struct way *way = context;
	char target[PATH_MAX] = "";

	if (S_ISDIR(status->st_mode))
		note_result(way->mirror, mkdirat(way->mirror->fd, path + 1, 0755));
	if (S_ISLNK(status->st_mode) &&
	    readlinkat(way->root_fd, path + 1, target, sizeof(target) - 1) > 0)
		note_result(way->mirror, symlinkat(target, way->mirror->fd, path + 1));
	return 0;
}

static bool copy_way(const struct mirror *mirror, int root_fd, const char *path,
		     char resolved[PATH_MAX])
{
	struct error missing;

	return path_walk(root_fd, path, copy_step, &(struct way){ mirror, root_fd }, resolved,
			 &missing) == 0;
}

void mirror_way(const struct mirror *mirror, int root_fd, const char *path)
{
	const int saved = errno;
	char resolved[PATH_MAX];

	copy_way(mirror, root_fd, path, resolved);
	errno = saved;
}

static void write_file(const struct mirror *mirror, const char *path, const char *bytes,
		       size_t size)
{
	const int fd = openat(mirror->fd, path,
			      O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);

	note_result(mirror, fd);
	if (fd >= 0) {
		note_result(mirror, file_write_all(fd, bytes, size));
		note_result(mirror, close(fd));
	}
}

void mirror_file(const struct mirror *mirror, int root_fd, const char *path, const char *bytes,
		 size_t size)
{
	const int saved = errno;
	char resolved[PATH_MAX];

	if (copy_way(mirror, root_fd, path, resolved)) {
		if (bytes)
			write_file(mirror, resolved, bytes, size);
		else
			note_result(mirror, mkdirat(mirror->fd, resolved, 0755));
	}
	errno = saved;
}

void mirror_add(const struct mirror *mirror, const char *path, const char *bytes, size_t size)
{
	char folder[PATH_MAX];

	TEXT_FORMAT(folder, "%.*s", (int)strcspn(path, "/"), path);
	if (strchr(path, '/'))
		note_result(mirror, mkdirat(mirror->fd, folder, 0755));
	write_file(mirror, path, bytes, size);
}
