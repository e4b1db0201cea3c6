/* What describes the host: lscpu, numactl --hardware, os-release, /proc/meminfo and the taint. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

static bool opens(const char *line)
{
	return text_after(line, "Architecture: ") || text_after(line, "PRETTY_NAME=") ||
	       text_after(line, "MemTotal: ") ||
	       (text_after(line, "available: ") && strstr(line, " nodes ("));
}

static bool read_value(struct facts *facts, const char *key, const char *value)
{
	struct host *host = &facts->host;
	int64_t cpus = 0;

	if (strcmp(key, "On-line CPU(s) list") == 0 && text_count_ranges(value, &cpus))
		host->cpus = fact_of(cpus);
	else if (strcmp(key, "Socket(s)") == 0)
		host->sockets = line_count(value);
	else if (strcmp(key, "NUMA node(s)") == 0 || strcmp(key, "available") == 0)
		host->numa_nodes = line_count(value);
	else if (strcmp(key, "MemTotal") == 0 && strstr(value, " kB"))
		host->memory_kib = line_count(value);
	else if (strcmp(key, "Model name") == 0)
		facts_set_detail(facts, "host.cpu_model", value);
	else
		return false;
	return true;
}

static bool read_line(struct parse_context *context, void *state UNUSED, char *line)
{
	const char *system = text_after(line, "PRETTY_NAME=");
	const char *value = system ? NULL : line_split(line);

	if (system) {
		system += strspn(system, "\"'");
		line[(size_t)(system - line) + strcspn(system, "\"'")] = '\0';
		facts_set_detail(context->facts, "host.os", system);
	} else if (!value || !read_value(context->facts, line, value)) {
		return false;
	}
	return context->recognised = true;
}

const struct format host_format = { "host", 0, opens, read_line, NULL };

static bool read_taint(struct parse_context *context, void *state UNUSED, char *line)
{
	context->facts->host.taint = line_count(line);
	return context->recognised = fact_measured(context->facts->host.taint);
}

const struct format taint_format = { "taint", 0, NULL, read_taint, NULL };
