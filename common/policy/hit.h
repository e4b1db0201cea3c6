/* A hit is a broken fault on a device of a running job. Which faults are hits, and what becomes of
 * the job. Pure functions. */
#pragma once

#include "state/faults.h"
#include "state/job_record.h"

/* Give the record an incident for each fault that is a hit, unless it has one. */
void hit_enter(struct job_record *record, const struct faults *faults);

/* The leading hit among the record's incidents; or NULL. */
const struct incident *hit_find(const struct job_record *record, const struct faults *faults);

/* Likewise, of the devices that the admin has not heard of. */
const struct incident *hit_find_unreported(const struct job_record *record,
					   const struct faults *faults);

/* The admin has now heard of every hit; and so has the user, if `announced`. */
void hit_mark_reported(struct job_record *record, const struct faults *faults, bool announced);

/* Whether a step of the job has explained a failure by a fault of the device of `hit`. */
bool hit_was_explained(const struct job_record *record, const struct incident *hit);

/* Whether the user was told of a hit on that device while the job ran. */
bool hit_was_announced(const struct job_record *record, const struct incident *hit);

/* An error in the job's memory that could not be corrected, broken or not; or NULL. */
const struct incident *hit_find_corruption(const struct job_record *record);

struct job_traits {
	bool may_requeue;
	bool is_cron;
	int64_t moves;
};

enum obstacle hit_obstacle(const struct job_record *record, const struct job_traits *traits);
