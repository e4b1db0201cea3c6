#include "cluster/job.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cluster/call.h"

/* A fault of the fabric can make a thousand nodes write to one job. */
#define LONGEST_COMMENT 1000
#define STEP_MS 45000

struct job_lookup {
	const char *name;
	bool with_restarts;
	struct slurm_job *job;
	bool found;
};

static const char *next_field(char **line)
{
	const char *field = strsep(line, "|");

	return field ? field : "";
}

/* An array's id brings all its tasks, and the accounting each try of a job: the last counts. */
static void take_job_line(void *context, char *line)
{
	struct job_lookup *lookup = context;
	struct slurm_job job = { .id = 0 };
	const char *id = next_field(&line);

	TEXT_COPY(job.address, next_field(&line));
	TEXT_COPY(job.state, next_field(&line));
	if (!text_to_integer(id, &job.id) || !text_to_integer(next_field(&line), &job.uid)) {
		lookup->job->comment_is_cut |= lookup->found;
		return;
	}
	if (strcmp(id, lookup->name) != 0 && strcmp(job.address, lookup->name) != 0)
		return;
	if (lookup->with_restarts && text_to_integer(next_field(&line), &job.restarts.value))
		job.restarts.state = FACT_MEASURED;
	text_leading_integer(next_field(&line), &job.node_count);
	TEXT_COPY(job.nodes, next_field(&line));
	TEXT_COPY(job.resources, next_field(&line));
	if (!line)
		return;
	if (!text_has_word("(null) N/A", " ", line))
		job.comment_is_cut = !TEXT_FORMAT(job.comment, "%s", line);
	*lookup->job = job;
	lookup->found = true;
}

static int look_up(const struct slurm *slurm, const char *entry, const char *const *argv,
		   struct job_lookup lookup, struct error *err)
{
	const int rc =
		slurm_call(slurm, entry, argv,
			   (struct call){ .on_line = take_job_line, .context = &lookup }, err);

	if (rc < 0 && !strstr(err->text, "Invalid job id"))
		return -1;
	if (lookup.found)
		return 0;
	error_set(err, "%s shows no job %s", argv[0], lookup.name);
	err->code = ESRCH;
	return -1;
}

int slurm_read_job(const struct slurm *slurm, const char *name, struct slurm_job *job,
		   struct error *err)
{
	static const char format[] = "--Format=JobID:|,JobArrayID:|,State:|,UserID:|,RestartCnt:|,"
				     "NumNodes:|,NodeList:|,tres-alloc:|,admin_comment:";
	char jobs[80];
	const char *const argv[] = { "squeue", "--local", "--noheader", "--states=all",
				     jobs,     format,    NULL };

	TEXT_FORMAT(jobs, "--jobs=%s", name);
	return look_up(slurm, "squeue_job", argv, (struct job_lookup){ name, true, job, false },
		       err);
}

int slurm_read_job_by_id(const struct slurm *slurm, int64_t id, struct slurm_job *job,
			 struct error *err)
{
	char name[24];

	TEXT_FORMAT(name, "%lld", (long long)id);
	return slurm_read_job(slurm, name, job, err);
}

bool slurm_job_is_heterogeneous(const struct slurm_job *job)
{
	return strchr(job->address, '+') != NULL;
}

int slurm_read_leader(const struct slurm *slurm, int64_t id, struct slurm_job *job,
		      struct error *err)
{
	int64_t leader = id;

	if (slurm_read_job_by_id(slurm, id, job, err) < 0)
		return -1;
	if (slurm_job_is_heterogeneous(job))
		text_leading_integer(job->address, &leader);
	return leader == id ? 0 : slurm_read_job_by_id(slurm, leader, job, err);
}

int slurm_recall_job(const struct slurm *slurm, const char *name, struct slurm_job *job,
		     struct error *err)
{
	static const char format[] =
		"--format=JobIDRaw,JobID,State,UID,NNodes,NodeList,AllocTRES,AdminComment";
	char jobs[80];
	const char *const argv[] = { "sacct", "--noheader", "--parsable2", "--allocations",
				     jobs,    format,       NULL };

