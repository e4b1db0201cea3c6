#include "cluster/slurm.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/command.h"
#include "install_paths.h"

/* Slurm's own clients give up on a dead controller after nine or ten seconds. */
#define CALL_MS 10000

struct call {
	void (*on_line)(void *context, char *line); /* may be NULL */
	void *context;
	char last_line[MESSAGE_SIZE];
};

static const char *named_conf(const struct config *config)
{
	const char *path = config->slurm_conf[0] ? config->slurm_conf : getenv("SLURM_CONF");

	return path && path[0] ? path : NULL;
}

const char *slurm_conf_path(const struct config *config)
{
	static const char *const usual[] = {
		(SLURM_CONF_DIR "/slurm.conf"), "/etc/slurm/slurm.conf",
		"/etc/slurm-llnl/slurm.conf",   "/usr/local/etc/slurm.conf",
		"/run/slurm/conf/slurm.conf",
	};

	if (named_conf(config))
		return named_conf(config);
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (access(usual[i], F_OK) == 0)
			return usual[i];
	return NULL;
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct call *call = context;

	if (line[0])
		TEXT_COPY(call->last_line, line);
	if (call->on_line)
		call->on_line(call->context, line);
	return 0;
}

static int run(const struct slurm *slurm, const char *entry, const char *const *argv,
	       struct call call, struct error *err)
{
	struct command command = {
		.entry = entry, .argv = argv, .on_line = take_line, .context = &call
	};
	const char *conf = named_conf(slurm->config);
	char variable[PATH_MAX + sizeof("SLURM_CONF=")];

	/* scontrol would wait a minute for the file to appear. */
	if (conf && access(conf, R_OK) < 0)
		return error_from_errno(err, "cannot read %s", conf);
	if (conf) {
		TEXT_FORMAT(variable, "SLURM_CONF=%s", conf);
		command.variable = variable;
	}

	const int status = command_run(&command, slurm->catalog,
				       deadline_within(slurm->deadline, CALL_MS), err);

	if (status > 0)
		return error_set(err, "%s exited with %d: %s", argv[0], status, call.last_line);
	return status;
}

static void take_node_line(void *node, char *line)
{
	slurm_node_parse_line(node, line);
}

int slurm_read_node(const struct slurm *slurm, struct slurm_node *node, struct error *err)
{
	const char *const argv[] = {
		"scontrol", "--all", "show", "node", slurm->config->node, NULL
	};

	*node = (struct slurm_node){ 0 };
	if (run(slurm, "scontrol_show_node", argv,
		(struct call){ .on_line = take_node_line, .context = node }, err) < 0) {
		*node = (struct slurm_node){ 0 };
		return -1;
	}
	return node->known ? 0
			   : error_set(err, "scontrol shows no state for %s", slurm->config->node);
}

static int update_node(const struct slurm *slurm, const char *entry, const char *state,
		       const char *reason, struct error *err)
{
	char name[sizeof("nodename=") + sizeof(slurm->config->node)];
	const char *const argv[] = { "scontrol", "update", name, state, reason, NULL };

	TEXT_FORMAT(name, "nodename=%s", slurm->config->node);
	return run(slurm, entry, argv, (struct call){ 0 }, err);
}

int slurm_drain(const struct slurm *slurm, const char *reason, struct error *err)
{
	char argument[sizeof("reason=") + REASON_SIZE];

	TEXT_FORMAT(argument, "reason=%s", reason);
	return update_node(slurm, "scontrol_drain", "state=drain", argument, err);
}

int slurm_undrain(const struct slurm *slurm, struct error *err)
{
	return update_node(slurm, "scontrol_undrain", "state=undrain", NULL, err);
}

/* ASAP adds only a drain. But with it Slurm 22.05 also resumes the node afterwards, unchecked, and
 * drops the reason, which is all that a diskless node remembers. */
int slurm_reboot(const struct slurm *slurm, const char *reason, struct error *err)
{
	char argument[sizeof("reason=") + REASON_SIZE];
	const char *const argv[] = { "scontrol", "reboot", argument, slurm->config->node, NULL };

	TEXT_FORMAT(argument, "reason=%s", reason);
	return run(slurm, "scontrol_reboot", argv, (struct call){ 0 }, err);
}

static void take_setting(void *settings, char *line)
{
	char *key = strsep(&line, "=");
	const char *value = line ? text_trim(line) : "";

	if (value[0] && strcmp(value, "(null)") != 0)
		json_object_set_new(settings, text_trim(key), json_string(value));
}

int slurm_read_settings(const struct slurm *slurm, json_t *settings, struct error *err)
{
	static const char *const argv[] = { "scontrol", "show", "config", NULL };

	return run(slurm, "scontrol_show_config", argv,
		   (struct call){ .on_line = take_setting, .context = settings }, err);
}

/* Like "slurm-wlm 22.05.8". */
static void take_release(void *context, char *line)
{
	int64_t *numbers = context;
	const char *version = text_after(line, "slurm") ? strchr(line, ' ') : NULL;
	const char *dot = version ? strchr(version, '.') : NULL;

	if (dot && text_leading_integer(dot + 1, &numbers[1]))
		text_leading_integer(version + 1, &numbers[0]);
}

int slurm_read_release(const struct slurm *slurm, int *major, int *minor, struct error *err)
{
	static const char *const argv[] = { "scontrol", "--version", NULL };
	int64_t numbers[2] = { 0 };

	if (run(slurm, "scontrol_version", argv,
		(struct call){ .on_line = take_release, .context = numbers }, err) < 0)
		return -1;
	*major = (int)numbers[0];
	*minor = (int)numbers[1];
	return *major ? 0 : error_set(err, "scontrol --version shows no release");
}

static int address_job(const struct slurm *slurm, const char *entry, const char *verb, int64_t job,
		       const char *text, struct error *err)
{
	char id[24];
	const char *const argv[] = { "scontrol", verb, id, text, NULL };

	TEXT_FORMAT(id, "%lld", (long long)job);
	return run(slurm, entry, argv, (struct call){ 0 }, err);
}

int slurm_requeue(const struct slurm *slurm, int64_t job, struct error *err)
{
	return address_job(slurm, "scontrol_requeue", "requeue", job, NULL, err);
}

int slurm_notify(const struct slurm *slurm, int64_t job, const char *text, struct error *err)
{
	return address_job(slurm, "scontrol_notify", "notify", job, text, err);
}

struct roll {
	void (*visit)(void *context, const struct slurm_reason *reason);
	void *context;
	char previous[HOST_NAME_MAX + 1];
};

/* sinfo sorts by node, and gives a line for each partition that the node is in. */
static void take_roll_line(void *context, char *line)
{
	struct roll *roll = context;
	const char *node = strsep(&line, "|");
	const char *state = strsep(&line, "|");
	const char *since = strsep(&line, "|");

	if (!line || strcmp(node, roll->previous) == 0)
		return;
	TEXT_COPY(roll->previous, node);
	roll->visit(roll->context,
		    &(struct slurm_reason){ node, since, text_after(state, "drain") ? line : "" });
}

int slurm_each_reason(const struct slurm *slurm,
		      void (*visit)(void *context, const struct slurm_reason *reason),
		      void *context, struct error *err)
{
	static const char *const argv[] = {
		"sinfo", "--all", "--noheader", "--Node", "--format=%N|%T|%H|%E", NULL
	};
	struct roll roll = { .visit = visit, .context = context };

	return run(slurm, "sinfo_reasons", argv,
		   (struct call){ .on_line = take_roll_line, .context = &roll }, err);
}
