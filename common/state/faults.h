/* Open faults: failed findings that the node remembers until they clear. */
#pragma once

#include "model/facts.h"

/* Why a fault that calls for a drain has not got one. */
enum withheld { WITHHELD_NOT, WITHHELD_BY_LIMIT, WITHHELD_BY_OBSERVING };

struct fault {
	struct finding finding;
	int64_t since;      /* wall-clock seconds, for people only */
	int64_t seen_s;     /* the uptime when a rate was last exceeded */
	int64_t clean_runs; /* health runs in a row in which a state has passed */
	int64_t sightings;  /* health runs in a row that saw it, while those are too few; else 0 */
	struct fact brief_since_s; /* the uptime when it opened, while a reset may yet explain it */
	bool dormant;              /* it holds a drain, but starts none; otherwise it is active */
	bool stale;         /* from an earlier boot, and neither passed nor failed in this one */
	bool announced;     /* was open while we saw our drain in Slurm, in this boot */
	bool reset_awaited; /* the GPU has shown, since, that it is still to be reset */
	bool counted;       /* it can be no further offence: it has been one, or is excused */
	enum withheld withheld;
};

struct faults {
	LIST_OF(struct fault);
};

struct fault *faults_find(const struct faults *faults, const struct finding *like);

/* The circumstances of a run's findings. */
struct sighting {
	int64_t now;
	int64_t uptime_s;
	int64_t runs_to_open;  /* that must see a degraded state before it is active */
	int64_t runs_to_close; /* in which a state must pass */
	bool counts;           /* as one of those: a health run that no other has overtaken */
	bool conclusive;       /* what does not pass now will not do so by waiting */
	bool for_job;          /* which cannot wait either */
	bool in_service;
};

/* Open the fault of one failure, or bring it up to date. */
void faults_open(struct faults *faults, const struct finding *finding, const struct sighting *run);

/* Open a fault for each failure, and mark dormant each state that now passes. */
void faults_record(struct faults *faults, const struct findings *findings,
		   const struct sighting *run);

/* Count a health run, and close each state that has now passed enough of them in a row. On a node
 * in service there is no drain to hold, so a dormant fault closes at once. One that was never
 * active closes too, and leaves a warning in `findings`. */
void faults_count_health_run(struct faults *faults, struct findings *findings,
			     const struct sighting *run);

/* Close the events of GPUs that have been replaced or reset, and the rates that have been quiet
 * for long enough. */
void faults_close_mended(struct faults *faults, const struct facts *facts);

/* Close the events that called for a reboot or a reset. The reboot may have repaired a state too,
 * so each is dormant until it has been judged again. */
void faults_after_reboot(struct faults *faults);

/* An admin has lifted our drain: its events are over, and its states must fail anew to count. */
void faults_acknowledge(struct faults *faults);

/* After a health run has been counted: activate each state that too few of them have seen. */
void faults_confirm_all(struct faults *faults);

bool faults_any_standing(const struct faults *faults);

/* Whether the cluster-wide limit has withheld an active fault's drain. */
bool faults_any_past_limit(const struct faults *faults);
