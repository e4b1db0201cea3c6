/* gpu-nhc-job: checks a job's devices in its prolog and epilog. The plugin starts it, and it also
 * works as a plain Prolog= and Epilog=. Slurm drains the node for any hook that fails, so the only
 * failure is the refusal of a job: our own trouble is logged, and the job runs. */
#include "worker.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "enforce/enforce.h"

#define EXIT_USAGE 2

static volatile sig_atomic_t status_if_cut_short = EXIT_SUCCESS;

static void on_refusal(void)
{
	status_if_cut_short = WORKER_REFUSES_JOB;
}

static void give_up(int number)
{
	static const char late[] = "gpu-nhc: the worker ran out of time\n";
	static const char crashed[] = "gpu-nhc: the worker crashed\n";
	const ssize_t written UNUSED = number == SIGALRM
					       ? write(STDERR_FILENO, late, sizeof(late) - 1)
					       : write(STDERR_FILENO, crashed, sizeof(crashed) - 1);

	_exit(status_if_cut_short);
}

static void survive_own_trouble(void)
{
	static const int fatal[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM };
	sigset_t none;

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		signal(fatal[i], give_up);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* slurmstepd blocks some signals, and the mask is inherited. */
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(WORKER_TIME_LIMIT_S);
}

/* gpu-nhc-job [prolog|epilog] [-c FILE]. Without the word, Slurm's environment says which. */
static int read_arguments(char **argv, struct run *run, struct config_overrides *overrides,
			  struct error *err)
{
	const char *hook = getenv("SLURM_SCRIPT_CONTEXT");

	for (argv++; *argv; argv++) {
		if (text_has_word("-c --config", " ", *argv) && argv[1])
			overrides->file = *++argv;
		else if (text_has_word("prolog epilog", " ", *argv))
			hook = *argv;
		else
			return error_set(err, "usage: gpu-nhc-job [prolog|epilog] [-c FILE]");
	}
	if (hook && text_has_word("prolog prolog_slurmd", " ", hook))
		run->occasion = OCCASION_PROLOG;
	else if (hook && text_has_word("epilog epilog_slurmd", " ", hook))
		run->occasion = OCCASION_EPILOG;
	else
		return error_set(err, "gpu-nhc-job runs only as slurmd's prolog or epilog");
	return 0;
}

static int read_job(struct job *job, struct error *err)
{
	const char *id = getenv("SLURM_JOB_ID");
	const char *gpus = getenv("SLURM_JOB_GPUS");
	const char *nodes = getenv("SLURM_JOB_NUM_NODES");
	int64_t node_count = 1;

	if (!id || !text_to_integer(id, &job->id) || job->id < 0)
		return error_set(err, "SLURM_JOB_ID is not set to a job's id");
	job->gres_indexes = gpus && gpus[0] ? gpus : NULL;
	job->multi_node = nodes && text_to_integer(nodes, &node_count) && node_count > 1;
	return 0;
}

/* A healthy job leaves no line in slurmd's log. */
static void log_findings(const struct outcome *outcome, const struct job *job)
{
	const struct findings *findings = &outcome->findings;

	for (size_t i = 0; i + outcome->troubles.count < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (finding->status > STATUS_WARN)
			log_error("job %lld: %s %s: %s", (long long)job->id,
				  status_names[finding->status], finding->check,
				  reason_describe(finding).text);
	}
	LIST_EACH (note, &outcome->survey.facts.notes)
		if (findings_status(findings) > STATUS_WARN)
			log_notice("job %lld: %s", (long long)job->id, note->text);
}

int main(int argc UNUSED, char **argv)
{
	struct config_overrides overrides = { 0 };
	struct outcome outcome = { 0 };
	struct job job = { 0 };
	struct run run = { .job = &job, .on_refusal = on_refusal };
	struct error err;

	file_reserve_standard_fds();
	survive_own_trouble();
	log_to_syslog();
	if (read_arguments(argv, &run, &overrides, &err) < 0 || read_job(&job, &err) < 0) {
		log_error("%s", err.text);
		return getenv("SLURM_SCRIPT_CONTEXT") ? EXIT_SUCCESS : EXIT_USAGE;
	}

	struct setup *setup = setup_create(&overrides, &err);

	if (!setup || enforce_run(setup, &run, &outcome, &err) < 0)
		log_error("job %lld is NOT CHECKED: %s", (long long)job.id, err.text);
	log_findings(&outcome, &job);

	const int status = outcome.fail_prolog ? WORKER_REFUSES_JOB : EXIT_SUCCESS;

	outcome_free(&outcome);
	setup_destroy(setup);
	return status;
}
