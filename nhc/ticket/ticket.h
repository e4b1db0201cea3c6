/* collect --archive: the bundle for a repair ticket. */
#pragma once

#include "../command.h"
#include "enforce/outcome.h"
#include "enforce/standing.h"
#include "read/dmi.h"

struct ticket {
	struct setup *setup;
	const struct invocation *invocation;
	int64_t time;
	char work[PATH_MAX];     /* a private folder, which holds `name` */
	char name[NAME_MAX + 1]; /* of the archive's one folder */
	int folder_fd;           /* of that */
	int archive_fd;

	struct outcome outcome;
	struct standing standing;
	struct dmi dmi;
	struct notes contents; /* a line for each attachment: what it is, or why it is missing */
};

/* check.c: check the node, and save all that is read in a new or empty folder. After a success,
 * call outcome_free. */
int snapshot_collect(struct setup *setup, const struct invocation *invocation, const char *folder,
		     struct outcome *outcome, struct error *err);

/* archive.c: returns the exit status. */
int ticket_archive(struct setup *setup, const struct invocation *invocation);

/* Create a file of the bundle. Returns its descriptor, or -1. */
int ticket_create_file(const struct ticket *ticket, const char *name, struct error *err);

/* attachments.c: add what other programs and earlier runs have to say. None of it is vital. */
void ticket_attach(struct ticket *ticket);

/* summary.c */
void ticket_print_summary(const struct ticket *ticket, FILE *out);
