/* Whether Slurm will load the plugin, and the plugin find its worker. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/elf_symbol.h"
#include "config/plugin_arguments.h"
#include "config/plugstack.h"
#include "doctor/context.h"
#include "install_paths.h"

#define CHECK "doctor.plugin"
#define PLUGIN_PATH SPANK_DIR "/" PLUGIN_FILE

static void find_plugin(const struct doctor_context *doctor, const char *name, char path[PATH_MAX])
{
	for (const char *at = name[0] == '/' ? "" : doctor_setting(doctor, "PluginDir"); *at;
	     at += *at == ':') {
		const size_t length = strcspn(at, ":");

		path[0] = '\0';
		if (text_append(path, PATH_MAX, "%.*s/%s", (int)length, at, name) &&
		    access(path, F_OK) == 0)
			return;
		at += length;
	}
	path[0] = '\0';
	text_append(path, PATH_MAX, "%s", name);
}

static bool fits_release(const struct doctor_context *doctor, const char *path)
{
	uint32_t built_for = 0;
	int major = 0;
	int minor = 0;
	struct error err;

	if (elf_read_constant(path, "plugin_version", &built_for, &err) < 0) {
		advise_fix(advise(doctor->advice, CHECK, STATUS_FAIL, "%s", err.text),
			   "run: make install");
		return false;
	}
	if (slurm_read_release(&doctor->slurm, &major, &minor, &err) < 0) {
		advise_fix(advise(doctor->advice, CHECK, STATUS_UNKNOWN, "%s", err.text),
			   "in gpu-nhc.conf: catalog.path = FOLDER_OF_SCONTROL");
		return false;
	}
	if (built_for >> 8 == (uint32_t)(major << 8 | minor))
		return true;
	advise_fix(advise(doctor->advice, CHECK, STATUS_FAIL,
			  "%s was built for Slurm %u.%02u, and this is %d.%02d, which will not "
			  "load it",
			  path, built_for >> 16, built_for >> 8 & 0xff, major, minor),
		   "run: ./configure --with-slurm=PREFIX_OF_%d.%02d && make install", major, minor);
	return false;
}

static void check_line(struct doctor_context *doctor, const struct plugstack *stack)
{
	struct plugin_arguments arguments;
	char *const *words = stack->words;
	const int count = stack->count;
	char path[PATH_MAX];
	struct error err;

	if (count < 2)
		return;
	find_plugin(doctor, words[1], path);
	if (!doctor_trusts(doctor->advice, CHECK, path) || !fits_release(doctor, path))
		return;
	if (plugin_arguments_read(&arguments, count - 2, words + 2, &err) < 0) {
		advise_fix(advise(doctor->advice, CHECK, STATUS_FAIL, "%s", err.text),
			   "in %s: required %s", stack->found_in, path);
		return;
	}
	doctor->hooks.user = "the plugin";
	TEXT_FORMAT(doctor->hooks.file, "%s",
		    arguments.config ? arguments.config : config_default_file());
	if (!doctor_trusts(doctor->advice, CHECK, arguments.worker))
		return;
	if (stack->mentions > 1)
		advise_fix(advise(doctor->advice, CHECK, STATUS_WARN,
				  "the plugin is listed %zu times, and runs as often",
				  stack->mentions),
			   "keep only the line in %s", stack->found_in);
	else if (strcmp(words[0], "required") != 0)
		advise_fix(advise(doctor->advice, CHECK, STATUS_FAIL,
				  "the plugin is '%s', so it cannot keep a job off a broken GPU",
				  words[0]),
			   "in %s: required %s", stack->found_in, path);
	else
		advise(doctor->advice, CHECK, STATUS_OK, "%s is required, and built for this Slurm",
		       path);
}

static bool pattern_runs_worker(const char *pattern, struct config_use *use)
{
	char program[PATH_MAX];
	glob_t matches;
	bool runs = false;

	if (!pattern[0] || glob(pattern, 0, NULL, &matches) != 0)
		return false;
	for (size_t i = 0; !runs && i < matches.gl_pathc; i++)
		runs = access(matches.gl_pathv[i], X_OK) == 0 &&
		       (doctor_program_runs(matches.gl_pathv[i], WORKER_FILE, use) ||
			(realpath(matches.gl_pathv[i], program) &&
			 doctor_program_runs(program, WORKER_FILE, use)));
	globfree(&matches);
	return runs;
}

/* `setting` is Prolog or Epilog. Later releases list each of several patterns. */
static bool runs_worker(const struct doctor_context *doctor, const char *setting,
			struct config_use *use)
{
	char key[32];

	TEXT_FORMAT(key, "%s", setting);
	for (int i = 0; i == 0 || i == 1 || doctor_setting(doctor, key)[0]; i++) {
		if (pattern_runs_worker(doctor_setting(doctor, key), use))
			return true;
		TEXT_FORMAT(key, "%s[%d]", setting, i);
	}
	return false;
}

/* Slurm then calls no plugin's prolog or epilog. */
static void check_run_in_job(struct doctor_context *doctor)
{
	static const char *const settings[] = { "Epilog", "Prolog" };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		struct config_use use = { .user = i ? "the prolog" : "the epilog" };

		if (!runs_worker(doctor, settings[i], &use)) {
			advise_fix(
				advise(doctor->advice, CHECK, STATUS_FAIL,
				       "PrologFlags has RunInJob, and %s= does not run " WORKER_FILE
				       ", so no GPU is checked %s a job",
				       settings[i], i ? "before" : "after"),
				"in slurm.conf: %s=" LIBEXEC_DIR "/" WORKER_FILE, settings[i]);
			continue;
		}
		doctor->hooks = use;
		advise(doctor->advice, CHECK, STATUS_OK,
		       "%s= runs " WORKER_FILE ", as RunInJob needs", settings[i]);
	}
}

void doctor_check_plugin(struct doctor_context *doctor)
{
	const char *named = doctor_setting(doctor, "PlugStackConfig");
	const bool run_in_job =
		text_has_word(doctor_setting(doctor, "PrologFlags"), ",", "RunInJob");
	/* It is a package of its own, and slurmd does not start if a required plugin is missing. */
	const char *first = access(PLUGIN_PATH, F_OK) == 0 ? "" : "install the plugin first; then ";
	struct plugstack stack;

	plugstack_read(&stack, slurm_conf_path(doctor->slurm.config), named);
	if (stack.mentions) {
		check_line(doctor, &stack);
	} else if (run_in_job) {
		advise_fix(advise(doctor->advice, CHECK, STATUS_WARN,
				  "%s does not list the plugin, so users are not told why a task "
				  "failed, and the epilog may run out of the job's memory",
				  stack.path),
			   "%sin %s: required " PLUGIN_PATH, first, stack.path);
	} else if (runs_worker(doctor, "Prolog", &doctor->hooks)) {
		doctor->hooks.user = "the prolog";
		advise(doctor->advice, CHECK, STATUS_OK,
		       "Prolog= runs " WORKER_FILE " instead of the plugin");
	} else {
		advise_fix(advise(doctor->advice, CHECK, STATUS_FAIL,
				  "%s does not list the plugin, so no job's GPUs are checked",
				  stack.path),
			   "%sin %s: required " PLUGIN_PATH, first, stack.path);
	}
	if (run_in_job)
		check_run_in_job(doctor);
}
