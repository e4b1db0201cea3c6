#include "survey/site_requirements.h"

#include <string.h>

#include "base/text.h"
#include "read/readers.h"
#include "read/tool.h"

#define UNIT_ENTRY "unit_state"
#define SYSTEMD_MS 5000

static const struct requirements *wanted(const struct source *source, enum requirement_kind kind)
{
	static const struct requirements none = { 0 };

	return source->idle.required[kind] ? &none : &source->config->required[kind];
}

/* NULL if there are too many. */
static struct mount *add_path(struct readers *readers, struct facts *facts, const char *path)
{
	const size_t before = facts->mounts.count;
	struct mount *mount = facts_add_mount(facts, path);

	if (facts->mounts.count > before)
		*LIST_APPEND(readers) = mount_reader(path);
	return mount;
}

void requirements_read_paths(const struct source *source, struct deadline deadline)
{
	static const char *const usual[] = { "/", "/tmp", "/var" };
	struct readers readers = { 0 };

	source->facts->mounts.count = 0;
	LIST_EACH (required, wanted(source, REQUIRE_MOUNT)) {
		struct mount *mount = add_path(&readers, source->facts, required->name);

		if (mount) {
			mount->required = true;
			mount->meant_read_only |= text_has_word(required->options, " ", "ro");
		}
	}
	for (enum requirement_kind kind = REQUIRE_FILE; kind <= REQUIRE_INODES; kind++)
		LIST_EACH (required, wanted(source, kind))
			add_path(&readers, source->facts, required->name);
	for (size_t i = 0; source_is_machine(source) && i < ARRAY_SIZE(usual); i++)
		add_path(&readers, source->facts, usual[i]);
	readers_run(&readers, source,
		    deadline_within(deadline, source->config->mount_deadline_s * 1000));
}

void requirements_add_readers(struct readers *readers, const struct source *source)
{
	const struct reader running = running_reader();
	const struct reader clock = clock_reader();
	const bool has_processes = source_asks_driver(source) && !source->recording->replaying;

	if ((wanted(source, REQUIRE_PROCESS)->count || wanted(source, REQUIRE_MODULE)->count) &&
	    (has_processes || reader_was_recorded(source, &running)))
		*LIST_APPEND(readers) = running;
	if (source_wants_setting(source, source->config->clock_sync) &&
	    (source->root->live || reader_was_recorded(source, &clock)))
		*LIST_APPEND(readers) = clock;
}

/* The value on the line "PROPERTY=VALUE" of what systemctl printed; empty if there is none. */
static struct file_name property_of(const struct tool *tool, const char *property)
{
	const char *at = tool->output.text ? strstr(tool->output.text, property) : NULL;
	struct file_name value = { "" };

	at = at ? at + strlen(property) : "";
	TEXT_FORMAT(value.text, "%.*s", (int)strspn(at, "abcdefghijklmnopqrstuvwxyz-"), at);
	return value;
}

static void take_unit(const struct tool *tool, const struct source *source)
{
	const struct file_name state = property_of(tool, "ActiveState=");
	const char *said = tool->output.text ? tool->output.text : "";
	struct note line;

	if (tool->end == TOOL_MISSING && !source_is_machine(source))
		return;

	struct lookup *unit = facts_add_lookup(source->facts, REQUIRE_SERVICE, tool->argument);

	if (tool->end != TOOL_EXITED || tool->exit_status || !state.text[0]) {
		TEXT_FORMAT(line.text, "%.*s", (int)strcspn(said, "\n"), said);
		TEXT_QUOTE(unit->trouble,
			   tool->end == TOOL_EXITED ? line.text : tool->trouble.why.text);
		unit->found = fact_unreadable();
		return;
	}
	unit->found = fact_of(text_has_word("active reloading refreshing", " ", state.text));
	TEXT_COPY(unit->trouble, strcmp(property_of(tool, "LoadState=").text, "not-found") == 0
					 ? "not installed"
					 : state.text);
}

void requirements_read_services(const struct source *source, struct deadline deadline)
{
	struct tools tools = { 0 };

	LIST_EACH (required, wanted(source, REQUIRE_SERVICE))
		tools_add(&tools, source, UNIT_ENTRY, required->name);
	if (tools.count)
		tools_run(&tools, source, deadline_within(deadline, SYSTEMD_MS));
	LIST_EACH (tool, &tools)
		take_unit(tool, source);
	tools_free(&tools);
}
