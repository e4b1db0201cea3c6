#include "state/calm.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "state/document.h"

#define CALM_FILE "calm.json"

static const struct field fields[] = {
	FIELD(struct state, boot_id, "boot_id", FIELD_TEXT),
	FIELD(struct state, machine, "machine", FIELD_FACT),
	FIELD(struct state, log_cursor, "log_cursor", FIELD_FACT),
	{ 0 },
};

/* An admin or another release may replace the state, and know nothing of this file. */
static json_t *identify_state_file(const char *folder)
{
	char path[PATH_MAX];
	struct stat status;

	TEXT_FORMAT(path, "%s/" STATE_FILE, folder);
	if (stat(path, &status) < 0)
		return NULL;
	return json_pack("[IIII]", (json_int_t)status.st_ino, (json_int_t)status.st_size,
			 (json_int_t)status.st_ctim.tv_sec, (json_int_t)status.st_ctim.tv_nsec);
}

void calm_withdraw(const char *folder)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/" CALM_FILE, folder);
	unlink(path);
}

void calm_declare(const char *folder, const struct state *state)
{
	struct error ignored;

	if (state->faults.count || state->drain.reason[0] || state->drain.hold ||
	    state->pauses.count || state->stuck.count)
		return;

	json_t *document = codec_encode(json_object(), fields, state);

	json_object_set_new(document, "key", identify_state_file(folder));
	document_write(folder, CALM_FILE, document, false, &ignored);
	json_decref(document);
}

bool calm_read(const char *folder, struct state *state)
{
	struct error ignored;
	json_t *document = folder[0] ? document_read(folder, CALM_FILE, &ignored) : NULL;
	json_t *key = identify_state_file(folder);

	*state = (struct state){ 0 };

	const bool calm = json_equal(json_object_get(document, "key"), key) &&
			  codec_decode(document, fields, state, &ignored) == 0;

	json_decref(key);
	json_decref(document);
	return calm;
}
