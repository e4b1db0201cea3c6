#include "state/document.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/file.h"
#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "base/trust.h"

#define LOCK_FILE "lock"
#define LOCK_WAIT_MS 2000
#define LONGEST_LINE_MS 10000
#define LONGEST_PAUSE_MS 20
#define WHOLE_FILE (-1)

struct file_text document_read_text(const char *folder, const char *name, struct error *err)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/%s", folder, name);

	const int fd = trust_path(folder, err) < 0 ? -1 : file_open_regular(path, err);
	const struct file_text text =
		fd < 0 ? (struct file_text){ .bytes = NULL } : file_read_and_close(fd, path, err);

	if (!text.bytes && err->code == EFBIG)
		err->code = EBADMSG;
	return text;
}

static json_t *parse(const char *folder, const char *name, const struct file_text *text,
		     struct error *err)
{
	json_error_t why;
	json_t *document = json_loadb(text->bytes, text->length, 0, &why);

	if (!document) {
		error_set(err, "%s/%s:%d: %s", folder, name, why.line, why.text);
		err->code = EBADMSG;
	}
	return document;
}

json_t *document_read(const char *folder, const char *name, struct error *err)
{
	const struct file_text text = document_read_text(folder, name, err);
	json_t *document = text.bytes ? parse(folder, name, &text, err) : NULL;

	free(text.bytes);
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

static int try_lock(int fd, int64_t part)
{
	struct flock byte = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = part, .l_len = 1
	};

	return part == WHOLE_FILE ? flock(fd, LOCK_EX | LOCK_NB) : fcntl(fd, F_OFD_SETLK, &byte);
}

static pid_t last_to_wait(int fd)
{
	pid_t pid = 0;

	return pread(fd, &pid, sizeof(pid), 0) == sizeof(pid) ? pid : 0;
}

/* Hundreds of prologs may be in line, so the wait goes on while the lock changes hands. Each that
 * gets it after waiting shows that with its pid. Sets errno. */
static int wait_for_lock(int fd, int64_t part, struct deadline deadline)
{
	const struct deadline latest = deadline_in(deadline_left(deadline) ? LONGEST_LINE_MS : 0);
	const pid_t own = getpid();
	pid_t last = last_to_wait(fd);

	for (int64_t pause_ms = 1; try_lock(fd, part) < 0;
	     pause_ms += pause_ms < LONGEST_PAUSE_MS) {
		if (errno != EWOULDBLOCK)
			return -1;
		if (!deadline_left(deadline) && last_to_wait(fd) != last) {
			last = last_to_wait(fd);
			deadline = deadline_within(latest, LOCK_WAIT_MS);
		}
		if (!deadline_left(deadline)) {
			errno = EWOULDBLOCK;
			return -1;
		}
		deadline_sleep_until(deadline_in(pause_ms));
	}

	const ssize_t written UNUSED = pwrite(fd, &own, sizeof(own), 0);

	return 0;
}

static int lock_by(struct deadline deadline, const char *folder, int64_t part, struct error *err)
{
	char path[PATH_MAX];

	if (!TEXT_FORMAT(path, "%s/%s", folder, LOCK_FILE))
		return error_set(err, "the path %s is too long", folder);
	if (file_make_folders(folder, err) < 0 || trust_path(folder, err) < 0)
		return -1;

	const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd < 0)
		return error_from_errno(err, "cannot open %s", path);
	if (try_lock(fd, part) == 0 || wait_for_lock(fd, part, deadline) == 0)
		return fd;
	error_from_errno(err, "cannot lock %s", path);
	close(fd);
	return -1;
}

int document_lock(const char *folder, struct error *err)
{
	return lock_by(deadline_in(LOCK_WAIT_MS), folder, WHOLE_FILE, err);
}

int document_try_lock(const char *folder, struct error *err)
{
	return lock_by(deadline_in(0), folder, WHOLE_FILE, err);
}

int document_lock_part(const char *folder, int64_t part, struct error *err)
{
	return lock_by(deadline_in(LOCK_WAIT_MS), folder, part, err);
}

int document_set_aside(const char *folder, const char *name, const char *what, struct error *err)
{
	char from[PATH_MAX];
	char to[PATH_MAX];

	TEXT_FORMAT(from, "%s/%s", folder, name);
	TEXT_FORMAT(to, "%s.corrupt", from);
	if (rename(from, to) < 0)
		return error_from_errno(err, "cannot set the corrupt %s aside", from);
	log_error("%s is corrupt (%s); it is now %s, and a new one is started", what, err->text,
		  to);
	return 0;
}

int document_decode(const char *folder, const char *name, const struct file_text *text,
		    int (*decode)(void *context, const json_t *document, struct error *err),
		    void *context, struct error *err)
{
	json_t *document = parse(folder, name, text, err);

	if (!document)
		return -1;

	const int rc = decode(context, document, err);

	json_decref(document);
	if (rc == 0)
		return 0;
	err->code = err->code ? err->code : EBADMSG;
	return error_prefix(err, "%s/%s", folder, name);
}

int document_load(const char *folder, const char *name,
		  int (*decode)(void *context, const json_t *document, struct error *err),
		  void *context, struct error *err)
{
	if (!folder[0])
		return 0;

	const struct file_text text = document_read_text(folder, name, err);

	if (!text.bytes)
		return err->code == ENOENT ? 0 : -1;

	const int rc = document_decode(folder, name, &text, decode, context, err);

	free(text.bytes);
	return rc;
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

static int is_numbered(const struct dirent *entry)
{
	return text_matches_glob("[0-9][0-9][0-9][0-9][0-9][0-9]*.json", entry->d_name);
}

void document_list_numbered(const char *folder, struct file_names *names)
{
	struct dirent **files = NULL;
	const int count = scandir(folder, &files, is_numbered, alphasort);

	for (int i = 0; i < count; i++) {
		struct file_name *name = LIST_APPEND(names);

		TEXT_FORMAT(name->text, "%s", files[i]->d_name);
		free(files[i]);
	}
	free(files);
}

/* Make room for one more, and return its number. */
static int64_t prune_numbered(const char *folder, size_t most)
{
	struct file_names names = { 0 };
	int64_t last = 0;
	char path[PATH_MAX];

	document_list_numbered(folder, &names);
	for (size_t i = 0; i < names.count; i++) {
		text_leading_integer(names.items[i].text, &last);
		if (names.count - i >= most &&
		    TEXT_FORMAT(path, "%s/%s", folder, names.items[i].text))
			unlink(path);
	}
	LIST_FREE(&names);
	return last < INT32_MAX ? last + 1 : 1;
}

static int write_numbered(const char *folder, size_t most, const json_t *document,
			  struct file_name *name, struct error *err)
{
	if (mkdir(folder, 0700) < 0 && errno != EEXIST)
		return error_from_errno(err, "cannot create %s", folder);
	if (trust_path(folder, err) < 0)
		return -1;
	TEXT_FORMAT(name->text, "%06lld.json", (long long)prune_numbered(folder, most));
	return document_write(folder, name->text, document, true, err);
}

int document_add_numbered(const char *folder, const char *subfolder, size_t most,
			  const json_t *document, struct file_name *name, struct error *err)
{
	const int lock_fd = document_lock(folder, err);
	char path[PATH_MAX];

	if (lock_fd < 0)
		return -1;
	TEXT_FORMAT(path, "%s/%s", folder, subfolder);

	const int rc = write_numbered(path, most, document, name, err);

	close(lock_fd);
	return rc;
}
