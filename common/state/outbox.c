#include "state/outbox.h"

#include <limits.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "state/document.h"

#define FOLDER "unsent"
#define MOST_REPORTS 50
/* An hour and a day, at the usual interval. */
#define EAGER_CALLS 12
#define LAST_CALL 288

int outbox_add(const char *state_dir, json_t *report, struct error *err)
{
	json_t *entry = must_allocate(json_pack("{sisO}", "calls", 0, "report", report));
	struct file_name name;
	const int rc = document_add_numbered(state_dir, FOLDER, MOST_REPORTS, entry, &name, err);

	json_decref(entry);
	return rc;
}

/* Returns whether the entry is done with. */
static bool offer(const char *folder, const char *name, outbox_sender *send, void *context)
{
	struct error err;
	json_t *entry = document_read(folder, name, &err);
	const json_int_t calls = json_integer_value(json_object_get(entry, "calls")) + 1;
	const json_t *report = json_object_get(entry, "report");
	const bool taken = json_is_object(report) &&
			   (calls <= EAGER_CALLS || calls % EAGER_CALLS == 0) &&
			   send(context, report);
	const bool dropped = !taken && (!json_is_object(report) || calls >= LAST_CALL);

	if (dropped)
		log_error("%s/%s is dropped, and was never delivered", folder, name);
	if (!taken && !dropped) {
		json_object_set_new(entry, "calls", json_integer(calls));
		document_write(folder, name, entry, false, &err);
	}
	json_decref(entry);
	return taken || dropped;
}

void outbox_retry(const char *state_dir, outbox_sender *send, void *context)
{
	struct file_names names = { 0 };
	struct error busy;
	char folder[PATH_MAX];
	char path[PATH_MAX];

	TEXT_FORMAT(folder, "%s/" FOLDER, state_dir);

	/* The folder's own lock, as the state's must not wait for a command. */
	const int lock_fd = access(folder, F_OK) == 0 ? document_try_lock(folder, &busy) : -1;

	if (lock_fd < 0)
		return;
	document_list_numbered(folder, &names);
	LIST_EACH (name, &names)
		if (offer(folder, name->text, send, context) &&
		    TEXT_FORMAT(path, "%s/%s", folder, name->text))
			unlink(path);
	LIST_FREE(&names);
	close(lock_fd);
}
