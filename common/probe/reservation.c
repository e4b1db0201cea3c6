#include "probe/reservation.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cluster/fleet.h"
#include "cluster/job.h"
#include "enforce/probe_hold.h"
#include "state/probe_lock.h"

#define SLURM_MS 45000

const char *const basis_names[] = { "none", "no_slurm", "allocation", "drained",
				    "held", "prolog",   NULL };

static struct slurm slurm_of(const struct setup *setup)
{
	return (struct slurm){ &setup->catalog, &setup->config, deadline_in(SLURM_MS) };
}

static bool slurmd_runs(const struct sysroot *root)
{
	struct file_names processes = { 0 };
	bool runs = false;
	char name[32];

	sysroot_list(root, &processes, "proc");
	LIST_EACH (process, &processes)
		runs |= sysroot_read(root, name, sizeof(name), "proc/%s/comm", process->text) > 0 &&
			text_has_word("slurmd slurmstepd", " ", text_trim(name));
	LIST_FREE(&processes);
	return runs;
}

/* A slurm_conf that is mistyped must not pass for a node that has no Slurm. */
static bool has_slurm(const struct setup *setup)
{
	const char *conf = slurm_conf_path(&setup->config);

	return (conf && (access(conf, F_OK) == 0 || errno != ENOENT)) || slurmd_runs(&setup->root);
}

static int require_all_gpus(const struct reservation *reservation, const struct slurm *slurm,
			    const struct slurm_node *node, struct error *err)
{
	struct job_gres gres = { 0 };
	int rc = node->gpus.value ? slurm_read_job_gres(slurm, reservation->job, &gres, err) : 0;

	if (rc == 0 && gres.whole_gpus < node->gpus.value)
		rc = error_set(
			err,
			"job %lld has %lld of its %lld GPUs; ask for --exclusive --gres=gpu:%lld",
			(long long)reservation->job, (long long)gres.whole_gpus,
			(long long)node->gpus.value, (long long)node->gpus.value);
	LIST_FREE(&gres);
	return rc;
}

/* Returns 1 if our job is on the node, and 0 if no job is. */
static int count_jobs(const struct reservation *reservation, const struct slurm *slurm,
		      struct error *err)
{
	struct job_census jobs;

	if (slurm_count_jobs(slurm, slurm->config->node, reservation->job, &jobs, err) < 0)
		return -1;
	if (jobs.other)
		return error_set(err, "Slurm has job %lld on it", (long long)jobs.other);
	return jobs.has_own;
}

static int hold(struct reservation *reservation, const struct slurm *slurm, const char *probe,
		bool scheduled, struct error *err)
{
	if (slurm->config->mode == MODE_OBSERVE)
		return error_set(
			err,
			"in observe mode it cannot be drained for the test; drain it first, or use "
			"srun --exclusive");
	/* From here on there may be a drain to release. */
	reservation->basis = BASIS_HELD;
	return probe_hold_take(slurm, probe, scheduled, err);
}

static int take_idle_node(struct reservation *reservation, const struct slurm *slurm,
			  const char *probe, enum reservation_kind kind, struct error *err)
{
	const struct slurm_node *node = &reservation->node;

	if (!node->without_jobs && !node->down)
		return error_set(err, "Slurm has a job on it");
	if (node->in_transition || node->reboot_pending)
		return error_set(err, "it is about to reboot or change its power state");
	if (node->drained || node->down)
		reservation->basis = BASIS_DRAINED;
	else if (kind == RESERVE_DRAINED)
		return error_set(err, "the node has been returned to service");
	else if (kind == RESERVE_PROLOG)
		reservation->basis = BASIS_PROLOG;
	else
		return hold(reservation, slurm, probe, kind == RESERVE_HOLD, err);
	return 0;
}

/* Slurm is asked after the lock has been taken. So a job is either shown, or its prolog is still to
 * come, and finds the lock. */
int reservation_enter(struct reservation *reservation, const struct setup *setup, const char *probe,
		      enum reservation_kind kind, struct error *err)
{
	const struct slurm slurm = slurm_of(setup);
	const char *job = kind == RESERVE_TYPED ? getenv("SLURM_JOB_ID") : NULL;
	const bool gives_way = kind == RESERVE_DRAINED || kind == RESERVE_PROLOG;
	struct slurm_node *node = &reservation->node;
	struct error lock_trouble;

	*reservation = (struct reservation){ .setup = setup, .lock_fd = -1 };
	if (job && (!text_to_integer(job, &reservation->job) || reservation->job < 0))
		reservation->job = 0;
	if (config_require_state_dir(&setup->config, &lock_trouble) == 0)
		reservation->lock_fd = probe_lock_take(
			setup->config.state_dir, gives_way ? PROBE_GIVES_WAY : reservation->job,
			&lock_trouble);
	if (reservation->lock_fd < 0 && lock_trouble.code == EBUSY) {
		error_set(err, "another probe is running");
		err->code = EBUSY;
		return -1;
	}
	if (kind == RESERVE_TYPED && !has_slurm(setup)) {
		reservation->basis = BASIS_NO_SLURM;
		return 0;
	}

	/* The daily test makes no call whose cost grows with the cluster. */
	const int own_jobs = kind == RESERVE_PROLOG ? 0 : count_jobs(reservation, &slurm, err);

	if (own_jobs < 0 ||
	    (kind == RESERVE_PROLOG ? slurm_read_node(&slurm, node, err)
				    : slurm_read_node_exactly(&slurm, node, err)) < 0)
		return -1;
	if (own_jobs) {
		reservation->basis = BASIS_ALLOCATION;
		return require_all_gpus(reservation, &slurm, node, err);
	}
	if (reservation->lock_fd < 0)
		return error_set(err, "outside an allocation a probe needs root (%s)",
				 lock_trouble.text);
	return take_idle_node(reservation, &slurm, probe, kind, err);
}

int reservation_confirm(const struct reservation *reservation, struct error *err)
{
	const struct slurm slurm = slurm_of(reservation->setup);
	struct slurm_node node;

	if (reservation->basis == BASIS_NO_SLURM || reservation->basis == BASIS_PROLOG)
		return 0;
	if (reservation->basis == BASIS_ALLOCATION) {
		const int own_jobs = count_jobs(reservation, &slurm, err);

		if (own_jobs == 0)
			return error_set(err, "job %lld has ended", (long long)reservation->job);
		return own_jobs < 0 ? -1 : 0;
	}
	if (slurm_read_node_exactly(&slurm, &node, err) < 0)
		return -1;
	if (!node.down && (!node.without_jobs || (!node.drained && !node.probing)))
		return error_set(err, "the node has been returned to service");
	return 0;
}

int reservation_leave(struct reservation *reservation, struct error *err)
{
	const struct slurm slurm = slurm_of(reservation->setup);
	const int rc = reservation->basis == BASIS_HELD ? probe_hold_release(&slurm, err) : 0;

	if (reservation->lock_fd >= 0)
		close(reservation->lock_fd);
	reservation->lock_fd = -1;
	return rc;
}

void reservation_clean_up(const struct setup *setup)
{
	const struct slurm slurm = slurm_of(setup);
	struct error err;

	if (has_slurm(setup) && setup->config.state_dir[0] &&
	    probe_hold_release_abandoned(&slurm, &err) < 0)
		log_error("the next health run will release any hold: %s", err.text);
}
