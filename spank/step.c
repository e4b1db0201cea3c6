/* Inside a step's slurmstepd, where alone a line can reach the job's standard error. A step that
 * has nothing to be told and whose tasks succeed starts no worker, and no worker is started from
 * inside the job's cgroup. */
#include <dirent.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/deadline.h"
#include "base/text.h"
#include "config/salvage.h"
#include "config/usual_paths.h"
#include "hooks.h"
#include "job_cgroup.h"
#include "launch.h"
#include "worker.h"

#define BATCH_STEP 0xfffffffbU
#define EXTERN_STEP 0xfffffffcU
/* Well inside UnkillableStepTimeout. */
#define LONGEST_TIMEOUT_S 20
/* Tasks that fail together share one look. */
#define NEXT_LOOK_MS 5000

struct step {
	uint32_t job;
	uint32_t number;
	char node[HOST_NAME_MAX + 1];
};

extern slurm_conf_t slurm_conf __attribute__((weak));

static struct step this_step; /* its node is empty if it can be told nothing */
static char unprinted[4096];
static bool told_of_failure;
static struct deadline next_look;

static bool name_node(struct step *step, int fd)
{
	struct sockaddr_un address = { 0 };
	socklen_t size = sizeof(address) - 1;
	char ending[32];

	if (getsockname(fd, (struct sockaddr *)&address, &size) < 0 ||
	    address.sun_family != AF_UNIX)
		return false;
	TEXT_FORMAT(ending, "_%u.%u", step->job, step->number);

	const char *name = strrchr(address.sun_path, '/');
	const char *end = name ? strrchr(name, '_') : NULL;

	return end && text_after(end, ending) &&
	       TEXT_FORMAT(step->node, "%.*s", (int)(end - name - 1), name + 1);
}

/* No hook is told the node's name, and the job's environment is its user's. But slurmstepd listens
 * on a socket named NODE_JOB.STEP. */
static bool identify(spank_t spank, struct step *step)
{
	bool named = false;
	int64_t fd = 0;

	if (spank_get_item(spank, S_JOB_ID, &step->job) != ESPANK_SUCCESS ||
	    spank_get_item(spank, S_JOB_STEPID, &step->number) != ESPANK_SUCCESS ||
	    step->number == EXTERN_STEP)
		return false;

	DIR *open_fds = opendir("/proc/self/fd");

	for (const struct dirent *entry; open_fds && !named && (entry = readdir(open_fds));)
		named = text_to_integer(entry->d_name, &fd) && name_node(step, (int)fd);
	if (open_fds)
		closedir(open_fds);
	if (!named)
		slurm_info("gpu-nhc: job %u cannot be notified, as the node's name is not known",
			   step->job);
	return named;
}

/* slurm_error would reach the user too. */
static void sort_line(const char *line)
{
	if (text_after(line, WORKER_TELLS_USER))
		TEXT_APPEND(unprinted, "%s\n", text_after(line, WORKER_TELLS_USER));
	else
		slurm_info("%s", line);
}

static void run_worker(const struct step *step, const struct plugin_arguments *arguments,
		       const char *hook)
{
	const char *conf = getenv("SLURM_CONF");
	char node[sizeof("SLURMD_NODENAME=") + sizeof(step->node)];
	char job[32];
	char conf_file[sizeof("SLURM_CONF=") + PATH_MAX];
	const char *const environment[] = { node, job, conf ? conf_file : NULL, NULL };
	struct launch launch = { *arguments, hook, environment, sort_line };
	struct error err;

	TEXT_FORMAT(node, "SLURMD_NODENAME=%s", step->node);
	TEXT_FORMAT(job, "SLURM_JOB_ID=%u", step->job);
	TEXT_FORMAT(conf_file, "SLURM_CONF=%s", conf ? conf : "");
	if (launch.arguments.timeout_s > LONGEST_TIMEOUT_S)
		launch.arguments.timeout_s = LONGEST_TIMEOUT_S;
	if (launch_detached_worker(&launch, &err) < 0)
		slurm_info("gpu-nhc: job %u: the %s hook was NOT COMPLETED: %s", step->job, hook,
			   err.text);
}

static bool has_notice(const struct step *step, const char *config, const char *ending)
{
	char path[PATH_MAX];

	config_guess_state_dir(config, step->node, path);
	return TEXT_APPEND(path, "/" NOTICES_FOLDER "/%u%s", step->job, ending) &&
	       access(path, F_OK) == 0;
}

static bool leave_job(void)
{
	struct error err;

	if (job_cgroup_leave(&err) == 0)
		return true;
	slurm_info("gpu-nhc: job %u cannot be notified: %s", this_step.job, err.text);
	return false;
}

static void return_to_job(void)
{
	struct error err;

	if (job_cgroup_return(&err) < 0)
		slurm_info("gpu-nhc: job %u: %s", this_step.job, err.text);
}

void step_begin(spank_t spank, int count, char **words)
{
	struct plugin_arguments arguments;
	struct error reported_by_prolog;

	job_cgroup_prepare();
	plugin_arguments_read(&arguments, count, words, &reported_by_prolog);
	if (arguments.config_in_doubt || !identify(spank, &this_step))
		return;

	const bool restarted = this_step.number == BATCH_STEP &&
			       has_notice(&this_step, arguments.config, RESTARTED_ENDING);

	if (!restarted && !has_notice(&this_step, arguments.config, ""))
		return;
	if (leave_job())
		run_worker(&this_step, &arguments, restarted ? HOOK_RESTART : HOOK_STEP);
	return_to_job();
}

void step_print_notices(void)
{
	for (char *rest = unprinted, *line; (line = strsep(&rest, "\n"));)
		if (line[0])
			slurm_spank_log("%s", line);
	unprinted[0] = '\0';
}

/* Not inlined, so that its large frame is touched only outside the job's cgroup. */
static __attribute__((noinline)) void explain_failure(int count, char **words)
{
	struct plugin_arguments arguments;
	struct error reported_by_prolog;

	plugin_arguments_read(&arguments, count, words, &reported_by_prolog);
	run_worker(&this_step, &arguments, HOOK_TASK_FAILED);
	told_of_failure = unprinted[0];
	next_look = deadline_in(NEXT_LOOK_MS);
	step_print_notices();
}

void step_task_ended(spank_t spank, int count, char **words)
{
	int status = 0;

	if (spank_get_item(spank, S_TASK_EXIT_STATUS, &status) != ESPANK_SUCCESS || status == 0 ||
	    !this_step.node[0] || told_of_failure || deadline_left(next_look))
		return;
	if (leave_job())
		explain_failure(count, words);
	return_to_job();
}

/* SPANK has no item for this, but slurmstepd shows its plugins the settings, in the layout of the
 * headers that we are built with. */
static bool runs_scripts_in_job(void)
{
#ifdef PROLOG_FLAG_RUN_IN_JOB
	return &slurm_conf && slurm_conf.prolog_flags & PROLOG_FLAG_RUN_IN_JOB;
#else
	return false;
#endif
}

/* Under PrologFlags=RunInJob the extern step is about to start the Epilog, inside a cgroup that
 * the job may have left full. If that got killed, Slurm would drain a good node. */
void step_end(void)
{
	if (this_step.number != EXTERN_STEP || !runs_scripts_in_job())
		return;
	if (leave_job())
		job_cgroup_make_room();
	return_to_job();
}
