#include "config/settings.h"

#include <ctype.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "install_paths.h"
#include "model/pcie.h"
#include "model/taint.h"

#define PORT_RATE_PREFIX "ib.rate."
#define LIST_SEPARATORS ", \t"

struct setting;

struct assignment {
	const struct setting *setting;
	const char *text;
	const char *node;
	void *member;
};

struct setting {
	const char *key;
	int (*parse)(const struct assignment *assignment, struct error *err);
	size_t offset;
	int64_t least;
	int64_t most;
};

static int parse_mode(const struct assignment *a, struct error *err)
{
	if (strcasecmp(a->text, "enforce") != 0 && strcasecmp(a->text, "observe") != 0)
		return error_set(err, "expected enforce or observe");
	*(enum mode *)a->member = strcasecmp(a->text, "enforce") == 0 ? MODE_ENFORCE : MODE_OBSERVE;
	return 0;
}

static int parse_path(const struct assignment *a, struct error *err)
{
	char *path = a->member;
	bool fits = true;

	if (a->text[0] != '/')
		return error_set(err, "expected an absolute path, without quotes");
	path[0] = '\0';
	for (const char *at = a->text; *at && fits; at++) {
		if (*at == '%' && at[1] != 'n' && at[1] != '%')
			return error_set(err, "a path may hold %%n, the node's name, or %%%%");
		if (*at == '%' && *++at == 'n')
			fits = text_append(path, PATH_MAX, "%s", a->node);
		else
			fits = text_append(path, PATH_MAX, "%c", *at);
	}
	return fits ? 0 : error_set(err, "the path is too long");
}

static int parse_search_path(const struct assignment *a, struct error *err)
{
	for (const char *colon = a->text; (colon = strchr(colon, ':')); colon++)
		if (colon[1] != '/')
			return error_set(err, "expected absolute folders, separated by colons");
	return parse_path(a, err);
}

static int parse_in_range(const struct assignment *a, int64_t *value, struct error *err)
{
	if (!text_to_integer(a->text, value) || *value < a->setting->least ||
	    *value > a->setting->most)
		return error_set(err, "expected a whole number from %lld to %lld",
				 (long long)a->setting->least, (long long)a->setting->most);
	return 0;
}

static int parse_integer(const struct assignment *a, struct error *err)
{
	return parse_in_range(a, a->member, err);
}

static int parse_expectation(const struct assignment *a, struct error *err)
{
	struct fact *fact = a->member;

	*fact = fact_of(0);
	return parse_in_range(a, &fact->value, err);
}

static int parse_width(const struct assignment *a, struct error *err)
{
	int64_t lanes = 0;

	if (!text_to_integer(a->text + (tolower((unsigned char)a->text[0]) == 'x'), &lanes) ||
	    lanes < 1 || lanes > 32 || ((lanes & (lanes - 1)) && lanes != 12))
		return error_set(err, "expected a number of lanes: 1, 2, 4, 8, 12, 16 or 32");
	*(struct fact *)a->member = fact_of(lanes);
	return 0;
}

static int parse_link_speed(const struct assignment *a, struct error *err)
{
	int64_t mts = 0;
	const char *rest = text_leading_thousandths(a->text, &mts);

	for (int generation = 1; rest && !*rest && fact_measured(pcie_speed_mts(generation));
	     generation++) {
		if (fact_is(pcie_speed_mts(generation), mts)) {
			*(struct fact *)a->member = fact_of(mts);
			return 0;
		}
	}
	return error_set(err, "expected GT/s, not a generation: 2.5, 5, 8, 16, 32, 64 or 128");
}

static int parse_rate(const struct assignment *a, struct error *err)
{
	int64_t mbps = 0;
	const char *rest = text_leading_thousandths(a->text, &mbps);

	if (!rest || *rest || mbps < 1000 || mbps > 6400000)
		return error_set(err, "expected Gb/s as a number from 1 to 6400, without the unit");
	*(struct fact *)a->member = fact_of(mbps);
	return 0;
}

