#include "state/store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/trust.h"
#include "model/facts_json.h"
#include "state/state_json.h"

#define STATE_FILE "state.json"
#define LOCK_FILE "lock"
#define LOCK_WAIT_MS 2000

/* err->code is ENOENT for a missing file, and EBADMSG for one that is not JSON. */
static json_t *read_document(const char *folder, const char *name, struct error *err)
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

static int write_document(const char *folder, const char *name, const json_t *document,
			  bool durable, struct error *err)
{
	char *text = must_allocate(json_dumps(document, JSON_COMPACT));
	const int rc = file_replace(folder, name, text, durable, err);

	free(text);
	return rc;
}

int store_read(const char *folder, struct state *state, struct error *err)
{
	*state = (struct state){ 0 };
	if (!folder[0])
		return 0;

	json_t *document = read_document(folder, STATE_FILE, err);

	if (!document)
		return err->code == ENOENT ? 0 : -1;

	const int rc = state_from_json(state, document, err);

	json_decref(document);
	if (rc < 0) {
		state_free(state);
		*state = (struct state){ 0 };
		err->code = err->code ? err->code : EBADMSG;
		error_prefix(err, "%s/%s", folder, STATE_FILE);
	}
	return rc;
}

/* Returns a descriptor whose closing unlocks. No other user can open the file to hold it. */
static int lock(const char *folder, struct error *err)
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

static int set_aside(const char *folder, struct error *err)
{
	char from[PATH_MAX];
	char to[PATH_MAX];

	TEXT_FORMAT(from, "%s/%s", folder, STATE_FILE);
	TEXT_FORMAT(to, "%s.corrupt", from);
	if (rename(from, to) < 0)
		return error_from_errno(err, "cannot set the corrupt %s aside", from);
	log_error("the state is corrupt (%s); it is now %s, and the node starts afresh", err->text,
		  to);
	return 0;
}

static bool same_member(const json_t *a, const json_t *b, const char *key)
{
	const json_t *in_a = json_object_get(a, key);
	const json_t *in_b = json_object_get(b, key);

	return in_a == in_b || json_equal(in_a, in_b);
}

int store_update(const char *folder, struct state *state,
		 void (*change)(struct state *state, void *context), void *context,
		 struct error *err)
{
	const int lock_fd = lock(folder, err);
	struct error ignored;
	int rc = store_read(folder, state, lock_fd < 0 ? &ignored : err);

	if (lock_fd < 0)
		rc = -1;
	else if (rc < 0 && err->code == EBADMSG)
		rc = set_aside(folder, err);

	json_t *before = state_to_json(state);

	change(state, context);

	json_t *after = state_to_json(state);

	/* Only what must outlive a crash is worth making a job wait for the disk. */
	if (rc == 0 && !json_equal(before, after))
		rc = write_document(folder, STATE_FILE, after,
				    state->faults.count || !same_member(before, after, "inventory"),
				    err);
	json_decref(before);
	json_decref(after);
	if (lock_fd >= 0)
		close(lock_fd);
	return rc;
}

bool store_read_facts(const char *folder, const char *name, const json_t *key, struct facts *facts)
{
	struct error ignored;
	json_t *cache = folder[0] ? read_document(folder, name, &ignored) : NULL;
	const bool usable = json_equal(json_object_get(cache, "key"), key) &&
			    facts_merge_json(facts, json_object_get(cache, "facts"), &ignored) == 0;

	json_decref(cache);
	return usable;
}

void store_write_facts(const char *folder, const char *name, json_t *key, const struct facts *facts)
{
	struct error ignored;
	const int lock_fd = lock(folder, &ignored);
	json_t *cache =
		must_allocate(json_pack("{sOso}", "key", key, "facts", facts_to_json(facts)));

	if (lock_fd >= 0) {
		write_document(folder, name, cache, false, &ignored);
		close(lock_fd);
	}
	json_decref(cache);
}
