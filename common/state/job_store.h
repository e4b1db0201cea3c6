/* The jobs' records and notices, under jobs/ in the state directory. All of them are root's,
 * and a job's owner may read its record. */
#pragma once

#include "state/job_record.h"

enum shelf { SHELF_RUNNING, SHELF_ENDED };

struct job_records {
	LIST_OF(struct job_record);
};

/* err->code is ENOENT if there is none, and EACCES if it is another user's. The record is empty
 * after a failure. Call job_record_free whatever the result. */
int job_store_read(const char *state_dir, enum shelf shelf, int64_t id, struct job_record *record,
		   struct error *err);

/* The jobs that have started in this boot, and not ended. */
void job_store_list_running(const char *state_dir, const char *boot_id,
			    struct job_records *running);
void job_records_free(struct job_records *records);

/* The id of the job that has or had this SLUID here; absent if no record shows it. */
struct fact job_store_find_sluid(const char *state_dir, const char *sluid);

/* Save a prolog's record in place of any with its id, and mark the GPUs that it shares in both
 * jobs' records. `notice` is for the job's first step to print, or empty. */
int job_store_start(const char *state_dir, struct job_record *record, const char *notice,
		    struct error *err);

/* Under the job's lock: load the running job's record, or an empty one, call `change`, and save it.
 * `change` runs whatever goes wrong. Call job_record_free whatever the result. */
int job_store_update(const char *state_dir, int64_t id, struct job_record *record,
		     void (*change)(struct job_record *record, void *context), void *context,
		     struct error *err);

/* Of all who ask, one gets the notice. */
bool job_store_take_notice(const char *state_dir, int64_t id, struct note *notice);

/* End the records whose epilog will never come: those of an earlier boot, and those from before
 * `idle_at`, a moment at which the node had no job. */
void job_store_close_abandoned(const char *state_dir, const char *boot_id, int64_t idle_at);

/* An earlier release gave each user a copy of their record. Delete those, and let the user read the
 * record itself. */
void job_store_take_back_copies(const char *state_dir);

/* Delete the old records, unless that has been done lately. */
void job_store_prune(const char *state_dir, int64_t keep_s);