static int parse_taint(const struct assignment *a, struct error *err)
{
	int64_t *mask = a->member;

	if (text_to_integer(a->text, mask) && *mask >= 0)
		return 0;
	*mask = 0;
	if (strcasecmp(a->text, "none") == 0)
		return 0;
	for (const char *at = a->text; *at; at += 1 + strspn(at + 1, LIST_SEPARATORS)) {
		const char *letter = strchr(TAINT_LETTERS, toupper((unsigned char)*at));

		/* Letters stand apart, or a word such as "off" would pass for three of them. */
		if (!letter || !strchr(LIST_SEPARATORS, at[1]))
			return error_set(
				err, "expected none, a decimal mask, or letters of %s like M,B,D",
				TAINT_LETTERS);
		*mask |= (int64_t)1 << (letter - TAINT_LETTERS);
	}
	return 0;
}

static int parse_addresses(const struct assignment *a, struct error *err)
{
	struct pci_set *set = a->member;

	set->count = 0;
	for (const char *at = a->text; *at; at += strspn(at, LIST_SEPARATORS)) {
		struct pci_address address;

		at = pci_parse_prefix(at, &address);
		if (!at || !strchr(LIST_SEPARATORS, *at))
			return error_set(err, "expected PCI addresses like 0000:5d:00.0");
		if (!pci_set_add(set, address))
			return error_set(err, "more than %d addresses", PCI_SET_CAPACITY);
	}
	return 0;
}

/* Parse "NIC" or "NIC:PORT" into the name that findings use, where port 1 goes unsaid. */
static bool parse_port_name(const char *text, size_t length, struct port_rate *port)
{
	const size_t nic =
		strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-");
	int64_t number = 1;

	if (!nic || !TEXT_FORMAT(port->port, "%.*s", (int)length, text))
		return false;
	if (nic < length && (text[nic] != ':' || !text_to_integer(port->port + nic + 1, &number)))
		return false;
	if (number == 1)
		port->port[nic] = '\0';
	return number >= 1;
}

static int parse_ports(const struct assignment *a, struct error *err)
{
	char *names = a->member;

	names[0] = '\0';
	for (const char *at = a->text; *at; at += strspn(at, LIST_SEPARATORS)) {
		const size_t length = strcspn(at, LIST_SEPARATORS);
		struct port_rate port;

		if (!parse_port_name(at, length, &port))
			return error_set(err, "expected names like mlx5_0, or mlx4_0:2 for port 2");
		if (!text_append(names, PATH_MAX, "%s%s", names[0] ? " " : "", port.port))
			return error_set(err, "the list is too long");
		at += length;
	}
	return 0;
}

static int parse_drain_limit(const struct assignment *a, struct error *err)
{
	struct drain_limit *limit = a->member;
	const char *unit = a->text + strspn(a->text, "0123456789");

	limit->percent = strcmp(unit, "%") == 0;
	if ((*unit && !limit->percent) || !text_leading_integer(a->text, &limit->amount) ||
	    (limit->percent && (limit->amount < 1 || limit->amount > 100)))
		return error_set(err, "expected a number of nodes, or a share from 1%% to 100%%");
	return 0;
}

