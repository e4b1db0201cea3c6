#include "base/file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"

int file_open_regular(const char *path, struct error *err)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return error_from_errno(err, "cannot open %s", path);
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode)) {
		close(fd);
		return error_set(err, "%s is not a regular file", path);
	}
	return fd;
}

static int read_up_to(int fd, struct file_text *text, size_t size)
{
	while (text->length < size) {
		const ssize_t got = read(fd, text->bytes + text->length, size - text->length);

		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return -1;
		if (got > 0)
			text->length += (size_t)got;
	}
	return 0;
}

struct file_text file_read_and_close(int fd, const char *name, struct error *err)
{
	struct file_text text = { .bytes = NULL };
	struct stat status = { .st_size = 0 };

	if (fstat(fd, &status) == 0 && status.st_size > (off_t)FILE_LIMIT_MIB << 20) {
		error_set(err, "%s is larger than %d MiB", name, FILE_LIMIT_MIB);
		err->code = EFBIG;
	} else if (!(text.bytes = malloc((size_t)status.st_size + 1)) ||
		   read_up_to(fd, &text, (size_t)status.st_size) < 0) {
		error_from_errno(err, "cannot read %s", name);
		free(text.bytes);
		text.bytes = NULL;
	}
	close(fd);
	return text;
}

int file_make_folders(const char *path, struct error *err)
{
	char partial[PATH_MAX];

	if (access(path, F_OK) == 0)
		return 0;
	if (!TEXT_FORMAT(partial, "%s/", path))
		return error_set(err, "the path %s is too long", path);

	const mode_t umask_before = umask(022);
	int rc = 0;

	for (char *slash = partial; rc == 0 && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		if (mkdir(partial, 0755) < 0 && errno != EEXIST)
			rc = error_from_errno(err, "cannot create %s", partial);
		*slash = '/';
	}
	umask(umask_before);
	return rc;
}

int file_write_all(int fd, const char *bytes, size_t size)
{
	while (size) {
		const ssize_t written = write(fd, bytes, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return -1;
		bytes += written;
		size -= (size_t)written;
	}
	return 0;
}

static struct posix_acl_xattr_entry acl_entry(uint16_t tag, uint16_t permissions, uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(permissions), htole32(id) };
}

int file_let_read(int fd, uid_t reader)
{
	const uint32_t nobody = (uint32_t)ACL_UNDEFINED_ID;
	const struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { acl_entry(ACL_USER_OBJ, ACL_READ | ACL_WRITE, nobody),
		    acl_entry(ACL_USER, ACL_READ, reader), acl_entry(ACL_GROUP_OBJ, 0, nobody),
		    acl_entry(ACL_MASK, ACL_READ, nobody), acl_entry(ACL_OTHER, 0, nobody) } };

	return fsetxattr(fd, "system.posix_acl_access", &acl, sizeof(acl), 0);
}

static int set_access(int fd, const struct file_manner *manner)
{
	if (fchmod(fd, manner->mode) < 0)
		return -1;
	if (manner->reader && manner->reader != geteuid() && file_let_read(fd, manner->reader) < 0)
		return errno == ENOTSUP ? 0 : -1;
	return 0;
}

int file_replace(const char *folder, const char *name, const char *text,
		 const struct file_manner *manner, struct error *err)
{
	const bool durable = manner->durable;
	char draft[NAME_MAX + 1];
	const int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int rc = 0;

	if (folder_fd < 0)
		return error_from_errno(err, "cannot open %s", folder);
	TEXT_FORMAT(draft, "%s.new", name);
	unlinkat(folder_fd, draft, 0);

	const int fd = openat(folder_fd, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0 || set_access(fd, manner) < 0 || file_write_all(fd, text, strlen(text)) < 0 ||
	    (durable && fsync(fd) < 0))
		rc = error_from_errno(err, "cannot write %s/%s", folder, name);
	/* A network file system may report a full disk only now. */
	if (fd >= 0 && close(fd) < 0 && rc == 0)
		rc = error_from_errno(err, "cannot write %s/%s", folder, name);
	if (rc == 0 && renameat(folder_fd, draft, folder_fd, name) < 0)
		rc = error_from_errno(err, "cannot replace %s/%s", folder, name);
	if (rc < 0)
		unlinkat(folder_fd, draft, 0);
	else if (durable)
		fsync(folder_fd);
	close(folder_fd);
	return rc;
}

void file_reserve_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return;
}

int file_in_memory(const char *text, struct error *err)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);

	if (fd >= 0 && file_write_all(fd, text, strlen(text)) == 0 && lseek(fd, 0, SEEK_SET) == 0)
		return fd;
	error_from_errno(err, "cannot hand the input over");
	if (fd >= 0)
		close(fd);
	return -1;
}

int file_open_input(const char *path, const char **name, struct error *err)
{
	const bool from_stdin = strcmp(path, "-") == 0;
	const int fd = from_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);

	*name = from_stdin ? "standard input" : path;
	return fd < 0 ? error_from_errno(err, "cannot open %s", *name) : fd;
}
