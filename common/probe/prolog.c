#include "probe/prolog.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/text.h"
#include "base/trust.h"
#include "cluster/slurm.h"
#include "config/plugin_arguments.h"
#include "config/plugstack.h"

static const char *setting(const json_t *settings, const char *key)
{
	const char *value = json_string_value(json_object_get(settings, key));

	return value ? value : "";
}

/* One of slurmd's paths, in which %n is the node and %h its host. */
static void slurmd_path(char path[PATH_MAX], const char *pattern, const struct config *config)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	host[strcspn(host, ".")] = '\0';
	path[0] = '\0';
	for (const char *at = pattern; *at; at++) {
		if (text_after(at, "%n") || text_after(at, "%h"))
			text_append(path, PATH_MAX, "%s", *++at == 'n' ? config->node : host);
		else
			text_append(path, PATH_MAX, "%c", *at);
	}
}

struct line_search {
	const char *wanted;
	bool found;
};

static int search_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct line_search *search = context;

	search->found |= strstr(line, search->wanted) != NULL;
	return 0;
}

/* Returns 1 if a line of the file holds `wanted`. */
static int search_file(const char *path, const char *wanted, struct error *err)
{
	struct line_search search = { wanted };
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_from_errno(err, "cannot read %s", path);

	const int rc = lines_read(fd, path, search_line, &search, err);

	close(fd);
	return rc < 0 ? -1 : search.found;
}

/* slurmd keeps its pid file locked, so a stale one names nobody. */
static pid_t find_slurmd(const struct config *config, const json_t *settings, struct error *err)
{
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
	char path[PATH_MAX];

	slurmd_path(path, setting(settings, "SlurmdPidFile"), config);

	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const bool locked = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return locked && lock.l_pid > 0 ? lock.l_pid
					: error_set(err, "no slurmd is seen to hold %s", path);
}

/* slurmd runs the plugins' prologs only if it found one when it started. */
static int require_loaded(const struct config *config, const json_t *settings, struct error *err)
{
	const pid_t slurmd = find_slurmd(config, settings, err);
	char maps[64];

	TEXT_FORMAT(maps, "/proc/%d/maps", (int)slurmd);

	const int loaded = slurmd < 0 ? -1 : search_file(maps, "/spank_gpu_nhc", err);

	if (loaded == 0)
		return error_set(err, "slurmd has not been restarted since the plugin was listed");
	return loaded < 0 ? -1 : 0;
}

/* What a script does before it calls the worker, and whether it always does, cannot be told. */
static bool is_worker(const char *path)
{
	char file[PATH_MAX];

	return realpath(path, file) && strcmp(basename(file), WORKER_FILE) == 0 &&
	       access(file, X_OK) == 0;
}

/* `file` is the prolog's config, or NULL for the default. */
static int require_same_state(const struct config *config, const char *file, struct error *err)
{
	struct setup *prologs = setup_create_unattended(
		&(struct config_overrides){ .file = file, .node = config->node }, err);
	struct stat ours;
	struct stat theirs;

	if (!prologs)
		return error_prefix(err, "the prolog's config is bad");

	const char *folder = prologs->config.state_dir;
	const bool same = strcmp(folder, config->state_dir) == 0 ||
			  (stat(folder, &theirs) == 0 && stat(config->state_dir, &ours) == 0 &&
			   theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino);
	const int rc = same ? 0 : error_set(err, "the prolog's state_dir is another, %s", folder);

	setup_destroy(prologs);
	return rc;
}

/* Slurm reads plugstack.conf anew for each prolog. */
static int require_plugin(const struct config *config, const json_t *settings, struct error *err)
{
	const char *slurm_conf = slurm_conf_path(config);
	struct plugin_arguments arguments;
	struct plugstack stack;

	if (text_has_word(setting(settings, "PrologFlags"), ",", "RunInJob"))
		return error_set(err, "PrologFlags has RunInJob, and Prolog= is not " WORKER_FILE);
	if (!slurm_conf)
		return error_set(err, "slurm.conf was not found");
	plugstack_read(&stack, slurm_conf, setting(settings, "PlugStackConfig"));
	if (!stack.mentions)
		return error_set(err,
				 "%s does not list the plugin, and Prolog= is not " WORKER_FILE,
				 stack.path);
	if ((plugin_arguments_read(&arguments, stack.count - 2, stack.words + 2, err) < 0 &&
	     arguments.config_in_doubt) ||
	    trust_path(arguments.worker, err) < 0)
		return -1;
	if (!is_worker(arguments.worker))
		return error_set(err, "the plugin's worker is not " WORKER_FILE);
	if (require_loaded(config, settings, err) < 0)
		return -1;
	return require_same_state(config, arguments.config, err);
}

/* Later releases list each of several patterns, as Prolog[0]. */
static bool worker_is_prolog(const json_t *settings)
{
	bool found = false;

	for (void *at = json_object_iter((json_t *)settings); at;
	     at = json_object_iter_next((json_t *)settings, at)) {
		const char *key = json_object_iter_key(at);
		glob_t matches;

		if ((strcmp(key, "Prolog") != 0 && !text_after(key, "Prolog[")) ||
		    glob(setting(settings, key), 0, NULL, &matches) != 0)
			continue;
		for (size_t i = 0; i < matches.gl_pathc; i++)
			found |= is_worker(matches.gl_pathv[i]);
		globfree(&matches);
	}
	return found;
}

int prolog_require_eviction(const struct setup *setup, const json_t *settings, struct error *err)
{
	const char *flags = setting(settings, "PrologFlags");

	/* A job could then reach the node by ssh, before any step has brought on its prolog. */
	if (!text_has_word(flags, ",", "Alloc") || text_has_word(flags, ",", "NoHold"))
		return error_set(err, "PrologFlags lacks Alloc, or has NoHold");
	if (require_plugin(&setup->config, settings, err) == 0)
		return 0;
	return worker_is_prolog(settings) ? require_same_state(&setup->config, NULL, err) : -1;
}

/* Each listens on a socket named NODE_JOB.STEP. Unlike the folder, the kernel lists no stale one.
 */
bool prolog_node_has_step(const struct config *config, const json_t *settings)
{
	char start[PATH_MAX];
	struct error ignored;

	slurmd_path(start, setting(settings, "SlurmdSpoolDir"), config);
	TEXT_APPEND(start, "/%s_", config->node);
	return search_file("/proc/net/unix", start, &ignored) != 0;
}
