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
#include "base/text_buffer.h"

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
	if (path_walk(root->fd, path, NULL, NULL, resolved, &err) < 0) {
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

/* The folder of the last file. Most of the cost of a read is the way to its device. */
static struct {
	const struct sysroot *root;
	char path[PATH_MAX];
	int fd;
} burst;

void sysroot_begin_burst(const struct sysroot *root)
{
	burst.root = root;
	burst.fd = -1;
	burst.path[0] = '\0';
}

/* Returns false if the file is to be opened the long way. */
static bool open_in_burst(const struct sysroot *root, const char *path, int *fd)
{
	const char *slash = strrchr(path, '/');
	const size_t length = slash ? (size_t)(slash - path) : 0;
	struct stat status;

	if (burst.root != root || !length)
		return false;
	if (strncmp(burst.path, path, length) != 0 || burst.path[length]) {
		if (burst.fd >= 0)
			close(burst.fd);
		*(char *)mempcpy(burst.path, path, length) = '\0';
		burst.fd = open_inside(root, burst.path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	}
	if (burst.fd < 0 ||
	    (!root->live && (fstatat(burst.fd, slash + 1, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
			     !S_ISREG(status.st_mode))))
		return false;
	*fd = openat(burst.fd, slash + 1, READ_FLAGS | (root->live ? 0 : O_NOFOLLOW));
	return true;
}

static int open_for_reading(const struct sysroot *root, const char *path)
{
	int fd = -1;

	if (open_in_burst(root, path, &fd))
		return fd;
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

/* A file that is missing, or not ours to read, is left out. */
static void mirror_result(const struct sysroot *root, const char *path, const char *bytes,
			  ssize_t size)
{
	if (!root->mirror)
		return;
	if (size >= 0 || (errno != ENOENT && errno != EACCES && errno != EPERM))
		mirror_file(root->mirror, root->fd, path, size < 0 ? NULL : bytes, (size_t)size);
}

bool sysroot_has(const struct sysroot *root, const char *format, ...)
{
	char path[PATH_MAX];
	struct stat status;

	FORMAT_PATH(path, format);

	const int fd = open_inside(root, path, O_PATH | O_CLOEXEC);

	if (fd < 0 || close_with(fd, fstat(fd, &status)) < 0)
		return false;
	if (root->mirror && S_ISDIR(status.st_mode))
		mirror_way(root->mirror, root->fd, path);
	else if (root->mirror)
		sysroot_read(root, (char[PATH_MAX]){ "" }, PATH_MAX, "%s", path);
	return true;
}

int sysroot_read(const struct sysroot *root, char *buffer, size_t size, const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);

	const int fd = open_for_reading(root, path);
	/* sysfs and procfs hand over a small file whole. */
	const int got = fd < 0 ? -1 : close_with(fd, (int)read(fd, buffer, size - 1));

	buffer[got < 0 ? 0 : got] = '\0';
	mirror_result(root, path, buffer, got);
	return got;
}

struct line_tap {
	line_handler *handle;
	void *context;
	struct text_buffer *copy;
};

static int tap_line(void *context, char *line, size_t length, struct error *err)
{
	const struct line_tap *tap = context;

	if (tap->copy)
		text_buffer_add_line(tap->copy, line);
	return tap->handle(tap->context, line, length, err);
}

int sysroot_read_lines(const struct sysroot *root, line_handler *handle, void *context,
		       const char *format, ...)
{
	struct text_buffer copy = { 0 };
	struct line_tap tap = { handle, context, root->mirror ? &copy : NULL };
	struct error err = { 0 };
	char path[PATH_MAX];

	FORMAT_PATH(path, format);

	const int fd = open_for_reading(root, path);
	const int rc = fd < 0 ? -1 : close_with(fd, lines_read(fd, path, tap_line, &tap, &err));

	if (fd >= 0 && rc < 0)
		errno = err.code ? err.code : EIO;
	mirror_result(root, path, copy.text ? copy.text : "", rc < 0 ? -1 : (ssize_t)copy.length);
	free(copy.text);
	return rc;
}

int sysroot_read_link(const struct sysroot *root, char target[PATH_MAX], const char *format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, format);

	if (root->mirror)
		mirror_way(root->mirror, root->fd, path);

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

/* Files are copied only when they are read, as reading some of them has an effect. */
static void mirror_listing(const struct sysroot *root, const char *folder,
			   const struct file_names *names)
{
	char path[PATH_MAX];

	mirror_way(root->mirror, root->fd, folder);
	LIST_EACH (name, names)
		if (TEXT_FORMAT(path, "%s/%s", folder, name->text))
			mirror_way(root->mirror, root->fd, path);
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
	if (root->mirror)
		mirror_listing(root, path, names);
	LIST_SORT(names, by_natural_order);
	errno = failure;
	return failure ? -1 : 0;
}
