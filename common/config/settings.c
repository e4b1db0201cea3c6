#include "config/settings.h"

#include <stddef.h>
#include <string.h>

#include "base/duration.h"
#include "base/size.h"
#include "base/text.h"
#include "config/values.h"
#include "install_paths.h"
#include "model/taint.h"

struct setting {
	const char *key;
	value_parser *parse;
	size_t offset;
	int64_t least;
	int64_t most;
};

#define AT(member) offsetof(struct config, member)
static const struct setting settings[] = {
	{ "mode", parse_mode, AT(mode), 0, 0 },
	{ "slurm_conf", parse_path, AT(slurm_conf), 0, 0 },
	{ "sysroot", parse_path, AT(sysroot), 0, 0 },
	{ "state_dir", parse_path, AT(state_dir), 0, 0 },
	{ "gpu.count", parse_expectation, AT(gpu_count), 0, 512 },
	{ "gpu.ignore", parse_addresses, AT(gpu_ignore), 0, 0 },
	{ "gpu.nvlink", parse_expectation, AT(gpu_nvlinks), 0, 64 },
	{ "gpu.temperature", parse_expectation, AT(gpu_temperature), 30, 150 },
	{ "gpu.retired_pages", parse_integer, AT(retired_pages_limit), 1, 100000 },
	{ "gpu.xid_users", parse_integer, AT(xid_users), 0, 100 },
	{ "gpu.nvml_library", parse_path, AT(nvml_library), 0, 0 },
	{ "gpu.cuda_library", parse_path, AT(cuda_library), 0, 0 },
	{ "gpu.hip_library", parse_path, AT(hip_library), 0, 0 },
	{ "gpu.nccl_library", parse_path, AT(nccl_library), 0, 0 },
	{ "gpu.partition", parse_partition, AT(gpu_partition), 0, 0 },
	{ "gpu.power_limit", parse_expectation, AT(gpu_power_limit_w), 10, 10000 },
	{ "gpu.ecc_mode", parse_choice, AT(gpu_ecc_mode), 0, 0 },
	{ "gpu.platforms", parse_path, AT(gpu_platforms), 0, 0 },
	{ "pci.gpu_width", parse_width, AT(gpu_width), 0, 0 },
	{ "pci.gpu_speed", parse_link_speed, AT(gpu_speed_mts), 0, 0 },
	{ "pci.nic_width", parse_width, AT(nic_width), 0, 0 },
	{ "pci.nic_speed", parse_link_speed, AT(nic_speed_mts), 0, 0 },
	{ "ib.ports", parse_ports, AT(ib_ports), 0, 0 },
	{ "ib.rate", parse_rate, AT(ib_rate_mbps), 0, 0 },
	{ "eth.ports", parse_interfaces, AT(eth_ports), 0, 0 },
	{ "eth.speed", parse_rate, AT(eth_speed_mbps), 0, 0 },
	{ "eth.mtu", parse_expectation, AT(eth_mtu), 68, 65535 },
	{ "host.cpus", parse_expectation, AT(cpus), 1, 65536 },
	{ "host.memory", parse_memory, AT(memory_kib), 0, 0 },
	{ "host.nvme_count", parse_expectation, AT(nvme_count), 0, 512 },
	{ "host.numa_nodes", parse_expectation, AT(numa_nodes), 1, 1024 },
	{ "host.swap", parse_swap, AT(swap), 0, 0 },
	{ "host.free_memory", parse_memory, AT(free_memory_kib), 0, 0 },
	{ "host.load", parse_load, AT(load), 0, 0 },
	{ "host.clock_sync", parse_yes_or_no, AT(clock_sync), 0, 0 },
	{ "host.free_space", parse_free_space, AT(free_space), 0, 0 },
	{ "counters.rules", parse_path, AT(counter_rules), 0, 0 },
	{ "kernel.taint_fail", parse_taint, AT(taint_fail), 0, 0 },
	{ "kernel.taint_warn", parse_taint, AT(taint_warn), 0, 0 },
	{ "kernel.rules", parse_path, AT(kernel_rules), 0, 0 },
	{ "catalog.file", parse_path, AT(catalog_file), 0, 0 },
	{ "catalog.path", parse_search_path, AT(catalog_path), 0, 0 },
	{ "drain.limit", parse_drain_limit, AT(drain_limit), 0, 0 },
	{ "drain.boot_grace", parse_integer, AT(boot_grace_s), 0, 3600 },
	{ "drain.boot_wait", parse_integer, AT(boot_wait_s), 0, 28 },
	{ "drain.degraded_runs", parse_integer, AT(degraded_runs), 1, 1000 },
	{ "drain.reboot", parse_yes_or_no, AT(reboot), 0, 0 },
	{ "drain.reboot_limit", parse_drain_limit, AT(reboot_limit), 0, 0 },
	{ "drain.adopt_nhc", parse_yes_or_no, AT(adopt_nhc), 0, 0 },
	{ "drain.record", parse_yes_or_no, AT(keeps_record), 0, 0 },
	{ "resume.clean_runs", parse_integer, AT(clean_runs), 1, 1000 },
	{ "resume.offence_limit", parse_integer, AT(offence_limit), 0, MOST_OFFENCES },
	{ "resume.offence_window", parse_duration, AT(offence_window_s), 1, 365 * DAY_S },
	{ NOTIFY_KEY, parse_script, AT(notify_command), 0, 0 },
	{ "notify.unknown_runs", parse_integer, AT(unknown_runs), 1, 1000 },
	{ "job.keep", parse_duration, AT(job_keep_s), 1, 365 * DAY_S },
	{ "job.comment", parse_yes_or_no, AT(job_comment), 0, 0 },
	{ "job.kill_leftovers", parse_yes_or_no, AT(kill_leftovers), 0, 0 },
	{ "job.wedge_limit", parse_integer, AT(wedge_limit), 0, 1000 },
	{ "job.wedge_window", parse_duration, AT(wedge_window_s), 1, 365 * DAY_S },
	{ "probe.path", parse_search_path, AT(probe.path), 0, 0 },
	{ "probe.environment", parse_environment, AT(probe.environment), 0, 0 },
	{ "probe.sweep_size", parse_size, AT(probe.sweep_bytes), 0, 0 },
	{ "probe.sweep_floor", parse_bandwidth, AT(probe.sweep_floor_mb_s), 0, 0 },
	{ "probe.nccl_floor", parse_bandwidth, AT(probe.nccl_floor_mb_s), 0, 0 },
	{ "probe.builtin_floor", parse_bandwidth, AT(probe.builtin_floor_mb_s), 0, 0 },
	{ "probe.fleet_floor", parse_bandwidth, AT(probe.fleet_floor_mb_s), 0, 0 },
	{ "probe.rdma_floor", parse_percentage, AT(probe.rdma_floor_percent), 0, 0 },
	{ "probe.train_tokens", parse_integer, AT(probe.train_tokens), 64, 1 << 20 },
	{ "probe.interval", parse_interval, AT(probe.interval_s), 60, 365 * DAY_S },
	{ "probe.at_once", parse_drain_limit, AT(probe.at_once), 0, 0 },
	{ "probe.before_resume", parse_choice, AT(probe.before_resume), 0, 0 },
	{ "deadline.probe", parse_integer, AT(probe.deadline_s), 1, 3600 },
	/* The upper bounds leave room under the plugin's timeout and Slurm's 60 seconds. */
	{ "deadline.hook", parse_integer, AT(hook_deadline_s), 2, 30 },
	{ "deadline.health", parse_integer, AT(health_deadline_s), 3, 50 },
	{ "deadline.cuda", parse_integer, AT(cuda_deadline_s), 1, 30 },
	{ "deadline.mount", parse_integer, AT(mount_deadline_s), 1, 20 },
};

