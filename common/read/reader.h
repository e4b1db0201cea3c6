/* Readers: children that turn one part of the machine into facts and stream them to the parent,
 * a device a line, so that a hang loses only what had not arrived. */
#pragma once

#include "base/child.h"
#include "base/sysroot.h"
#include "catalog/catalog.h"
#include "config/config.h"
#include "parse/kernel_rules.h"
#include "state/state.h"

/* What every reader of one survey shares. */
struct source {
	const struct sysroot *root;
	const struct config *config;
	const struct catalog *catalog;
	const struct kernel_rules *rules;
	struct state *earlier; /* a reader that gets stuck is added to it */
	struct facts *facts;   /* a reader sees them as they were when it started */
};

/* Why a reader gave no complete answer. */
struct reader_trouble {
	struct error why;
	bool stuck_for_long; /* long enough to call its GPU broken */
};

struct reader {
	char name[READER_NAME_SIZE];
	/* Runs in the child. */
	void (*read)(const struct reader *reader);
	/* Runs in the parent if `read` did not finish, to mark what it owed as unreadable. */
	void (*missed)(const struct reader *reader, const struct reader_trouble *trouble);
	struct pci_address gpu; /* of a reader of one GPU */

	const struct source *source;
	int out_fd;
};

struct readers {
	LIST_OF(struct reader);
};

/* Run the readers side by side, merging what they send into source->facts. Empties the list. */
void readers_run(struct readers *readers, const struct source *source, struct deadline deadline);

/* In a reader: send `part` to the parent, and empty it. */
void reader_send(const struct reader *reader, struct facts *part);

/* Whether an earlier reader of this name is still stuck, so that no second one may start. */
bool reader_is_blocked(const struct source *source, const char *name,
		       struct reader_trouble *trouble);

/* After a child has run: remember it if it is stuck. Returns whether it exited. */
bool reader_account_for(const struct source *source, const char *name, const struct child *child,
			struct reader_trouble *trouble);
