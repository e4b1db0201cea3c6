/* The node's own side: its config, its state directory and its GRES. */
#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "doctor/context.h"
#include "state/job_store.h"
#include "state/store.h"
#include "survey/gres_order.h"
#include "survey/survey.h"

#define CONFIG "doctor.config"
#define STATE_DIR "doctor.state_dir"
#define LOCAL_STATE_DIR "in gpu-nhc.conf: state_dir = /var/lib/gpu-nhc"

/* Two missing files are the same config too, the empty one. */
static bool same_file(const char *a, const char *b)
{
	struct stat of_a = { 0 };
	struct stat of_b = { 0 };

	stat(a, &of_a);
	stat(b, &of_b);
	return of_a.st_dev == of_b.st_dev && of_a.st_ino == of_b.st_ino;
}

static bool is_known(const struct config_use *use)
{
	return use->user && use->file[0];
}

static void check_config_uses(const struct doctor_context *doctor)
{
	const struct config_use *hooks = &doctor->hooks;
	const struct config_use *health = &doctor->health;
	const struct config_use *any = is_known(health) ? health : hooks;

	if (is_known(hooks) && is_known(health) && !same_file(hooks->file, health->file))
		advise_fix(advise(doctor->advice, CONFIG, STATUS_FAIL,
				  "%s reads %s, but %s reads %s", hooks->user, hooks->file,
				  health->user, health->file),
			   "in plugstack.conf, after the plugin's path: config=%s", health->file);
	else if (is_known(any) && !same_file(any->file, doctor->setup->config.file))
		advise_fix(advise(doctor->advice, CONFIG, STATUS_WARN,
				  "%s reads %s, which is not the config that this command read",
				  any->user, any->file),
			   "run: gpu-nhc doctor -c %s", any->file);
}

static void check_command(const struct doctor_context *doctor, const char *prefix, const char *name,
			  const char *command_line)
{
	char program[PATH_MAX];

	TEXT_FORMAT(program, "%.*s", (int)strcspn(command_line, " \t"), command_line);
	if (doctor_trusts(doctor->advice, CONFIG, program) && geteuid() == 0 &&
	    access(program, X_OK) < 0)
		advise_fix(advise(doctor->advice, CONFIG, STATUS_FAIL, "%s%s cannot be run", prefix,
				  name),
			   "run: chmod +x %s", program);
}

void doctor_check_config(const struct doctor_context *doctor)
{
	const struct config *config = &doctor->setup->config;
	const size_t before = doctor->advice->count;

	LIST_EACH (file, &config->files)
		doctor_trusts(doctor->advice, CONFIG, file->path);
	check_config_uses(doctor);
	LIST_EACH (script, &config->scripts)
		check_command(doctor, SCRIPT_PREFIX, script->name, script->text);
	LIST_EACH (script, &config->script_probes)
		check_command(doctor, SCRIPT_PROBE_PREFIX, script->name, script->text);
	if (config->notify_command[0])
		check_command(doctor, NOTIFY_KEY, "", config->notify_command);
	if (doctor->advice->count == before)
		advise(doctor->advice, CONFIG, STATUS_OK, "%s%s",
		       config->files.count ? config->files.items[0].path
					   : "there is no config file, so the defaults apply",
		       config->files.count ? " is valid, and only root can change it" : "");
	if (config->mode == MODE_OBSERVE)
		advise_fix(
			advise(doctor->advice, "doctor.mode", STATUS_WARN,
			       "the mode is observe, so no node is drained and no job is requeued"),
			"when you are ready to enforce, remove 'mode = observe' from the config");
}

/* The first run creates the directory, in whatever holds its nearest ancestor. */
static void find_nearest_existing(const char *folder, char path[PATH_MAX])
{
	char existing[PATH_MAX];

	TEXT_FORMAT(existing, "%s%s", folder[0] == '/' ? "" : "./", folder);
	while (!realpath(existing, path) && strrchr(existing, '/'))
		*strrchr(existing, '/') = '\0';
	if (!realpath(existing, path))
		memcpy(path, "/", sizeof("/"));
}

