#include <ctype.h>
#include <dirent.h>
#include <string.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

#define NODES "sys/devices/system/node"

/* FNV-1a, cut to a size that every reader of JSON keeps exact. */
static struct fact read_machine(const struct sysroot *root)
{
	char uuid[64];
	uint64_t hash = 0xcbf29ce484222325U;

	if (sysroot_read(root, uuid, sizeof(uuid), "sys/class/dmi/id/product_uuid") < 0 ||
	    !text_trim(uuid)[0])
		return fact_absent();
	for (const char *at = uuid; *at; at++)
		hash = (hash ^ (uint64_t)tolower((unsigned char)*at)) * 0x100000001b3U;
	return fact_of((int64_t)(hash >> 16));
}

void read_host(const struct sysroot *root, struct host *host)
{
	char text[64];

	sysroot_read(root, text, sizeof(text), "proc/sys/kernel/random/boot_id");
	TEXT_COPY(host->boot_id, text_trim(text));
	host->machine = read_machine(root);
	host->uptime_s = attribute_count(root, "proc/uptime");
	host->taint = attribute_count(root, "proc/sys/kernel/tainted");
}

static struct fact count_listed(const struct sysroot *root, const char *path)
{
	char list[4096];
	int64_t count = 0;

	if (sysroot_read(root, list, sizeof(list), "%s", path) < 0)
		return attribute_failure();
	return text_count_ranges(text_trim(list), &count) ? fact_of(count) : fact_unreadable();
}

static bool list_has(const char *list, long number)
{
	for (char *end = NULL; *list >= '0' && *list <= '9'; list = end + (*end == ',')) {
		const long first = strtol(list, &end, 10);
		const long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (number >= first && number <= last)
			return true;
	}
	return false;
}

/* Absent if every NUMA node has CPUs. Each file starts "Node 2 MemTotal:   97517568 kB". */
static struct fact read_cpuless_memory(const struct sysroot *root)
{
	struct file_names names = { 0 };
	struct tallies sum = { 0 };
	char with_cpus[1024];
	char text[256];
	int64_t node = 0;

	if (sysroot_read(root, with_cpus, sizeof(with_cpus), NODES "/has_cpu") > 0)
		sysroot_list(root, &names, NODES);
	LIST_EACH (name, &names) {
		const char *number = text_after(name->text, "node");

		if (!number || !text_to_integer(number, &node) || list_has(with_cpus, node))
			continue;

		const int got =
			sysroot_read(root, text, sizeof(text), NODES "/%s/meminfo", name->text);
		const char *total = strstr(text, "MemTotal:");

		tallies_add(
			&sum, "",
			attribute_number(got, total ? total + strcspn(total, "0123456789") : ""));
	}
	LIST_FREE(&names);
	return tallies_get(&sum, "");
}

/* A line like "SwapTotal:      8388604 kB". */
static struct fact meminfo_kib(const char *meminfo, const char *key)
{
	const char *line = strstr(meminfo, key);

	return line ? attribute_number(0, line + strcspn(line, "0123456789")) : fact_absent();
}

static void read_memory(const struct sysroot *root, struct host *host)
{
	char text[1024];
	const int got = sysroot_read(root, text, sizeof(text), "proc/meminfo");
	const char *total = text_after(text, "MemTotal:");

	host->memory_kib = attribute_number(got, total ? total + strspn(total, " \t") : "");
	host->swap_kib = meminfo_kib(text, "\nSwapTotal:");
	host->free_memory_kib = meminfo_kib(text, "\nMemAvailable:");
	if (fact_measured(host->free_memory_kib))
		host->free_memory_kib.value += meminfo_kib(text, "\nSwapFree:").value;
}

/* "0.52 0.58 0.59 1/467 12345" */
static void read_load(const struct sysroot *root, struct fact load[LOAD_AVERAGES])
{
	char text[128];
	int64_t averages[LOAD_AVERAGES] = { 0 };
	const char *at = text;

	if (sysroot_read(root, text, sizeof(text), "proc/loadavg") < 0) {
		load[0] = attribute_failure();
		return;
	}
	for (size_t i = 0; at && i < LOAD_AVERAGES; i++)
		at = text_leading_thousandths(at + strspn(at, " "), &averages[i]);
	for (size_t i = 0; i < LOAD_AVERAGES; i++)
		load[i] = at ? fact_of(averages[i]) : fact_unreadable();
}

void read_host_resources(const struct sysroot *root, struct host *host)
{
	read_memory(root, host);
	read_load(root, host->load);
	host->cpuless_memory_kib = read_cpuless_memory(root);
	host->cpus = count_listed(root, "sys/devices/system/cpu/online");
	host->smt = attribute_count(root, "sys/devices/system/cpu/smt/active");
	host->numa_nodes = count_listed(root, NODES "/online");
	host->cpu_numa_nodes = count_listed(root, NODES "/has_cpu");
	host->numa_balancing = attribute_count(root, "proc/sys/kernel/numa_balancing");
}

struct fact find_process(const struct sysroot *root,
			 bool (*is_last)(void *context, const char *pid), void *context)
{
	const int fd = sysroot_open_file(root, "proc");
	DIR *processes = fd < 0 ? NULL : fdopendir(fd);
	bool found = false;

	if (!processes)
		return fact_unreadable();
	for (const struct dirent *entry; !found && (entry = readdir(processes));)
		found = isdigit((unsigned char)*entry->d_name) && is_last(context, entry->d_name);
	closedir(processes);
	return fact_of(found);
}

bool sees_all_processes(const struct sysroot *root)
{
	char name[16];

	sysroot_read(root, name, sizeof(name), "proc/2/comm");
	return text_after(name, "kthreadd") != NULL;
}

struct fact count_ended_processes(const struct sysroot *root, const struct tallies *processes)
{
	int64_t ended = 0;

	if (!sees_all_processes(root))
		return fact_absent();
	for (size_t i = 0; i < processes->count; i++)
		ended += !sysroot_has(root, "proc/%s", processes->items[i].name);
	return fact_of(ended);
}
