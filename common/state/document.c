#include "state/document.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/file.h"
#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "base/trust.h"

#define LOCK_FILE "lock"
#define LOCK_WAIT_MS 2000

json_t *document_read(const char *folder, const char *name, struct error *err)
{
	char path[PATH_MAX];
	json_error_t why;

	TEXT_FORMAT(path, "%s/%s", folder, name);

	const int fd = trust_path(folder, err) < 0 ? -1 : file_open_regular(path, err);

	if (fd < 0)
		return NULL;

	FILE *file = must_allocate(fdopen(fd, "r"));
	json_t *document = json_loadf(file, 0, &why);

	if (!document) {
		error_set(err, "%s:%d: %s", path, why.line, why.text);
		err->code = ferror(file) ? EIO : EBADMSG;
	}
	fclose(file);
	return document;
}

int document_write(const char *folder, const char *name, const json_t *document, bool durable,
		   struct error *err)
{
	char *text = must_allocate(json_dumps(document, JSON_COMPACT));
	const int rc = file_replace(folder, name, text,
				    &(struct file_manner){ .mode = 0644, .durable = durable }, err);

	free(text);
	return rc;
}

int document_lock(const char *folder, struct error *err)
{
	const struct deadline deadline = deadline_in(LOCK_WAIT_MS);
	char path[PATH_MAX];

	if (!TEXT_FORMAT(path, "%s/%s", folder, LOCK_FILE))
		return error_set(err, "the path %s is too long", folder);
	if (file_make_folders(folder, err) < 0 || trust_path(folder, err) < 0)
		return -1;

	const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_from_errno(err, "cannot open %s", path);
	while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
		if (errno != EWOULDBLOCK || !deadline_left(deadline)) {
			error_from_errno(err, "cannot lock %s", path);
			close(fd);
			return -1;
		}
		deadline_sleep_until(deadline_in(2));
	}
	return fd;
}

int document_set_aside(const char *folder, const char *name, const char *what, struct error *err)
{
	char from[PATH_MAX];
	char to[PATH_MAX];

	TEXT_FORMAT(from, "%s/%s", folder, name);
	TEXT_FORMAT(to, "%s.corrupt", from);
	if (rename(from, to) < 0)
		return error_from_errno(err, "cannot set the corrupt %s aside", from);
	log_error("%s is corrupt (%s); it is now %s, and the node starts afresh", what, err->text,
		  to);
	return 0;
}

int document_load(const char *folder, const char *name,
		  int (*decode)(void *context, const json_t *document, struct error *err),
		  void *context, struct error *err)
{
	if (!folder[0])
		return 0;

	json_t *document = document_read(folder, name, err);

	if (!document)
		return err->code == ENOENT ? 0 : -1;

	const int rc = decode(context, document, err);

	json_decref(document);
	if (rc == 0)
		return 0;
	err->code = err->code ? err->code : EBADMSG;
	return error_prefix(err, "%s/%s", folder, name);
}

int document_check_version(const json_t *document, int latest, struct error *err)
{
	const json_int_t version = json_integer_value(json_object_get(document, "version"));

	if (version < 1)
		return error_set(err, "it has no version");
	if (version <= latest)
		return 0;
	error_set(err, "its format is version %lld, and this release reads up to %d",
		  (long long)version, latest);
	err->code = ENOTSUP;
	return -1;
}
