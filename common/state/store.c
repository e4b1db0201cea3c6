#include "state/store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "model/facts_json.h"
#include "state/document.h"
#include "state/state_json.h"

static int decode_state(void *state, const json_t *document, struct error *err)
{
	return state_from_json(state, document, err);
}

/* A run reads the state before its survey and again under the lock, and parsing is most of that. */
static struct {
	struct file_text text;
	struct state state;
} last_read;

static bool is_last_read(const struct file_text *text)
{
	return text->bytes && last_read.text.bytes && text->length == last_read.text.length &&
	       memcmp(text->bytes, last_read.text.bytes, text->length) == 0;
}

static int decode_text(const char *folder, struct file_text text, struct error *err)
{
	free(last_read.text.bytes);
	state_free(&last_read.state);
	memset(&last_read, 0, sizeof(last_read));
	if (document_decode(folder, STATE_FILE, &text, decode_state, &last_read.state, err) < 0) {
		free(text.bytes);
		return -1;
	}
	last_read.text = text;
	return 0;
}

int store_read(const char *folder, struct state *state, struct error *err)
{
	*state = (struct state){ 0 };
	if (!folder[0])
		return 0;

	const struct file_text text = document_read_text(folder, STATE_FILE, err);

	if (!text.bytes)
		return err->code == ENOENT ? 0 : -1;
	if (is_last_read(&text))
		free(text.bytes);
	else if (decode_text(folder, text, err) < 0)
		return -1;
	state_copy(state, &last_read.state);
	return 0;
}

static bool same_member(const json_t *a, const json_t *b, const char *key)
{
	const json_t *in_a = json_object_get(a, key);
	const json_t *in_b = json_object_get(b, key);

	return in_a == in_b || json_equal(in_a, in_b);
}

/* Only this much is worth making a job wait for the disk. */
static bool must_outlive_crash(const struct state *state, const json_t *before, const json_t *after)
{
	return state->faults.count || state->drain.reason[0] ||
	       !same_member(before, after, "inventory") || !same_member(before, after, "pauses");
}

static int save_if_changed(const char *folder, const struct state *state,
			   const struct state *loaded, struct error *err)
{
	json_t *before = state_to_json(loaded);
	json_t *after = state_to_json(state);
	int rc = 0;

	if (!json_equal(before, after))
		rc = document_write(folder, STATE_FILE, after,
				    must_outlive_crash(state, before, after), err);
	json_decref(before);
	json_decref(after);
	return rc;
}

int store_update(const char *folder, struct state *state,
		 void (*change)(struct state *state, void *context), void *context,
		 struct error *err)
{
	const int lock_fd = document_lock(folder, err);
	struct error ignored;
	struct state loaded;
	int rc = store_read(folder, &loaded, lock_fd < 0 ? &ignored : err);

	if (lock_fd < 0)
		rc = -1;
	else if (rc < 0 && err->code == EBADMSG)
		rc = document_set_aside(folder, STATE_FILE, "the state", err);
	state_copy(state, &loaded);
	change(state, context);
	if (rc == 0 && !state_is_untouched(state, &loaded))
		rc = save_if_changed(folder, state, &loaded, err);
	state_free(&loaded);
	if (lock_fd >= 0)
		close(lock_fd);
	return rc;
}

static void add_stuck(struct state *state, void *stuck)
{
	state_update_stuck(state, stuck);
}

void store_add_stuck(const char *folder, const struct stuck_readers *stuck)
{
	struct state state;
	struct error ignored;

	if (!folder[0] || !stuck->count)
		return;
	store_update(folder, &state, add_stuck, (void *)stuck, &ignored);
	state_free(&state);
}

bool store_read_facts(const char *folder, const char *name, const json_t *key, struct facts *facts)
{
	struct error ignored;
	json_t *cache = folder[0] ? document_read(folder, name, &ignored) : NULL;
	const bool usable = json_equal(json_object_get(cache, "key"), key) &&
			    facts_merge_json(facts, json_object_get(cache, "facts"), &ignored) == 0;

	json_decref(cache);
	return usable;
}

void store_write_facts(const char *folder, const char *name, json_t *key, const struct facts *facts)
{
	struct error ignored;
	const int lock_fd = folder[0] ? document_try_lock(folder, &ignored) : -1;
	json_t *cache =
		must_allocate(json_pack("{sOso}", "key", key, "facts", facts_to_json(facts)));

	if (lock_fd >= 0) {
		document_write(folder, name, cache, false, &ignored);
		close(lock_fd);
	}
	json_decref(cache);
}

int store_write_text(const char *folder, const char *name, const char *text, struct error *err)
{
	const int lock_fd = document_lock(folder, err);

	if (lock_fd < 0)
		return -1;

	const int rc = file_replace(folder, name, text, &(struct file_manner){ .mode = 0644 }, err);

	close(lock_fd);
	return rc;
}
