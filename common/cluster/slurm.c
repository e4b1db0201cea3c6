#include "cluster/slurm.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cluster/call.h"
#include "install_paths.h"

/* The controller pings an undrained node within a second. */
#define PING_POLLS 8
#define PING_POLL_MS 400

const char *slurm_conf_path(const struct config *config)
{
	static const char *const usual[] = {
		(SLURM_CONF_DIR "/slurm.conf"), "/etc/slurm/slurm.conf",
		"/etc/slurm-llnl/slurm.conf",   "/usr/local/etc/slurm.conf",
		"/run/slurm/conf/slurm.conf",
	};

	if (slurm_named_conf(config))
		return slurm_named_conf(config);
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (access(usual[i], F_OK) == 0)
			return usual[i];
	return NULL;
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
	if (slurm_call(slurm, "scontrol_show_node", argv,
		       (struct call){ .on_line = take_node_line, .context = node }, err) < 0) {
		*node = (struct slurm_node){ 0 };
		return -1;
	}
	node->adopted =
		slurm->config->adopt_nhc && node->drained && text_after(node->reason, "NHC: ");
	return node->known ? 0
			   : error_set(err, "scontrol shows no state for %s", slurm->config->node);
}

static int update_node(const struct slurm *slurm, const char *entry, const char *state,
		       const char *reason, struct error *err)
{
	char name[sizeof("nodename=") + sizeof(slurm->config->node)];
	const char *const argv[] = { "scontrol", "update", name, state, reason, NULL };

	TEXT_FORMAT(name, "nodename=%s", slurm->config->node);
	return slurm_call(slurm, entry, argv, (struct call){ 0 }, err);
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

void slurm_await_ping(const struct slurm *slurm)
{
	struct slurm_node node = { .not_responding = true };
	struct error ignored;

	for (int poll = 0; poll < PING_POLLS && node.not_responding; poll++) {
		deadline_sleep_until(deadline_within(slurm->deadline, PING_POLL_MS));
		if (slurm_read_node(slurm, &node, &ignored) < 0)
			return;
	}
}

/* ASAP adds only a drain. But with it Slurm 22.05 also resumes the node afterwards, unchecked, and
 * drops the reason, which is all that a diskless node remembers. */
int slurm_reboot(const struct slurm *slurm, const char *reason, struct error *err)
{
	char argument[sizeof("reason=") + REASON_SIZE];
	const char *const argv[] = { "scontrol", "reboot", argument, slurm->config->node, NULL };

	TEXT_FORMAT(argument, "reason=%s", reason);
	return slurm_call(slurm, "scontrol_reboot", argv, (struct call){ 0 }, err);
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

	return slurm_call(slurm, "scontrol_show_config", argv,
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

	if (slurm_call(slurm, "scontrol_version", argv,
		       (struct call){ .on_line = take_release, .context = numbers }, err) < 0)
		return -1;
	*major = (int)numbers[0];
	*minor = (int)numbers[1];
	return *major ? 0 : error_set(err, "scontrol --version shows no release");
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

	return slurm_call(slurm, "sinfo_reasons", argv,
			  (struct call){ .on_line = take_roll_line, .context = &roll }, err);
}
