/* The settings of slurm.conf that the hooks and a reboot rely on. */
#include <string.h>

#include "config/plugin_arguments.h"
#include "doctor/context.h"

static void check_timeouts(const struct doctor_context *doctor)
{
	static const char *const keys[] = { "PrologEpilogTimeout", "PrologTimeout",
					    "EpilogTimeout" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		int64_t seconds = 0;

		if (text_leading_integer(doctor_setting(doctor, keys[i]), &seconds) && seconds &&
		    seconds < PLUGIN_TIMEOUT_S)
			advise_fix(advise(doctor->advice, "doctor.prolog_timeout", STATUS_WARN,
					  "%s is %lld s, so Slurm may kill a prolog or epilog that "
					  "waits for a "
					  "device or the controller, and drain the node",
					  keys[i], (long long)seconds),
				   "in slurm.conf: %s=%d", keys[i], 2 * PLUGIN_TIMEOUT_S);
	}
}

void doctor_check_prolog_settings(const struct doctor_context *doctor)
{
	static const char check[] = "doctor.prolog_flags";
	const char *flags = doctor_setting(doctor, "PrologFlags");
	const bool alloc = text_has_word(flags, ",", "Alloc");
	const bool defer = text_has_word(flags, ",", "DeferBatch");

	if (text_has_word(flags, ",", "NoHold"))
		advise_fix(advise(doctor->advice, check, STATUS_FAIL,
				  "PrologFlags has NoHold, so salloc does not wait for the checks"),
			   "in slurm.conf: PrologFlags=Alloc,DeferBatch, and no NoHold");
	else if (alloc && defer)
		advise(doctor->advice, check, STATUS_OK, "PrologFlags has Alloc and DeferBatch");
	else
		advise_fix(
			advise(doctor->advice, check, STATUS_FAIL,
			       "PrologFlags lacks %s%s%s, so a job may start before all its nodes "
			       "are checked",
			       alloc ? "" : "Alloc", alloc || defer ? "" : " and ",
			       defer ? "" : "DeferBatch"),
			"in slurm.conf: PrologFlags=%s%s%s%s%s", flags, flags[0] ? "," : "",
			alloc ? "" : "Alloc", alloc || defer ? "" : ",", defer ? "" : "DeferBatch");
	check_timeouts(doctor);
}

/* Neither is a mistake, but each turns a move into something that the job's user must undo. */
void doctor_check_requeue(const struct doctor_context *doctor)
{
	static const char check[] = "doctor.requeue";
	const size_t before = doctor->advice->count;

	if (strcmp(doctor_setting(doctor, "JobRequeue"), "0") == 0)
		advise_fix(
			advise(doctor->advice, check, STATUS_WARN,
			       "JobRequeue is 0, so a batch job that is given a broken GPU fails "
			       "with no output, and is not requeued, unless it has --requeue"),
			"in slurm.conf: JobRequeue=1");
	if (text_has_word(doctor_setting(doctor, "PrologFlags"), ",", "ForceRequeueOnFail") &&
	    !strcasestr(doctor_setting(doctor, "SchedulerParameters"), "nohold_on_prolog_fail"))
		advise_fix(advise(doctor->advice, check, STATUS_WARN,
				  "PrologFlags has ForceRequeueOnFail, so a --no-requeue job that "
				  "is given a broken GPU is held until someone releases it"),
			   "in slurm.conf: add nohold_on_prolog_fail to SchedulerParameters, or "
			   "take ForceRequeueOnFail out");
	if (doctor->advice->count == before)
		advise(doctor->advice, check, STATUS_OK,
		       "a batch job that is given a broken GPU can be requeued");
}

void doctor_check_reboot(const struct doctor_context *doctor)
{
	static const char check[] = "doctor.reboot";
	const char *program = doctor_setting(doctor, "RebootProgram");

	if (!doctor->setup->config.reboot)
		return;
	if (program[0])
		advise(doctor->advice, check, STATUS_OK, "RebootProgram is %s", program);
	else
		advise_fix(advise(doctor->advice, check, STATUS_FAIL,
				  "drain.reboot is set, but RebootProgram is not"),
			   "in slurm.conf: RebootProgram=/usr/sbin/reboot");
}