/* What may follow a key, after a dot. */
enum suffix { SUFFIX_NONE, SUFFIX_PORT, SUFFIX_LABEL, SUFFIX_PATTERN };

/* What the member is, and which part of it the parser fills. */
enum store { STORE_NUMBER, STORE_TEXT, STORE_REQUIREMENTS };

/* Keys whose member is a list. One that ends in a dot needs its suffix. */
struct list_setting {
	struct setting setting;
	enum suffix suffix;
	enum store store;
};

#define REQUIREMENT(key, kind)                                                         \
	{                                                                              \
		{ key, parse_requirement, AT(required[kind]), kind, 0 }, SUFFIX_LABEL, \
			STORE_REQUIREMENTS                                             \
	}

// clang-format off
static const struct list_setting list_settings[] = {
	{ { "gpu.driver_version", parse_versions, AT(driver_versions), 0, 0 }, SUFFIX_NONE, STORE_TEXT },
	{ { "gpu.firmware_version", parse_versions, AT(gpu_firmware_versions), 0, 0 }, SUFFIX_NONE, STORE_TEXT },
	{ { "ib.firmware_version", parse_versions, AT(nic_firmware_versions), 0, 0 }, SUFFIX_PORT, STORE_TEXT },
	{ { "ib.pkey", parse_pkeys, AT(ib_pkeys), 0, 0 }, SUFFIX_PORT, STORE_TEXT },
	{ { "ib.rate.", parse_rate, AT(ib_port_rates), 0, 0 }, SUFFIX_PORT, STORE_NUMBER },
	{ { "eth.speed.", parse_rate, AT(eth_port_speeds), 0, 0 }, SUFFIX_PORT, STORE_NUMBER },
	{ { "eth.mtu.", parse_expectation, AT(eth_port_mtus), 68, 65535 }, SUFFIX_PORT, STORE_NUMBER },
	REQUIREMENT("host.services", REQUIRE_SERVICE),
	REQUIREMENT("host.processes", REQUIRE_PROCESS),
	REQUIREMENT("host.modules", REQUIRE_MODULE),
	REQUIREMENT("host.mounts", REQUIRE_MOUNT),
	REQUIREMENT("host.files", REQUIRE_FILE),
	REQUIREMENT("host.space", REQUIRE_SPACE),
	REQUIREMENT("host.inodes", REQUIRE_INODES),
	{ { SCRIPT_PREFIX, parse_script, AT(scripts), 0, 0 }, SUFFIX_LABEL, STORE_TEXT },
	{ { SCRIPT_PROBE_PREFIX, parse_script, AT(script_probes), 0, 0 }, SUFFIX_LABEL, STORE_TEXT },
	{ { "site.deadline.", parse_script_deadline, AT(script_deadlines), 1, DAY_S }, SUFFIX_LABEL, STORE_NUMBER },
	{ { "site.timeout.", parse_timeout_verdict, AT(script_timeouts), 0, 0 }, SUFFIX_LABEL, STORE_NUMBER },
	{ { CHECK_PREFIX, parse_check_mode, AT(check_modes), 0, 0 }, SUFFIX_PATTERN, STORE_NUMBER },
	{ { COUNTER_PREFIX, parse_counter_limit, AT(counter_limits), 0, INT64_MAX }, SUFFIX_PATTERN, STORE_NUMBER },
};
// clang-format on