#define AT(member) offsetof(struct config, member)
static const struct setting settings[] = {
	{ "mode", parse_mode, AT(mode), 0, 0 },
	{ "slurm_conf", parse_path, AT(slurm_conf), 0, 0 },
	{ "sysroot", parse_path, AT(sysroot), 0, 0 },
	{ "state_dir", parse_path, AT(state_dir), 0, 0 },
	{ "gpu.count", parse_expectation, AT(gpu_count), 0, 512 },
	{ "gpu.ignore", parse_addresses, AT(gpu_ignore), 0, 0 },
	{ "gpu.nvlink", parse_expectation, AT(gpu_nvlinks), 0, 64 },
	{ "gpu.retired_pages", parse_integer, AT(retired_pages_limit), 1, 100000 },
	{ "gpu.nvml_library", parse_path, AT(nvml_library), 0, 0 },
	{ "gpu.platforms", parse_path, AT(gpu_platforms), 0, 0 },
	{ "pci.gpu_width", parse_width, AT(gpu_width), 0, 0 },
	{ "pci.gpu_speed", parse_link_speed, AT(gpu_speed_mts), 0, 0 },
	{ "pci.nic_width", parse_width, AT(nic_width), 0, 0 },
	{ "pci.nic_speed", parse_link_speed, AT(nic_speed_mts), 0, 0 },
	{ "ib.ports", parse_ports, AT(ib_ports), 0, 0 },
	{ "ib.rate", parse_rate, AT(ib_rate_mbps), 0, 0 },
	{ "kernel.taint_fail", parse_taint, AT(taint_fail), 0, 0 },
	{ "kernel.taint_warn", parse_taint, AT(taint_warn), 0, 0 },
	{ "kernel.rules", parse_path, AT(kernel_rules), 0, 0 },
	{ "catalog.file", parse_path, AT(catalog_file), 0, 0 },
	{ "catalog.path", parse_search_path, AT(catalog_path), 0, 0 },
	{ "drain.limit", parse_drain_limit, AT(drain_limit), 0, 0 },
	{ "drain.boot_grace", parse_integer, AT(boot_grace_s), 0, 3600 },
	{ "resume.clean_runs", parse_integer, AT(clean_runs), 1, 1000 },
	/* The upper bounds leave room under the plugin's timeout and Slurm's 60 seconds. */
	{ "deadline.hook", parse_integer, AT(hook_deadline_s), 2, 30 },
	{ "deadline.health", parse_integer, AT(health_deadline_s), 3, 50 },
};

void settings_set_defaults(struct config *config)
{
	TEXT_FORMAT(config->catalog_path, "%s%s", SLURM_BIN_DIR[0] ? SLURM_BIN_DIR ":" : "",
		    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
	config->retired_pages_limit = 63;
	config->taint_fail = taint_mask("MBD");
	config->taint_warn = taint_mask("FRWL");
	config->hook_deadline_s = 10;
	config->health_deadline_s = 45;
	config->boot_grace_s = 300;
	config->clean_runs = 2;
	config->drain_limit = (struct drain_limit){ .amount = 10, .percent = true };
}

const char *settings_key(size_t index)
{
	return index < ARRAY_SIZE(settings) ? settings[index].key : NULL;
}

static int refuse_key(const char *key, struct error *err)
{
	const char *nearest = settings[0].key;

	for (size_t i = 1; i < ARRAY_SIZE(settings); i++)
		if (text_distance(key, settings[i].key) < text_distance(key, nearest))
			nearest = settings[i].key;
	if (text_distance(key, nearest) > 3)
		return error_set(err, "unknown key '%.80s'", key);
	return error_set(err, "unknown key '%s'; did you mean '%s'?", key, nearest);
}

static int set_port_rate(struct config *config, const char *port, const char *value,
			 struct error *err)
{
	struct port_rate *rate = LIST_APPEND(&config->ib_port_rates);

	if (!parse_port_name(port, strlen(port), rate))
		return error_set(err,
				 "expected a port in the key, like " PORT_RATE_PREFIX "mlx5_0");
	return parse_rate(&(struct assignment){ .text = value, .member = &rate->mbps }, err);
}

int settings_set(struct config *config, const char *key, const char *value, struct error *err)
{
	const char *port = text_after(key, PORT_RATE_PREFIX);
	struct assignment assignment = { .text = value, .node = config->node };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (strcmp(key, settings[i].key) == 0) {
			assignment.setting = &settings[i];
			assignment.member = (char *)config + settings[i].offset;
		}
	}
	if (!port && !assignment.setting)
		return refuse_key(key, err);
	if (!value[0])
		return error_set(err, "%s has no value", key);
	if ((port ? set_port_rate(config, port, value, err)
		  : assignment.setting->parse(&assignment, err)) < 0)
		return error_prefix(err, "bad value '%.80s' for %s", value, key);
	return 0;
}
