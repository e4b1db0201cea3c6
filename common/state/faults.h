/* Open faults: failed findings that the node remembers until they clear. */
#pragma once

#include "model/facts.h"

struct fault {
	struct finding finding;
	int64_t since;      /* wall-clock seconds, for people only */
	int64_t seen_s;     /* the uptime when a rate was last exceeded */
	int64_t clean_runs; /* health runs in a row in which a state has passed */
	bool dormant;       /* passed or acknowledged since: it holds a drain, but starts none */
	bool announced;     /* was open while we saw our drain in Slurm, in this boot */
	bool reset_awaited; /* the GPU has shown, since, that it is still to be reset */
};

struct faults {
	LIST_OF(struct fault);
};

struct fault *faults_find(const struct faults *faults, const struct finding *like);

/* Open a fault for each failure, and mark dormant each state that now passes. */
void faults_record(struct faults *faults, const struct findings *findings, int64_t now,
		   int64_t uptime_s);

/* Count a health run, and close each state that has now passed `needed` of them in a row.
 * On a node `in_service` there is no drain to hold, so a dormant fault closes at once. */
void faults_count_health_run(struct faults *faults, const struct findings *findings, int64_t needed,
			     bool in_service);

/* Close the events of parts that have been replaced and of GPUs that have been reset, and the
 * rates that have been quiet for long enough. */
void faults_close_mended(struct faults *faults, const struct facts *facts);

/* Close the events that called for a reboot or a reset. */
void faults_after_reboot(struct faults *faults);

/* An admin has lifted our drain: its events are over, and its states must fail anew to count. */
void faults_acknowledge(struct faults *faults);

bool faults_any_standing(const struct faults *faults);
