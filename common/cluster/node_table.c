/* By scontrol, because sinfo's own time grows with the square of the nodes. */
#include "cluster/node_table.h"

#include <string.h>

#include "base/text.h"
#include "cluster/call.h"
#include "cluster/extra.h"

#define TABLE_MS 60000
/* 65,536 nodes, each with the longest record. */
#define TABLE_MIB 256

struct table_reader {
	slurm_record_visitor *visit;
	void *context;
	char name[HOST_NAME_MAX + 1];
	struct slurm_node node;
	struct text_buffer extra; /* and the fields after it, as it may have many lines */
};

static void finish_node(struct table_reader *reader)
{
	json_t *extra = reader->extra.length
				? json_loads(reader->extra.text, JSON_DISABLE_EOF_CHECK, NULL)
				: NULL;

	if (reader->name[0] && reader->node.known)
		reader->visit(reader->context, reader->name, &reader->node,
			      json_object_get(extra, EXTRA_KEY));
	json_decref(extra);
	reader->extra.length = 0;
	reader->node = (struct slurm_node){ .known = false };
}

static void take_line(void *context, char *line)
{
	struct table_reader *reader = context;
	const char *name = text_after(line, "NodeName=");
	const char *extra = reader->extra.length ? line : text_after(line, "   Extra=");

	if (name) {
		finish_node(reader);
		TEXT_FORMAT(reader->name, "%.*s", (int)strcspn(name, " "), name);
	} else if (extra) {
		text_buffer_add_line(&reader->extra, extra);
	} else {
		slurm_node_parse_line(&reader->node, line);
	}
}

int slurm_each_record(const struct slurm *slurm, slurm_record_visitor *visit, void *context,
		      struct error *err)
{
	static const char *const argv[] = { "scontrol", "--local", "--all", "show", "node", NULL };
	struct table_reader reader = { visit, context };
	const int rc = slurm_call(
		slurm, "scontrol_show_nodes", argv,
		(struct call){ take_line, &reader, TABLE_MS, .output_limit_mib = TABLE_MIB }, err);

	finish_node(&reader);
	free(reader.extra.text);
	return rc;
}
