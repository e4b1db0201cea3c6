#include "allocation.h"

#include <string.h>

#include "majority.h"
#include "probe/progress.h"
#include "probe/supervise.h"

/* A job may take a node first, or our own prolog drain one. */
#define MOST_TRIES 3

static bool is_wanted(const struct member *member, const void *context UNUSED)
{
	return member->wanted;
}

int allocation_confirm(const struct fleet *fleet, struct error *err)
{
	const struct slurm slurm = fleet_slurm(fleet);
	char *nodes = fleet_hosts(fleet, is_wanted, NULL);
	struct job_census jobs;
	int rc = nodes[0] ? slurm_count_jobs(&slurm, nodes, fleet->job, &jobs, err)
			  : error_set(err, "no node is left");

	if (nodes[0] && rc == 0 && jobs.other)
		rc = error_set(err, "job %lld shares the nodes; ask for --exclusive",
			       (long long)jobs.other);
	else if (nodes[0] && rc == 0 && !jobs.has_own)
		rc = error_set(err, "job %lld does not run on them", (long long)fleet->job);
	free(nodes);
	return rc;
}

static bool is_free(const struct member *member)
{
	return strcmp(member->state, "idle") == 0 && member->partitions.count && member->slurm_gpus;
}

/* One job has one partition: that with the most of the idle nodes. Returns their number. */
static size_t choose(struct fleet *fleet, json_t *votes, struct slurm_request *request)
{
	size_t count = 0;

	json_object_clear(votes);
	LIST_EACH (member, &fleet->members)
		LIST_EACH (partition, &member->partitions)
			if (is_free(member))
				majority_vote(votes, "", "partition", *partition);
	request->partition = majority_of(votes, "", "partition").value;
	request->gpus = MOST_DEVICES;
	LIST_EACH (member, &fleet->members) {
		member->wanted =
			is_free(member) && words_have(&member->partitions, request->partition);
		count += member->wanted;
		if (member->wanted && member->slurm_gpus < request->gpus)
			request->gpus = member->slurm_gpus;
	}
	return count;
}

static void remark_left_out(struct fleet *fleet)
{
	LIST_EACH (member, &fleet->members) {
		if (member->wanted)
			continue;
		if (is_free(member))
			fleet_remark_unreached(fleet, member,
					       "it is in a different partition from most; sweep "
					       "that one separately");
		else if (strcmp(member->state, "idle") == 0 && !member->slurm_gpus)
			fleet_remark_unreached(fleet, member, "Slurm knows of no GPU on it");
		else
			fleet_remark_state(fleet, member);
	}
}

/* The nodes of a try that failed are not idle until their epilogs have run. */
static int undo_try(struct fleet *fleet, const char *name, struct error *err)
{
	const struct slurm slurm = fleet_slurm(fleet);

	if (slurm_cancel(&slurm, name, err) < 0)
		return -1;
	deadline_sleep_until(deadline_in(1000));
	fleet->job = 0;
	return fleet_read_roll(fleet, err);
}

static int allocate(struct fleet *fleet, const char *name, struct error *err)
{
	json_t *votes = must_allocate(json_object());
	struct slurm_request request = { .name = name };
	struct error ignored;
	int rc = -1;

	for (int try = 0; rc < 0 && try < MOST_TRIES && !told_to_stop(); try++) {
		if (try && undo_try(fleet, name, &ignored) < 0)
			break;
		if (fleet_await_epilogs(fleet, err) < 0)
			break;
		if (choose(fleet, votes, &request) < 2) {
			error_set(err, "fewer than two of the nodes are idle");
			break;
		}

		const struct slurm slurm = fleet_slurm(fleet);
		char *nodes = fleet_hosts(fleet, is_wanted, NULL);

		request.nodes = nodes;
		progress_say("fleet: allocating %.40s", nodes);
		rc = slurm_allocate(&slurm, &request, &fleet->job, err) < 0
			     ? -1
			     : allocation_confirm(fleet, err);
		progress_end();
		free(nodes);
	}
	remark_left_out(fleet);
	json_decref(votes);
	return rc;
}

int allocation_get(struct fleet *fleet, const char *name, struct error *err)
{
	error_set(err, "interrupted by a signal");
	if (!fleet->job)
		return allocate(fleet, name, err);
	fleet_want_own_nodes(fleet);
	return allocation_confirm(fleet, err);
}
