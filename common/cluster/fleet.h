/* Asking Slurm about many nodes, and getting them for a test. */
#pragma once

#include "base/words.h"
#include "cluster/slurm.h"

struct job_census {
	bool has_own;
	int64_t other; /* the id of one more job, or 0 */
};

/* Of the jobs on a list of nodes that have not ended, or are still completing. */
int slurm_count_jobs(const struct slurm *slurm, const char *nodes, int64_t own,
		     struct job_census *census, struct error *err);

struct slurm_seat {
	const char *node;
	const char *state; /* like "idle" or "drained*" */
	const char *partition;
	bool partition_is_up;
	int64_t gpus;
	const char *gres;
	const char *reason; /* empty if there is none */
};

/* Call `visit` for each node of the cluster, once for each partition that it is in. */
int slurm_each_seat(const struct slurm *slurm,
		    void (*visit)(void *context, const struct slurm_seat *seat), void *context,
		    struct error *err);

typedef void slurm_reservation_visitor(void *context, const char *name, const char *nodes);

/* Call `visit` for each reservation that is active. `nodes` is a valid host list. */
int slurm_each_reservation(const struct slurm *slurm, slurm_reservation_visitor *visit,
			   void *context, struct error *err);

struct slurm_request {
	const char *name; /* of the job */
	const char *partition;
	const char *nodes;
	int64_t gpus; /* on each node */
};

/* Get all of the nodes to ourselves, now or not at all. Whatever the result, call slurm_cancel. */
int slurm_allocate(const struct slurm *slurm, const struct slurm_request *request, int64_t *job,
		   struct error *err);

/* Cancel this user's job of that name, if there is one. */
int slurm_cancel(const struct slurm *slurm, const char *name, struct error *err);

/* srun and its options, for one task on each of so many nodes, as a step of `job`. */
void slurm_add_step(struct words *argv, int64_t job, const char *nodes, size_t count);

/* The same for a short job of its own on one node, beside any others. */
void slurm_add_visit(struct words *argv, const struct slurm_request *request);

struct slurm_lease {
	int64_t minutes;
	int64_t least_minutes;   /* that will do, where a limit or a reservation allows no more */
	const char *reservation; /* or NULL */
};

#define SLURM_LEASE_WAIT_S 60

/* The same for a job that has one node to itself, within SLURM_LEASE_WAIT_S or not at all. */
void slurm_add_exclusive_job(struct words *argv, const struct slurm_request *request,
			     const struct slurm_lease *lease);

/* What Open MPI's mpirun needs to start its daemons on these two nodes of `job`, through srun. */
void slurm_add_mpirun_variables(struct words *variables, int64_t job, const char *pair);
