/* The JSON files of the state directory, and its lock. Private to state/. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/file.h"
#include "base/sysroot.h"

#define STATE_FILE "state.json"

/* err->code is ENOENT for a missing file, and EBADMSG for one that is too large or not JSON. */
struct file_text document_read_text(const char *folder, const char *name, struct error *err);
json_t *document_read(const char *folder, const char *name, struct error *err);

/* Read a file and hand it to `decode`. A missing file, or an empty `folder`, is no error.
 * err->code is EBADMSG for a corrupt file, and ENOTSUP for one in a later format. */
int document_load(const char *folder, const char *name,
		  int (*decode)(void *context, const json_t *document, struct error *err),
		  void *context, struct error *err);

/* The same for a text that has been read already. */
int document_decode(const char *folder, const char *name, const struct file_text *text,
		    int (*decode)(void *context, const json_t *document, struct error *err),
		    void *context, struct error *err);

/* Fails with err->code ENOTSUP if the document's version is past `latest`. */
int document_check_version(const json_t *document, int latest, struct error *err);

/* Returns a descriptor whose closing unlocks. No other user can open the file to hold it. */
int document_lock(const char *folder, struct error *err);
int document_try_lock(const char *folder, struct error *err);

/* One of many locks in the same file, which have nothing to do with the one above. */
int document_lock_part(const char *folder, int64_t part, struct error *err);

/* These two need the lock. `durable` also waits for the disk. */
int document_write(const char *folder, const char *name, const json_t *document, bool durable,
		   struct error *err);

/* Rename a file that `err` says is corrupt, and log it as `what`. */
int document_set_aside(const char *folder, const char *name, const char *what, struct error *err);

/* Save a document under the next number in a subfolder that only its owner can open, and drop the
 * oldest past `most`. It takes the lock. Files go by number, as the clock may jump. */
int document_add_numbered(const char *folder, const char *subfolder, size_t most,
			  const json_t *document, struct file_name *name, struct error *err);

/* Oldest first. */
void document_list_numbered(const char *folder, struct file_names *names);
