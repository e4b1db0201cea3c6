/* gpu-nhc-job: does the work of every hook. The plugin starts it, and it also
 * works as a plain Prolog= and Epilog=. Slurm drains the node for any hook that fails, so the only
 * failure is to get a job off a node that is at fault: an internal error is logged, and the job
 * runs.
 */
#include "worker.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cluster/slurm.h"
#include "config/plugin_arguments.h"
#include "config/plugstack.h"
#include "config/salvage.h"
#include "enforce/job_hooks.h"
#include "job_cgroup.h"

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

struct request {
	const char *hook;
	struct config_overrides overrides;
	struct job job;
	bool from_plugin;
};

/* Without a hook's name, Slurm's environment says which. Only the plugin gives a level
 * and a response. */
static int read_arguments(char **argv, struct request *request, struct error *err)
{
	const char *context = getenv("SLURM_SCRIPT_CONTEXT");

	if (context && text_has_word("prolog prolog_slurmd", " ", context))
		request->hook = HOOK_PROLOG;
	if (context && text_has_word("epilog epilog_slurmd", " ", context))
		request->hook = HOOK_EPILOG;
	for (argv++; *argv; argv++) {
		const int level = argv[1] ? text_index(check_level_names, argv[1]) : -1;

		if (text_has_word("-c --config", " ", *argv) && argv[1]) {
			request->overrides.file = *++argv;
		} else if (strcmp(*argv, "--level") == 0 && level >= 0) {
			request->job.level = (enum check_level)level;
			request->from_plugin = true;
			argv++;
		} else if (strcmp(*argv, "--on-fault") == 0 && argv[1] &&
			   response_parse(argv[1], &request->job.response)) {
			argv++;
		} else if (text_has_word(ALL_HOOKS, " ", *argv)) {
			request->hook = *argv;
		} else {
			return error_set(err, "usage: gpu-nhc-job [prolog|epilog] [-c FILE]");
		}
	}
	return request->hook[0]
		       ? 0
		       : error_set(err, "gpu-nhc-job runs only as slurmd's prolog or epilog");
}

static int64_t number_in(const char *variable, int64_t otherwise)
{
	const char *text = getenv(variable);
	int64_t number = 0;

	return text && text_to_integer(text, &number) && number >= 0 && number <= UINT32_MAX
		       ? number
		       : otherwise;
}

static int read_job(struct job *job, struct error *err)
{
	const char *user = getenv("SLURM_JOB_USER");

	TEXT_COPY(job->user, user ? user : "");
	job->exited_with_zero = number_in("SLURM_JOB_EXIT_CODE", -1) == 0;
	job->id = number_in("SLURM_JOB_ID", -1);
	job->leader = number_in("SLURM_HET_JOB_ID", 0);
	job->uid = number_in("SLURM_JOB_UID", 0);
	job->restarts = number_in("SLURM_JOB_RESTART_COUNT", 0);
	/* A component of a heterogeneous job is told only the count of its own nodes. */
	job->multi_node = number_in("SLURM_JOB_NUM_NODES", 1) > 1 || getenv("SLURM_HET_JOB_ID");
	job->gres_indexes = getenv("SLURM_JOB_GPUS");
	job->gpu_uuids = getenv("CUDA_VISIBLE_DEVICES");
	job->has_gpus = job->gres_indexes && job->gres_indexes[0];
	return job->id < 0 ? error_set(err, "SLURM_JOB_ID is not set to a job's id") : 0;
}

/* Slurm runs no plugin's prolog under PrologFlags=RunInJob, but the job's option still arrives. */
static struct response find_response(const struct config *config)
{
	const char *asked = getenv("SPANK__SLURM_SPANK_OPTION_gpu_nhc_gpu_fault");
	struct plugin_arguments arguments;
	struct plugstack stack;
	struct error err;

	if (!slurm_conf_path(config))
		return (struct response){ RESPONSE_TELL };
	plugstack_find(&stack, slurm_conf_path(config));
	plugin_arguments_read(&arguments, stack.count - 2, stack.words + 2, &err);
	if (stack.mentions && asked &&
	    plugin_arguments_allow_response(&arguments, asked, &arguments.response, &err) < 0)
		log_error("the prolog uses the default: %s", err.text);
	return arguments.response;
}

static void tell_user(const char *line)
{
	dprintf(STDOUT_FILENO, WORKER_TELLS_USER "gpu-nhc: %s\n", line);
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

static int run_hook(struct setup *setup, const struct request *request)
{
	const struct job *job = &request->job;
	const struct run run = { .job = job,
				 .steps_print_notices = request->from_plugin,
				 .on_refusal = on_refusal };
	struct outcome outcome = { 0 };
	bool restart_job = false;

	if (strcmp(request->hook, HOOK_PROLOG) == 0)
		hook_prolog(setup, run, getenv("SLURM_JOB_SLUID"), &outcome);
	else if (strcmp(request->hook, HOOK_EPILOG) == 0)
		restart_job = hook_epilog(setup, run, &outcome);
	else if (strcmp(request->hook, HOOK_TASK_FAILED) == 0)
		hook_task_failed(setup, job->id, tell_user);
	else
		hook_step_start(setup, job->id, strcmp(request->hook, HOOK_RESTART) == 0,
				tell_user);
	log_findings(&outcome, job);

	const int status = outcome.fail_prolog || restart_job ? WORKER_REFUSES_JOB : EXIT_SUCCESS;

	outcome_free(&outcome);
	return status;
}

/* A test may have started before the config went bad. */
static void run_without_config(const struct request *request, const struct error *trouble)
{
	const char *node = getenv("SLURMD_NODENAME");
	char state_dir[PATH_MAX];

	log_error("job %lld is NOT CHECKED: %s", (long long)request->job.id, trouble->text);
	if (strcmp(request->hook, HOOK_PROLOG) != 0 || !node)
		return;
	config_guess_state_dir(request->overrides.file, node, state_dir);
	hook_make_way(state_dir, request->job.id);
}

/* Under PrologFlags=RunInJob, Slurm starts a Prolog or an Epilog under the job's memory limit. */
static void leave_job_cgroup(void)
{
	struct error err;

	job_cgroup_prepare();
	if (job_cgroup_leave(&err) < 0)
		log_error("%s", err.text);
	job_cgroup_forget();
}

int main(int argc UNUSED, char **argv)
{
	struct request request = { .hook = "" };
	struct error err;
	int status = EXIT_SUCCESS;

	file_reserve_standard_fds();
	survive_own_trouble();
	log_to_syslog();
	leave_job_cgroup();
	if (read_arguments(argv, &request, &err) < 0 || read_job(&request.job, &err) < 0) {
		log_error("%s", err.text);
		return getenv("SLURM_SCRIPT_CONTEXT") ? EXIT_SUCCESS : EXIT_USAGE;
	}

	struct setup *setup = setup_create_unattended(&request.overrides, &err);

	if (setup && !request.from_plugin && request.job.has_gpus &&
	    strcmp(request.hook, HOOK_PROLOG) == 0)
		request.job.response = find_response(&setup->config);
	if (setup)
		status = run_hook(setup, &request);
	else
		run_without_config(&request, &err);
	setup_destroy(setup);
	return status;
}
