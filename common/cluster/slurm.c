#include "cluster/slurm.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cluster/call.h"
#include "cluster/extra.h"
#include "install_paths.h"

/* The controller pings an undrained node within a second. */
#define PING_POLLS 8
#define PING_POLL_MS 400
#define FIRST_NODE_POLL_MS 100

#define ROW_FORMAT "--Format=NodeList:|,StateComplete:|,Gres:|,User:|,TimeStamp:|,Reason:"

static const char row_format[] = ROW_FORMAT;
static const char row_with_extra[] = ROW_FORMAT EXTRA_FORMAT;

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

bool slurm_is_configured(const struct config *config)
{
	return slurm_client_variable(config).text[0] || slurm_conf_path(config);
}

/* The names are on one line, and a warning has a colon. */
static void take_aliases(void *names, char *line)
{
	if (!strchr(line, ':'))
		words_split(names, line, " ");
}

void slurm_name_this_host(const struct slurm *slurm, struct words *names)
{
	static const char *const argv[] = { "scontrol", "show", "aliases", NULL };
	struct error ignored;

	if (slurm_conf_path(slurm->config) &&
	    slurm_call(slurm, "scontrol_show_aliases", argv,
		       (struct call){ .on_line = take_aliases, .context = names }, &ignored) < 0)
		words_free(names);
}

struct reading {
	const char *name;
	struct slurm_node *node;
	bool no_such_node;
	struct extra_reader reader;
	json_t *extra; /* NULL unless it takes a record */
};

/* There is a row for each of its partitions, and a reason's later lines are free text. */
static void take_node_row(void *context, char *line)
{
	struct reading *reading = context;
	const char *extra = extra_take_line(&reading->reader, line);
	const char *name = strsep(&line, "|");

	if (line && !reading->node->known && strcmp(name, reading->name) == 0)
		slurm_node_parse_row(reading->node, line);
	if (extra && reading->node->known && !reading->extra)
		reading->extra = extra_parse(extra);
}

static void take_node_line(void *context, char *line)
{
	struct reading *reading = context;

	reading->no_such_node |= text_after(line, "Node ") && strstr(line, " not found");
	slurm_node_parse_line(reading->node, line);
}

static int finish_reading(const struct slurm *slurm, struct slurm_node *node, int rc)
{
	if (rc < 0)
		*node = (struct slurm_node){ 0 };
	node->adopted =
		slurm->config->adopt_nhc && node->drained && text_after(node->reason, "NHC: ");
	return rc;
}

/* The only client that asks the controller for one node. It omits a node in no partition.
 * The caller takes `*extra`, whatever the result. */
static int read_with_extra(const struct slurm *slurm, struct slurm_node *node, json_t **extra,
			   struct error *err)
{
	char nodes[sizeof("--nodes=") + sizeof(slurm->config->node)];
	const char *const argv[] = { "sinfo",  "--local", "--all",        "--noheader",
				     "--Node", nodes,     row_with_extra, NULL };
	struct reading reading = { slurm->config->node, node };

	*node = (struct slurm_node){ 0 };
	TEXT_FORMAT(nodes, "--nodes=%s", slurm->config->node);

	const int rc = slurm_call(slurm, "sinfo_node", argv,
				  (struct call){ take_node_row, &reading }, err);

	free(reading.reader.value.text);
	*extra = reading.extra;
	node->takes_record = reading.extra != NULL;
	node->record = extra_record_to_text(json_object_get(reading.extra, EXTRA_KEY));
	return finish_reading(slurm, node, rc);
}

static int read_from_sinfo(const struct slurm *slurm, struct slurm_node *node, struct error *err)
{
	json_t *extra = NULL;
	const int rc = read_with_extra(slurm, node, &extra, err);

	json_decref(extra);
	return rc;
}

static int read_from_node_table(const struct slurm *slurm, struct slurm_node *node,
				struct error *err)
{
	const char *name = slurm->config->node;
	const char *const argv[] = { "scontrol", "--local", "--all", "show", "node", name, NULL };
	struct reading reading = { name, node };

	/* The Extra is as sinfo has just shown it. */
	*node = (struct slurm_node){ .takes_record = node->takes_record, .record = node->record };

	int rc = slurm_call(slurm, "scontrol_show_node", argv,
			    (struct call){ take_node_line, &reading }, err);

	if (rc == 0 && !node->known)
		rc = error_set(err, "scontrol shows no state for %s", name);
	if (rc < 0 && reading.no_such_node)
		err->code = ESRCH;
	return finish_reading(slurm, node, rc);
}

int slurm_read_node(const struct slurm *slurm, struct slurm_node *node, struct error *err)
{
	/* scontrol alone is enough to drain a broken node. */
	if (read_from_sinfo(slurm, node, err) < 0 && err->code != ENOENT)
		return -1;
	return node->known ? 0 : read_from_node_table(slurm, node, err);
}

int slurm_read_node_exactly(const struct slurm *slurm, struct slurm_node *node, struct error *err)
{
	if (slurm_read_node(slurm, node, err) < 0)
		return -1;
	return node->may_be_stale ? read_from_node_table(slurm, node, err) : 0;
}

bool slurm_await_node(const struct slurm *slurm)
{
	struct slurm_node node = { .known = false };
	struct error ignored;

	for (int64_t pause_ms = FIRST_NODE_POLL_MS; !node.known && deadline_left(slurm->deadline);
	     pause_ms += pause_ms / 2) {
		deadline_sleep_until(deadline_within(slurm->deadline, pause_ms));
		read_from_sinfo(slurm, &node, &ignored);
	}
	return node.known;
}

static int update_node(const struct slurm *slurm, const char *entry, const char *change,
		       const char *reason, struct error *err)
{
	char name[sizeof("nodename=") + sizeof(slurm->config->node)];
	const char *const argv[] = { "scontrol", "update", name, change, reason, NULL };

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

int slurm_write_record(const struct slurm *slurm, json_t *record, struct slurm_node *node,
		       struct error *err)
{
	json_t *extra = NULL;
	int rc = read_with_extra(slurm, node, &extra, err);

	if (rc == 0 && extra && strcmp(node->record.text, extra_record_to_text(record).text) != 0) {
		struct words argument = { 0 };

		if (record)
			json_object_set(extra, EXTRA_KEY, record);
		else
			json_object_del(extra, EXTRA_KEY);

		char *text = extra_to_text(extra);

		words_add(&argument, "extra=%s", text);
		rc = update_node(slurm, "scontrol_extra", argument.items[0], NULL, err);
		words_free(&argument);
		free(text);
	}
	json_decref(extra);
	return rc;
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
	slurm_node_visitor *visit;
	void *context;
	char previous[HOST_NAME_MAX + 1];
};

/* sinfo sorts by node, and gives a line for each partition that the node is in. */
static void take_roll_line(void *context, char *line)
{
	struct roll *roll = context;
	const char *name = strsep(&line, "|");
	struct slurm_node node = { .known = false };

	if (line && strcmp(name, roll->previous) != 0)
		slurm_node_parse_row(&node, line);
	if (!node.known)
		return;
	TEXT_COPY(roll->previous, name);
	roll->visit(roll->context, name, &node);
}

int slurm_each_node(const struct slurm *slurm, slurm_node_visitor *visit, void *context,
		    struct error *err)
{
	static const char *const argv[] = { "sinfo",  "--local",  "--all", "--noheader",
					    "--Node", row_format, NULL };
	struct roll roll = { .visit = visit, .context = context };

	return slurm_call(slurm, "sinfo_reasons", argv,
			  (struct call){ .on_line = take_roll_line, .context = &roll }, err);
}
