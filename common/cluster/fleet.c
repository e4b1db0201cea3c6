#include "cluster/fleet.h"

#include <string.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "cluster/call.h"

/* The nodes' prologs are waited for. */
#define ALLOCATION_MS 120000

static int call_with(const struct slurm *slurm, const char *entry, struct words *argv,
		     struct call call, struct error *err)
{
	const int rc = slurm_call(slurm, entry, words_vector(argv), call, err);

	words_free(argv);
	return rc;
}

struct job_count {
	int64_t own;
	struct job_census *census;
};

static void take_job(void *context, char *line)
{
	const struct job_count *count = context;
	int64_t id = 0;

	if (!text_to_integer(text_trim(line), &id))
		return;
	if (id == count->own)
		count->census->has_own = true;
	else
		count->census->other = id;
}

int slurm_count_jobs(const struct slurm *slurm, const char *nodes, int64_t own,
		     struct job_census *census, struct error *err)
{
	struct job_count count = { own, census };
	struct words argv = { 0 };

	*census = (struct job_census){ .has_own = false };
	words_split(&argv, "squeue --local --all --noheader --format=%A", " ");
	words_add(&argv, "--nodelist=%s", nodes);
	return call_with(slurm, "squeue_nodes", &argv, (struct call){ take_job, &count }, err);
}

struct seating {
	void (*visit)(void *context, const struct slurm_seat *seat);
	void *context;
};

static void take_seat(void *context, char *line)
{
	const struct seating *seating = context;
	const char *node = strsep(&line, "|");
	const char *state = strsep(&line, "|");
	const char *partition = strsep(&line, "|");
	const char *availability = strsep(&line, "|");
	char *gres = strsep(&line, "|");
	struct slurm_node counted = { .known = false };

	if (!line)
		return;
	slurm_node_parse_gres(&counted, gres);
	seating->visit(seating->context,
		       &(struct slurm_seat){ node, state, partition,
					     strcmp(availability, "up") == 0, counted.gpus.value,
					     counted.gres, strcmp(line, "none") == 0 ? "" : line });
}

int slurm_each_seat(const struct slurm *slurm,
		    void (*visit)(void *context, const struct slurm_seat *seat), void *context,
		    struct error *err)
{
	static const char *const argv[] = { "sinfo",      "--local", "--all",
					    "--noheader", "--Node",  "--format=%N|%T|%R|%a|%G|%E",
					    NULL };
	struct seating seating = { visit, context };

	return slurm_call(slurm, "sinfo_seats", argv, (struct call){ take_seat, &seating }, err);
}

struct reserving {
	slurm_reservation_visitor *visit;
	void *context;
};

static void take_reservation(void *context, char *line)
{
	const struct reserving *reserving = context;
	const char *name = text_after(line, "ReservationName=");
	char *nodes = strstr(line, " Nodes=");
	struct error ignored;

	if (!name || !nodes || !strstr(line, " State=ACTIVE"))
		return;
	nodes += strlen(" Nodes=");
	nodes[strcspn(nodes, " ")] = line[strcspn(line, " ")] = '\0';
	if (hostlist_validate(nodes, &ignored) == 0)
		reserving->visit(reserving->context, name, nodes);
}

int slurm_each_reservation(const struct slurm *slurm, slurm_reservation_visitor *visit,
			   void *context, struct error *err)
{
	static const char *const argv[] = { "scontrol", "--local",     "--oneliner",
					    "show",     "reservation", NULL };
	struct reserving reserving = { visit, context };

	return slurm_call(slurm, "scontrol_show_reservations", argv,
			  (struct call){ take_reservation, &reserving }, err);
}

static void add_request(struct words *argv, const struct slurm_request *request)
{
	words_add(argv, "--job-name=%s", request->name);
	words_add(argv, "--partition=%s", request->partition);
	words_add(argv, "--nodelist=%s", request->nodes);
	if (request->gpus)
		words_add(argv, "--gres=gpu:%lld", (long long)request->gpus);
}

static void take_grant(void *job, char *line)
{
	const char *id = text_after(line, "salloc: Granted job allocation ");

	if (id)
		text_leading_integer(id, job);
}

/* The time limit ends an allocation that nothing else is left to cancel. */
int slurm_allocate(const struct slurm *slurm, const struct slurm_request *request, int64_t *job,
		   struct error *err)
{
	struct words argv = { 0 };

	*job = 0;
	words_split(&argv,
		    "salloc --no-shell --exclusive --mem=0 --immediate=20 --time=180 --time-min=10",
		    " ");
	add_request(&argv, request);
	if (call_with(slurm, "salloc_fleet", &argv, (struct call){ take_grant, job, ALLOCATION_MS },
		      err) < 0)
		return -1;
	return *job ? 0 : error_set(err, "salloc names no job");
}

int slurm_cancel(const struct slurm *slurm, const char *name, struct error *err)
{
	struct words argv = { 0 };

	words_add(&argv, "scancel");
	words_add(&argv, "--user=%u", (unsigned int)getuid());
	words_add(&argv, "--name=%s", name);
	return call_with(slurm, "scancel_fleet", &argv, (struct call){ 0 }, err);
}

void slurm_add_step(struct words *argv, int64_t job, const char *nodes, size_t count)
{
	words_split(argv,
		    "srun --overlap --whole --cpu-bind=none --kill-on-bad-exit --ntasks-per-node=1",
		    " ");
	words_add(argv, "--jobid=%lld", (long long)job);
	words_add(argv, "--nodes=%zu", count);
	words_add(argv, "--ntasks=%zu", count);
	words_add(argv, "--nodelist=%s", nodes);
}

void slurm_add_visit(struct words *argv, const struct slurm_request *request)
{
	words_split(argv, "srun --ntasks=1 --mem=512M --immediate=10 --time=2", " ");
	add_request(argv, request);
}

void slurm_add_exclusive_job(struct words *argv, const struct slurm_request *request,
			     const struct slurm_lease *lease)
{
	words_split(argv, "srun --ntasks=1 --exclusive --mem=0 --cpu-bind=none", " ");
	words_add(argv, "--immediate=%d", SLURM_LEASE_WAIT_S);
	words_add(argv, "--time=%lld", (long long)lease->minutes);
	words_add(argv, "--time-min=%lld", (long long)lease->least_minutes);
	add_request(argv, request);
	if (lease->reservation)
		words_add(argv, "--reservation=%s", lease->reservation);
}

void slurm_add_mpirun_variables(struct words *variables, int64_t job, const char *pair)
{
	words_add(variables, "SLURM_JOBID=%lld", (long long)job);
	words_add(variables, "SLURM_JOB_ID=%lld", (long long)job);
	words_add(variables, "SLURM_NODELIST=%s", pair);
	/* It takes the pair for the whole job, and would leave the choice of nodes to srun. */
	words_add(variables, "OMPI_MCA_plm_slurm_args=--nodelist=%s", pair);
	words_add(variables, "PRTE_MCA_plm_slurm_args=--nodelist=%s", pair);
	words_split(variables,
		    "SLURM_TASKS_PER_NODE=1(x2) SLURM_JOB_CPUS_PER_NODE=1(x2) SLURM_OVERLAP=1 "
		    "SLURM_WHOLE=1",
		    " ");
}