void settings_set_defaults(struct config *config)
{
	TEXT_FORMAT(config->catalog_path, "%s%s", SLURM_BIN_DIR[0] ? SLURM_BIN_DIR ":" : "",
		    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/rocm/bin:"
		    "/usr/local/cuda/bin");
	config->free_space = (struct portion){ .amount = 2, .percent = true };
	config->retired_pages_limit = 63;
	config->xid_users = 3;
	config->taint_fail = taint_mask("MBD");
	config->taint_warn = taint_mask("FRWL");
	config->hook_deadline_s = 10;
	config->health_deadline_s = 45;
	config->mount_deadline_s = 5;
	config->boot_grace_s = 300;
	config->boot_wait_s = 20;
	config->degraded_runs = 2;
	config->clean_runs = 2;
	config->offence_limit = 3;
	config->offence_window_s = 7 * DAY_S;
	config->unknown_runs = 3;
	config->cuda_deadline_s = 20;
	config->job_keep_s = 7 * DAY_S;
	config->keeps_record = true;
	config->job_comment = true;
	config->wedge_limit = 3;
	config->wedge_window_s = HOUR_S;
	config->probe.deadline_s = 120;
	config->probe.sweep_bytes = GIB;
	config->probe.rdma_floor_percent = 75;
	config->probe.train_tokens = 16384;
	config->probe.at_once = (struct portion){ .amount = 2, .percent = true };
	config->drain_limit = (struct portion){ .amount = 10, .percent = true };
	config->reboot_limit = (struct portion){ .amount = 5, .percent = true };
}

static void *member_of(struct config *config, const struct setting *setting)
{
	return (char *)config + setting->offset;
}