	TEXT_FORMAT(jobs, "--jobs=%s", name);
	return look_up(slurm, "sacct_job", argv, (struct job_lookup){ name, false, job, false },
		       err);
}

struct batch_reading {
	struct slurm_batch *batch;
	size_t paths;
};

/* StdErr comes first, and is empty in later releases if it is the same as StdOut. */
static void take_batch_line(void *context, char *line)
{
	struct batch_reading *reading = context;
	struct slurm_batch *batch = reading->batch;

	batch->is_cron |= text_after(line, "   CronJob=Yes") != NULL;
	if (text_after(line, "   Requeue=")) {
		batch->has_script = !strstr(line, " BatchFlag=0");
		batch->may_requeue = batch->has_script && !text_after(line, "   Requeue=0");
	}
	if (!text_after(line, "   StdErr=") && !text_after(line, "   StdOut="))
		return;
	reading->paths++;
	if (!batch->output[0] && !TEXT_FORMAT(batch->output, "%s", strchr(line, '=') + 1))
		reading->paths++;
}

int slurm_read_batch(const struct slurm *slurm, const struct slurm_job *job,
		     struct slurm_batch *batch, struct error *err)
{
	const char *const argv[] = { "scontrol", "--local", "show", "job", job->address, NULL };
	struct batch_reading reading = { batch };

	*batch = (struct slurm_batch){ .is_cron = false };

	const int rc = slurm_call(slurm, "scontrol_show_batch", argv,
				  (struct call){ take_batch_line, &reading }, err);

	/* Slurm 22.05 leaves some patterns, such as %N, as they are. */
	if (rc < 0 || reading.paths != 2 || batch->output[0] != '/' || strchr(batch->output, '%'))
		batch->output[0] = '\0';
	return rc;
}

struct job_name {
	char text[sizeof(((struct slurm_job *)0)->address)];
};

/* The controller takes "12" for a heterogeneous job, but not "12+0". */
static struct job_name name_whole(const struct slurm_job *leader)
{
	struct job_name name;

	TEXT_FORMAT(name.text, "%.*s", (int)strcspn(leader->address, "+"), leader->address);
	return name;
}

int slurm_requeue(const struct slurm *slurm, const struct slurm_job *job, struct error *err)
{
	const struct job_name name = name_whole(job);
	const char *const argv[] = { "scontrol", "requeue", name.text, NULL };

	if (slurm_call(slurm, "scontrol_requeue", argv, (struct call){ 0 }, err) == 0)
		return 0;
	if (strstr(err->text, "Job is pending execution"))
		err->code = EALREADY;
	if (strstr(err->text, "presently disabled") || strstr(err->text, "Only batch jobs"))
		err->code = EPERM;
	return -1;
}

static int call_scancel(const struct slurm *slurm, const char *entry, const char *const *argv,
			struct error *err)
{
	if (slurm_call(slurm, entry, argv, (struct call){ 0 }, err) == 0)
		return 0;
	if (strstr(err->text, "already completing or completed"))
		err->code = EALREADY;
	return -1;
}

int slurm_cancel_job(const struct slurm *slurm, const struct slurm_job *job, struct error *err)
{
	const struct job_name name = name_whole(job);

	return call_scancel(slurm, "scancel_refused",
			    (const char *const[]){ "scancel", name.text, NULL }, err);
}

/* With --full the script's srun would get it too, and pass it on to its tasks a second time. */
int slurm_signal(const struct slurm *slurm, const struct slurm_job *job, const char *signal,
		 bool has_script, struct error *err)
{
	const struct job_name name = name_whole(job);
	char option[32];
	const char *const steps[] = { "scancel", option, name.text, NULL };
	const char *const script[] = { "scancel", option, "--batch", name.text, NULL };

	TEXT_FORMAT(option, "--signal=%s", signal);
	if (call_scancel(slurm, "scancel_signal", steps, err) < 0)
		return -1;
	return has_script ? call_scancel(slurm, "scancel_signal", script, err) : 0;
}