static bool is_shared(const struct statfs *system)
{
	/* Lustre, GPFS, BeeGFS, CephFS and CIFS; linux/magic.h lacks most of them. */
	static const uint32_t kinds[] = { NFS_SUPER_MAGIC, 0x0bd00bd0, 0x47504653,
					  0x19830326,      0x00c36400, 0xff534d42 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if ((uint32_t)system->f_type == kinds[i])
			return true;
	return false;
}

static bool is_volatile(const char *path, const struct statfs *system)
{
	return system->f_type == TMPFS_MAGIC || (uint32_t)system->f_type == RAMFS_MAGIC ||
	       text_matches_glob("/tmp /tmp/* /run /run/*", path);
}

static const char *why_unwritable(const char *path, const struct statfs *system)
{
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		return "it is not a directory";
	if (system->f_flags & ST_RDONLY)
		return "its file system is read-only";
	if (system->f_blocks && !system->f_bfree)
		return "its file system is full";
	/* Another user cannot tell what root may do. */
	return geteuid() == 0 && access(path, W_OK) < 0 ? strerror(errno) : NULL;
}

static void check_state_file(const struct doctor_context *doctor, const char *folder)
{
	struct state state;
	struct error err;

	if (store_read(folder, &state, &err) == 0)
		advise(doctor->advice, STATE_DIR, STATUS_OK,
		       "%s is writable, and survives a reboot", folder);
	else
		advise_fix(advise(doctor->advice, STATE_DIR,
				  err.code == EBADMSG ? STATUS_WARN : STATUS_FAIL, "%s", err.text),
			   err.code == ENOTSUP
				   ? "install the later release again, or move %s/state.json away"
				   : "move %s/state.json away",
			   folder);
	state_free(&state);
}

void doctor_check_state_dir(const struct doctor_context *doctor)
{
	const struct config *config = &doctor->setup->config;
	const char *folder = config->state_dir;
	struct statfs system = { 0 };
	char path[PATH_MAX];
	struct error err;

	if (config_require_state_dir(config, &err) < 0) {
		advise_fix(advise(doctor->advice, STATE_DIR, STATUS_FAIL, "%s", err.text),
			   LOCAL_STATE_DIR);
		return;
	}
	find_nearest_existing(folder, path);
	statfs(path, &system);

	const char *unwritable = why_unwritable(path, &system);

	if (unwritable)
		advise_fix(advise(doctor->advice, STATE_DIR, STATUS_FAIL,
				  "%s cannot be written (%s: %s), so a drained node would never be "
				  "resumed",
				  folder, path, unwritable),
			   LOCAL_STATE_DIR);
	else if (access(folder, F_OK) == 0 && !doctor_trusts(doctor->advice, STATE_DIR, folder))
		return;
	else if (is_shared(&system) && !strstr(folder, config->node))
		advise_fix(advise(doctor->advice, STATE_DIR, STATUS_FAIL,
				  "%s is on a network file system, so nodes may share one state",
				  folder),
			   "in gpu-nhc.conf: state_dir = %s/%%n", folder);
	else if (is_volatile(path, &system))
		advise_fix(
			advise(doctor->advice, STATE_DIR, STATUS_WARN,
			       "%s is temporary storage, so a reboot loses the node's inventory, "
			       "offences and history",
			       folder),
			"%s",
			LOCAL_STATE_DIR ", on a disk; on a diskless node, add the output of "
					"'gpu-nhc baseline' to the config");
	else
		check_state_file(doctor, folder);
}

/* Only a hook sees what slurmd has detected, so the records of running jobs have the last word. */
static void recall_unknown_order(const char *state_dir, const char *boot_id, struct error *trouble)
{
	struct job_records running = { 0 };

	job_store_list_running(state_dir, boot_id, &running);
	LIST_EACH (record, &running)
		if (text_after(record->devices.doubt, GRES_ORDER_UNKNOWN))
			error_set(trouble, "for job %lld, %s", (long long)record->job.id,
				  record->devices.doubt);
	job_records_free(&running);
}

static struct note gres_fix(const struct facts *facts, const char *trouble)
{
	struct note fix = {
		"in gres.conf: AutoDetect=off, so that File= sets the order; or fix the errors "
		"that "
		"'slurmd -G' reports, and remove the *_env Flags; then restart slurmd"
	};

	if (!strstr(trouble, GRES_ORDER_UNKNOWN))
		TEXT_FORMAT(fix.text, "in gres.conf, %s",
			    vendor_of(facts->gpus.count ? facts->gpus.items->vendor : fact_absent())
				    ->gres_advice);
	return fix;
}

void doctor_check_gres(const struct doctor_context *doctor)
{
	static const char check[] = "doctor.gres";
	const struct config *config = &doctor->setup->config;
	const struct survey_request request = { .devices_only = true,
						.with_gres_indexes = true,
						.deadline = deadline_in(config->hook_deadline_s *
									1000) };
	struct survey survey;
	struct state state;
	struct error ignored;

	store_read(config->state_dir, &state, &ignored);
	survey_read(&survey, doctor->setup, &state, &request);
	if (!survey.gres_trouble.text[0])
		recall_unknown_order(config->state_dir, survey.facts.host.boot_id,
				     &survey.gres_trouble);
	if (survey.gres_trouble.text[0])
		advise_fix(advise(doctor->advice, check, STATUS_WARN,
				  "GRES indexes cannot be mapped to GPUs, so one bad GPU keeps "
				  "every GPU job off the node: %s",
				  survey.gres_trouble.text),
			   "%s", gres_fix(&survey.facts, survey.gres_trouble.text).text);
	else if (survey.facts.gpus.count && slurm_conf_path(config))
		advise(doctor->advice, check, STATUS_OK, "GRES indexes can be mapped to GPUs");
	survey_free(&survey);
	state_free(&state);
}