void settings_free(struct config *config)
{
	for (size_t i = 0; i < REQUIREMENT_KINDS; i++)
		LIST_FREE(&config->required[i]);
	for (size_t i = 0; i < ARRAY_SIZE(list_settings); i++) {
		struct named_settings *list = member_of(config, &list_settings[i].setting);

		if (list_settings[i].store != STORE_REQUIREMENTS)
			LIST_FREE(list);
	}
}

const char *settings_key(size_t index)
{
	if (index < ARRAY_SIZE(settings))
		return settings[index].key;
	index -= ARRAY_SIZE(settings);
	return index < ARRAY_SIZE(list_settings) ? list_settings[index].setting.key : NULL;
}

static int refuse_key(const char *key, struct error *err)
{
	const char *nearest = settings_key(0);

	for (size_t i = 1; settings_key(i); i++)
		if (text_distance(key, settings_key(i)) < text_distance(key, nearest))
			nearest = settings_key(i);
	if (text_distance(key, nearest) > 3)
		return error_set(err, "unknown key '%.80s'", key);
	return error_set(err, "unknown key '%s'; did you mean '%s'?", key, nearest);
}

static int read_suffix(const struct list_setting *list, const char *suffix,
		       struct named_setting *named, struct error *err)
{
	const char *key = list->setting.key;
	const char *dot = key[strlen(key) - 1] == '.' ? "" : ".";

	if (list->suffix == SUFFIX_PATTERN) {
		if (!suffix[0] || strpbrk(suffix, " \t") || !TEXT_FORMAT(named->name, "%s", suffix))
			return error_set(err, "expected one name or pattern after '%s'", key);
	} else if (!parse_port_name(suffix, strlen(suffix), named)) {
		if (list->suffix == SUFFIX_LABEL)
			return error_set(err,
					 "expected letters, digits, '.', '_' or '-' after '%s%s'",
					 key, dot);
		return error_set(err, "expected a name or a port in the key, like %s%smlx5_0", key,
				 dot);
	}
	return 0;
}

/* `suffix` is NULL for the plain key. A later section may set a name again, which then comes last.
 */
static int assign_to_list(struct config *config, const struct list_setting *list,
			  const char *suffix, const char *value, struct error *err)
{
	const struct setting *setting = &list->setting;
	struct named_setting fresh = { .name = "" };
	struct assignment assignment = { value,          config->node,  member_of(config, setting),
					 setting->least, setting->most, fresh.name };

	if (suffix && read_suffix(list, suffix, &fresh, err) < 0)
		return -1;
	if (list->store != STORE_REQUIREMENTS) {
		struct named_settings *all = assignment.member;

		LIST_REMOVE_IF(earlier, all, strcmp(earlier->name, fresh.name) == 0);

		struct named_setting *added = LIST_APPEND(all);

		*added = fresh;
		assignment.member =
			list->store == STORE_TEXT ? (void *)added->text : &added->number;
	}
	return setting->parse(&assignment, err);
}

/* The row for `key`, with what follows the row's own key and its dot in `suffix`. */
static const struct list_setting *find_list(const char *key, const char **suffix)
{
	for (size_t i = 0; i < ARRAY_SIZE(list_settings); i++) {
		const char *rest = text_after(key, list_settings[i].setting.key);

		if (rest && rest[-1] == '.')
			*suffix = rest;
		else if (rest && !*rest)
			*suffix = NULL;
		else if (rest && *rest == '.' && list_settings[i].suffix != SUFFIX_NONE)
			*suffix = rest + 1;
		else
			continue;
		return &list_settings[i];
	}
	return NULL;
}

static const struct setting *find_plain(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (strcmp(key, settings[i].key) == 0)
			return &settings[i];
	return NULL;
}

static int assign(struct config *config, const struct setting *setting, const char *value,
		  struct error *err)
{
	const struct assignment assignment = {
		value, config->node, member_of(config, setting), setting->least, setting->most, ""
	};

	return setting->parse(&assignment, err);
}

int settings_set(struct config *config, const char *key, const char *value, struct error *err)
{
	const char *suffix = NULL;
	const struct list_setting *list = find_list(key, &suffix);
	const struct setting *plain = find_plain(key);

	if (!list && !plain)
		return refuse_key(key, err);
	if (!value[0])
		return error_set(err, "%s has no value", key);
	if ((plain ? assign(config, plain, value, err)
		   : assign_to_list(config, list, suffix, value, err)) < 0)
		return error_prefix(err, "bad value '%.80s' for %s", value, key);
	return 0;
}
