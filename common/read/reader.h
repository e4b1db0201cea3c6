/* Readers: children that turn one part of the machine into facts and stream them to the parent,
 * a device a line, so that a hang loses only what had not arrived. */
#pragma once

#include "base/child.h"
#include "read/source.h"

/* Why a reader gave no complete answer. */
struct reader_trouble {
	struct error why;
	bool stuck_for_long; /* long enough to call its GPU broken */
	bool broke_down;     /* it crashed or never started, as against getting no answer */
};

struct reader {
	char name[READER_NAME_SIZE];
	/* Runs in the child. */
	void (*read)(const struct reader *reader);
	/* Runs in the parent if `read` did not finish, to mark what it owed as unreadable. */
	void (*missed)(const struct reader *reader, const struct reader_trouble *trouble);
	struct pci_address gpu;      /* of a reader of one GPU */
	char path[DEVICE_NAME_SIZE]; /* of a reader of one mount */
	const void *input;
	bool from_no_file; /* so a snapshot keeps its facts, and they are replayed */
	bool asks_nvml;

	const struct source *source;
	int out_fd;
};

struct readers {
	LIST_OF(struct reader);
	struct {
		LIST_OF(struct child);
	} children;
};

/* Run the readers side by side, merging what they send into source->facts. Empties the list. */
void readers_run(struct readers *readers, const struct source *source, struct deadline deadline);

/* Its two halves, for a caller that waits for something else in between. */
void readers_start(struct readers *readers, const struct source *source);
void readers_finish(struct readers *readers, struct deadline deadline);

/* For a reader whose child is not its own. The first says whether it has been dealt with, from a
 * recording or as one that is still stuck; if not, it gets its lines of facts, or reader_miss. */
bool reader_answer_for(const struct reader *reader);
int reader_merge(const struct reader *reader, const char *line, struct error *err);
void reader_miss(const struct reader *reader, const struct reader_trouble *trouble);

/* Whether a snapshot is being replayed, and has what this reader found. */
bool reader_was_recorded(const struct source *source, const struct reader *reader);

/* In a reader: send `part` to the parent, and empty it. */
void reader_send(const struct reader *reader, struct facts *part);

/* In any child: send a document as one line, or exit if nobody listens. Takes its reference. */
void reader_send_document(int out_fd, json_t *document);

/* Whether an earlier reader of this name is still stuck, so that no second one may start. */
bool reader_is_blocked(const struct source *source, const char *name,
		       struct reader_trouble *trouble);

/* After a child has run: remember it if it is stuck. Returns whether it exited. */
bool reader_account_for(const struct source *source, const char *name, const struct child *child,
			struct reader_trouble *trouble);

/* Write trouble to what a recording keeps of a reader or tool, or read it back. */
void reader_keep_trouble(json_t *kept, const struct reader_trouble *trouble);
bool reader_recall_trouble(const json_t *kept, struct reader_trouble *trouble);
