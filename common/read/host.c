#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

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

void read_host_resources(const struct sysroot *root, struct host *host)
{
	char text[256];
	const int got = sysroot_read(root, text, sizeof(text), "proc/meminfo");
	const char *total = text_after(text, "MemTotal:");

	host->memory_kib = attribute_number(got, total ? total + strspn(total, " \t") : "");
	host->cpus = count_listed(root, "sys/devices/system/cpu/online");
	host->smt = attribute_count(root, "sys/devices/system/cpu/smt/active");
	host->numa_nodes = count_listed(root, "sys/devices/system/node/online");
	host->numa_balancing = attribute_count(root, "proc/sys/kernel/numa_balancing");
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
