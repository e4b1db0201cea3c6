#include "base/log.h"
#include "command.h"
#include "import/import.h"

static bool needs_section(const struct nhc_line *line)
{
	return line->settings.count || line->ib_port;
}

static void import_line(const struct nhc_lines *lines, struct nhc_line *line,
			const struct words *nodes)
{
	line_translate(line);
	line_verify(line);
	if (needs_section(line) || line->ends_run)
		line_find_hosts(line, nodes);
	for (const struct nhc_line *earlier = lines->items; earlier < line; earlier++)
		if (earlier->ends_run && needs_section(line))
			line_leave_out(line, earlier);
}

int command_import_nhc(struct setup *setup UNUSED, const struct invocation *invocation)
{
	struct nhc_lines lines = { 0 };
	struct words nodes = { 0 };
	struct error err;
	int status = EXIT_HEALTHY;

	if ((invocation->nodes && nodes_list(&nodes, invocation->nodes, &err) < 0) ||
	    nhc_conf_read(&lines, invocation->operands[0], &err) < 0) {
		log_error("%s", err.text);
		status = EXIT_USAGE;
	} else {
		LIST_EACH (line, &lines)
			import_line(&lines, line, &nodes);

		struct imported_settings settings = settings_merge(&lines);

		import_print(&lines, &settings);
		LIST_FREE(&settings);
	}
	nhc_conf_free(&lines);
	words_free(&nodes);
	return status;
}
