#include "state/store.h"

#include <errno.h>
#include <unistd.h>

#include "model/facts_json.h"
#include "state/document.h"
#include "state/state_json.h"

#define STATE_FILE "state.json"

static int decode_state(void *state, const json_t *document, struct error *err)
{
	return state_from_json(state, document, err);
}

int store_read(const char *folder, struct state *state, struct error *err)
{
	*state = (struct state){ 0 };
	if (document_load(folder, STATE_FILE, decode_state, state, err) == 0)
		return 0;
	state_free(state);
	*state = (struct state){ 0 };
	return -1;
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

int store_update(const char *folder, struct state *state,
		 void (*change)(struct state *state, void *context), void *context,
		 struct error *err)
{
	const int lock_fd = document_lock(folder, err);
	struct error ignored;
	int rc = store_read(folder, state, lock_fd < 0 ? &ignored : err);

	if (lock_fd < 0)
		rc = -1;
	else if (rc < 0 && err->code == EBADMSG)
		rc = document_set_aside(folder, STATE_FILE, "the state", err);

	json_t *before = state_to_json(state);

	change(state, context);

	json_t *after = state_to_json(state);

	if (rc == 0 && !json_equal(before, after))
		rc = document_write(folder, STATE_FILE, after,
				    must_outlive_crash(state, before, after), err);
	json_decref(before);
	json_decref(after);
	if (lock_fd >= 0)
		close(lock_fd);
	return rc;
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
	const int lock_fd = document_lock(folder, &ignored);
	json_t *cache =
		must_allocate(json_pack("{sOso}", "key", key, "facts", facts_to_json(facts)));

	if (lock_fd >= 0) {
		document_write(folder, name, cache, false, &ignored);
		close(lock_fd);
	}
	json_decref(cache);
}