struct failure_search {
	int64_t id;
	bool failed;
};

/* Slurm 22.05 calls a script that died of a signal a launch failure. */
static void take_reason_line(void *context, char *line)
{
	struct failure_search *search = context;
	int64_t id = 0;

	if (text_to_integer(next_field(&line), &id) && id == search->id && line)
		search->failed = text_after(line, "NonZeroExitCode") ||
				 text_after(line, "RaisedSignal") ||
				 text_after(line, "JobLaunchFailure");
}

/* Its state shows only as COMPLETING. */
bool slurm_job_has_failed(const struct slurm *slurm, const struct slurm_job *job)
{
	char jobs[80];
	const char *const argv[] = { "squeue",     "--local",
				     "--noheader", "--states=all",
				     jobs,         "--Format=JobID:|,Reason:",
				     NULL };
	struct failure_search search = { job->id };
	struct error ignored;

	TEXT_FORMAT(jobs, "--jobs=%lld", (long long)job->id);
	slurm_call(slurm, "squeue_job", argv, (struct call){ take_reason_line, &search }, &ignored);
	return search.failed;
}

int slurm_notify(const struct slurm *slurm, int64_t id, const char *text, struct error *err)
{
	char name[24];
	const char *const argv[] = { "scontrol", "notify", name, text, NULL };

	TEXT_FORMAT(name, "%lld", (long long)id);
	return slurm_call(slurm, "scontrol_notify", argv, (struct call){ 0 }, err);
}

bool slurm_job_takes_remarks(const struct slurm_job *job)
{
	return !job->comment_is_cut && strlen(job->comment) <= LONGEST_COMMENT &&
	       job->comment[0] != '{';
}

int slurm_add_comment(const struct slurm *slurm, const struct slurm_job *job, const char *text,
		      struct error *err)
{
	char name[sizeof("jobid=") + sizeof(job->address)];
	char comment[sizeof("admincomment= ") + LONGEST_COMMENT + REASON_SIZE];
	const char *const argv[] = { "scontrol", "update", name, comment, NULL };

	if (strstr(job->comment, text))
		return 0;
	if (!slurm_job_takes_remarks(job))
		return error_set(err, "it is long, has several lines or is JSON");
	TEXT_FORMAT(name, "jobid=%s", job->address);
	/* Slurm cannot append: "+=" replaces the comment in 22.05, and is refused later. */
	TEXT_FORMAT(comment, "admincomment=%s%s%s", job->comment, job->comment[0] ? " " : "", text);
	return slurm_call(slurm, "scontrol_comment", argv, (struct call){ 0 }, err);
}

int slurm_look_into_job(const struct slurm *slurm, const struct slurm_job *job, const char *program,
			const char *config_file, void (*on_line)(void *context, char *line),
			void *context, struct error *err)
{
	char id[24];
	char job_id[40];
	char nodes[40];
	char tasks[40];
	// clang-format off
	const char *const argv[] = {
		"srun", job_id, "--overlap", "--whole", nodes, tasks, "--ntasks-per-node=1",
		"--immediate=10", "--mpi=none", "--job-name=gpu-nhc",
		program, "job", id, "--step", config_file ? "--config" : NULL, config_file, NULL
	};
	// clang-format on

	TEXT_FORMAT(id, "%lld", (long long)job->id);
	TEXT_FORMAT(job_id, "--jobid=%s", id);
	TEXT_FORMAT(nodes, "--nodes=%lld", (long long)job->node_count);
	TEXT_FORMAT(tasks, "--ntasks=%lld", (long long)job->node_count);
	return slurm_call(slurm, "srun_job_view", argv,
			  (struct call){ .on_line = on_line,
					 .context = context,
					 .limit_ms = STEP_MS,
					 .run_as = job->uid == geteuid() ? 0 : (uid_t)job->uid },
			  err);
}
