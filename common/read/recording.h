/* What `collect` saves beside the files: the facts that come from none, how each tool ended, which
 * readers gave no answer, and the node's state. With it a snapshot is judged as the node was. */
#pragma once

#include "base/sysroot.h"
#include "state/state.h"

#define RECORDING_FILE "facts.json"

/* A zeroed recording is that of a run which neither records nor replays. */
struct recording {
	json_t *document;
	bool replaying;
};

void recording_start(struct recording *recording, const struct sysroot *root, const char *node,
		     bool asks_driver);
void recording_save(const struct recording *recording, const struct mirror *mirror);

/* Load a snapshot's recording, if it has one. */
int recording_load(struct recording *recording, const struct sysroot *root, struct error *err);
void recording_free(struct recording *recording);

/* Begin anew what is kept of the reader or tool `name`. Returns NULL unless this run records. */
json_t *recording_begin(const struct recording *recording, const char *name);

/* What has been kept of it, or NULL. */
json_t *recording_find(const struct recording *recording, const char *name);

/* One of the recording's own keys; NULL unless it is being replayed. */
json_t *recording_replayed(const struct recording *recording, const char *key);
