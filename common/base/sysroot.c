#include "base/sysroot.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef SYS_openat2
#include <linux/openat2.h>
#endif

#include "base/path_walk.h"
#include "base/text.h"

#define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

/* A path that does not fit becomes the empty path, which names no file. */
#define FORMAT_PATH(path, format)                                                     \
	do {                                                                          \
		va_list args;                                                         \
		va_start(args, format);                                               \
		if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path)) \
			(path)[0] = '\0';                                             \
		va_end(args);                                                         \
	} while (0)

int sysroot_open(struct sysroot *root, const char *path, struct error *err)
{
	root->fd = -1;
	if (realpath(path[0] ? path : "/", root->path))
		root->fd = open(root->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root->fd < 0)
		return error_from_errno(err, "cannot open the sysroot %s", path);
	root->live = strcmp(root->path, "/") == 0;
	return 0;
}

void sysroot_close(struct sysroot *root)
{
	if (root->fd >= 0)
		close(root->fd);
	root->fd = -1;
}

static int open_inside(const struct sysroot *root, const char *path, int flags)
{
	char resolved[PATH_MAX];
	struct error err;

	if (root->live)
		return openat(root->fd, path, flags);
#ifdef SYS_openat2
	const struct open_how how = { .flags = (unsigned int)flags, .resolve = RESOLVE_IN_ROOT };
	const int fd = (int)syscall(SYS_openat2, root->fd, path, &how, sizeof(how));

	/* Kernels before 5.6 lack the call, containers forbid it, and a rename can upset it. */
	if (fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != EAGAIN))
		return fd;
#endif
	if (path_walk(root->fd, path, NULL, resolved, &err) < 0) {
		errno = err.code;
		return -1;
	}
	return openat(root->fd, resolved, flags | O_NOFOLLOW);
}

/* Close `fd` without disturbing errno, and return `result`. */
static int close_with(int fd, int result)
{
	const int saved = errno;

	close(fd);
	errno = saved;
	return result;
}

static int open_for_reading(const struct sysroot *root, const char *path)
{
	if (!root->live) {
		/* Merely opening a device can have an effect, so look first. */
		const int place = open_inside(root, path, O_PATH | O_CLOEXEC);
		struct stat status;

		if (place < 0 || close_with(place, fstat(place, &status)) < 0)
			return -1;
		if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
			errno = ENOTSUP;
			return -1;
		}
	}
	return open_inside(root, path, READ_FLAGS);
}

int sysroot_open_file(const struct sysroot *root, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	return open_for_reading(root, path);
}

int sysroot_read(const struct sysroot *root, char *buffer, size_t size, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);
	buffer[0] = '\0';

	const int fd = open_for_reading(root, path);

	if (fd < 0)
		return -1;

	/* sysfs and procfs hand over a small file whole. */
	const ssize_t got = read(fd, buffer, size - 1);

	if (got >= 0)
		buffer[got] = '\0';
	return close_with(fd, (int)got);
}

int sysroot_read_link(const struct sysroot *root, char target[PATH_MAX], const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);

	char *name = strrchr(path, '/');

	if (!name) {
		errno = EINVAL;
		return -1;
	}
	*name++ = '\0';

	const int folder = open_inside(root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		return -1;

	const ssize_t length = readlinkat(folder, name, target, PATH_MAX - 1);

	target[length < 0 ? 0 : length] = '\0';
	return close_with(folder, length < 0 ? -1 : 0);
}

static int by_natural_order(const void *a, const void *b)
{
	return strverscmp(((const struct file_name *)a)->text, ((const struct file_name *)b)->text);
}

int sysroot_list(const struct sysroot *root, struct file_names *names, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);

	const int fd = open_inside(root, path, READ_FLAGS | O_DIRECTORY);

	if (fd < 0)
		return -1;

	DIR *folder = fdopendir(fd);
	const struct dirent *entry = NULL;

	if (!folder)
		return close_with(fd, -1);
	for (errno = 0; (entry = readdir(folder)); errno = 0) {
		if (entry->d_name[0] != '.') {
			struct file_name *name = LIST_APPEND(names);

			TEXT_FORMAT(name->text, "%s", entry->d_name);
		}
	}

	const int failure = errno;

	closedir(folder);
	LIST_SORT(names, by_natural_order);
	errno = failure;
	return failure ? -1 : 0;
}
