/* The names and versions that stand in files. CUDA and ROCm may lie on a network file system. */
#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "parse/format.h"
#include "read/readers.h"

struct parsing {
	struct parser parser;
	struct parse_context context;
};

static int parse_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct parsing *parsing = context;

	line = line_squeeze(line);
	if (line[0])
		parsing->parser.format->line(&parsing->context, parsing->parser.state, line);
	return 0;
}

static void parse_file(const struct sysroot *root, const char *path, const struct format *format,
		       struct facts *part)
{
	struct parsing parsing = { .context.facts = part };

	parser_start(&parsing.parser, format, &parsing.context);
	sysroot_read_lines(root, parse_line, &parsing, "%s", path);
	parser_finish(&parsing.parser, &parsing.context);
}

static void read_detail(const struct sysroot *root, const char *path, const char *name,
			struct facts *part)
{
	struct detail detail;

	sysroot_read(root, detail.value, sizeof(detail.value), "%s", path);
	facts_set_detail(part, name, text_trim(detail.value));
}

static void read_processors(const struct sysroot *root, struct facts *part)
{
	struct file_names entries = { 0 };
	struct tallies sockets = { 0 };
	char text[1024];

	sysroot_read(root, text, sizeof(text), "proc/cpuinfo");

	char *model = strstr(text, "model name");
	const char *name = model ? line_split(strsep(&model, "\n")) : NULL;

	facts_set_detail(part, "host.cpu_model", name ? name : "");
	sysroot_list(root, &entries, "sys/devices/system/cpu");
	LIST_EACH (entry, &entries)
		if (sysroot_read(root, text, sizeof(text),
				 "sys/devices/system/cpu/%s/topology/physical_package_id",
				 entry->text) > 0)
			tallies_set(&sockets, text_trim(text), fact_of(1));
	if (sockets.count)
		part->host.sockets = fact_of((int64_t)sockets.count);
	LIST_FREE(&entries);
}

static void read_software(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct facts part = { 0 };
	struct utsname system;

	read_detail(root, "proc/sys/kernel/hostname", "host.name", &part);
	read_detail(root, "proc/sys/kernel/osrelease", "host.kernel", &part);
	if (root->live && uname(&system) == 0)
		facts_set_detail(&part, "host.architecture", system.machine);
	read_detail(root, "proc/sys/kernel/arch", "host.architecture", &part);
	parse_file(root, "etc/os-release", &host_format, &part);
	read_processors(root, &part);
	read_detail(root, "sys/module/amdgpu/version", "versions.amdgpu", &part);
	read_detail(root, "sys/module/nvidia/version", "versions.nvidia_driver", &part);
	reader_send(reader, &part);
	parse_file(root, "usr/local/cuda/version.json", &json_format, &part);
	read_detail(root, "opt/rocm/.info/version", "versions.rocm", &part);
	reader_send(reader, &part);
}

static void software_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	facts_note(reader->source->facts, "versions: %s", trouble->why.text);
}

struct reader software_reader(void)
{
	return (struct reader){ .name = "software",
				.read = read_software,
				.missed = software_missed };
}
