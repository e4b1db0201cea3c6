#include "cluster/accounting.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "cluster/call.h"

/* The node takes no job while its epilog waits. */
#define RECORD_ARRIVES_MS 6000
#define POLL_MS 200
#define FIRST_RELEASE_TO_KEEP_CASE 23

static int await_end(const struct slurm *slurm, const struct slurm_job *job,
		     struct slurm_job *recalled, struct error *err)
{
	const struct deadline deadline = deadline_within(slurm->deadline, RECORD_ARRIVES_MS);

	for (;;) {
		const int rc = slurm_recall_job(slurm, job->address, recalled, err);

		if (rc < 0 && err->code != ESRCH)
			return -1;
		if (rc == 0 && recalled->uid == job->uid &&
		    !text_has_word("PENDING RUNNING SUSPENDED REQUEUED", " ", recalled->state))
			return 0;
		if (!deadline_left(deadline))
			return error_set(err, "Slurm's accounting has not recorded the job's end");
		deadline_sleep_until(deadline_within(deadline, POLL_MS));
	}
}

/* sacctmgr makes a backtick of each quote, and in 22.05 lower case of everything. */
static bool would_change(const struct slurm *slurm, const char *comment)
{
	struct error ignored;
	int major = 0;
	int minor = 0;

	if (strpbrk(comment, "'\""))
		return true;
	return strpbrk(comment, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
	       !text_after(comment, "[gpu-nhc: ") &&
	       (slurm_read_release(slurm, &major, &minor, &ignored) < 0 ||
		major < FIRST_RELEASE_TO_KEEP_CASE);
}

int slurm_add_late_comment(const struct slurm *slurm, const struct slurm_job *job, const char *text,
			   struct error *err)
{
	struct slurm_job recalled;
	char name[sizeof("jobid=") + sizeof(job->address)];
	char comment[sizeof("admincomment= ") + sizeof(recalled.comment) + REASON_SIZE];
	const char *const argv[] = { "sacctmgr", "--immediate", "modify", "job",
				     name,       "set",         comment,  NULL };

	if (await_end(slurm, job, &recalled, err) < 0)
		return -1;
	if (strcasestr(recalled.comment, text))
		return 0;
	if (!slurm_job_takes_remarks(&recalled) || would_change(slurm, recalled.comment))
		return error_set(err, "it is long, has several lines, is JSON, or has characters "
				      "that sacctmgr would change");
	TEXT_FORMAT(name, "jobid=%s", job->address);
	TEXT_FORMAT(comment, "admincomment=%s%s%s", recalled.comment,
		    recalled.comment[0] ? " " : "", text);
	return slurm_call(slurm, "sacctmgr_comment", argv, (struct call){ 0 }, err);
}
