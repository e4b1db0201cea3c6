#include "base/trust.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/path_walk.h"
#include "base/text.h"

static int refuse_writable(const char *path, const struct stat *status, struct error *err)
{
	if (status->st_mode & (S_IWGRP | S_IWOTH))
		return error_set(err, "%s has mode %04o, so others can write to it; run chmod go-w",
				 path, status->st_mode & 07777);
	return 0;
}

struct inspection {
	uid_t *owner;  /* NULL unless a set-user-ID program may be another user's */
	char *culprit; /* PATH_MAX bytes for the last path inspected, or NULL */
	uid_t user;    /* who is trusted as root is */
};

static void blame(const struct inspection *inspection, const char *path)
{
	if (inspection->culprit)
		text_copy(inspection->culprit, PATH_MAX, path);
}

static int inspect(void *context, const char *path, const struct stat *status, struct error *err)
{
	const struct inspection *inspection = context;

	blame(inspection, path);
	if (inspection->owner && S_ISREG(status->st_mode) && (status->st_mode & S_ISUID))
		*inspection->owner = status->st_uid;
	else if (status->st_uid != 0 && status->st_uid != inspection->user)
		return error_set(err, "%s belongs to uid %u, not to root", path, status->st_uid);
	if (S_ISLNK(status->st_mode) || (S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX)))
		return 0;
	return refuse_writable(path, status, err);
}

static int trust(const char *path, bool for_root, struct inspection *inspection, struct error *err)
{
	char absolute[PATH_MAX] = "";
	char resolved[PATH_MAX];
	struct stat status;

	if (stat(path, &status) < 0)
		return error_from_errno(err, "cannot use %s", path);
	if (!for_root)
		return 0;
	if (path[0] != '/' && !getcwd(absolute, sizeof(absolute)))
		return error_from_errno(err, "cannot find the working directory");
	if (!TEXT_APPEND(absolute, "/%s", path))
		return error_set(err, "the path %s is too long", path);

	const int root_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root_fd < 0)
		return error_from_errno(err, "cannot open /");

	const int rc = path_walk(root_fd, absolute, inspect, inspection, resolved, err);

	close(root_fd);
	/* Stickiness protects a folder's present entries, not the ones that we would add. */
	if (rc < 0 || refuse_writable(path, &status, err) < 0)
		return error_prefix(err, "refusing %s as root", path);
	return 0;
}

int trust_path(const char *path, struct error *err)
{
	return trust(path, geteuid() == 0, &(struct inspection){ .owner = NULL }, err);
}

int trust_path_of_user(const char *path, uid_t user, struct error *err)
{
	return trust(path, geteuid() == 0, &(struct inspection){ .user = user }, err);
}

int trust_path_for_root(const char *path, char culprit[PATH_MAX], struct error *err)
{
	struct inspection inspection = { .culprit = culprit };

	text_copy(culprit, PATH_MAX, path);
	return trust(path, true, &inspection, err);
}

int trust_setuid_program(const char *path, uid_t *owner, struct error *err)
{
	*owner = 0;
	return trust(path, geteuid() == 0, &(struct inspection){ .owner = owner }, err);
}
