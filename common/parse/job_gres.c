#include "parse/job_gres.h"

#include <jansson.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "model/facts.h"

static void add(struct job_gres *gres, struct job_gpu gpu, int64_t index)
{
	gpu.index = index;
	if (index >= 0 && index < MOST_DEVICES && gres->count < MOST_DEVICES)
		*LIST_APPEND(gres) = gpu;
}

/* Like "0,2-3". */
static void add_ranges(struct job_gres *gres, struct job_gpu gpu, char *ranges)
{
	for (const char *range; (range = strsep(&ranges, ","));) {
		const char *dash = strchr(range, '-');
		int64_t first = 0;
		int64_t last = 0;

		if (dash == range || !text_leading_integer(range, &first) ||
		    !text_leading_integer(dash ? dash + 1 : range, &last))
			continue;
		for (int64_t index = first; index <= last && index < MOST_DEVICES; index++)
			add(gres, gpu, index);
	}
}

/* From Slurm 23.11 on, shards are like "0/2,2/2": so many of each GPU's. */
static void add_shares(struct job_gres *gres, struct job_gpu gpu, char *shares)
{
	int64_t used = 0;
	int64_t index = 0;

	for (const char *share; (share = strsep(&shares, ",")); index++)
		if (strchr(share, '/') && text_leading_integer(share, &used) && used > 0)
			add(gres, gpu, index);
}

/* `name` is like "gpu:h100:2", and `where` is what stood in its parentheses. */
static void add_item(struct job_gres *gres, char *name, char *where)
{
	const char *kind = strsep(&name, ":");
	const char *type = strsep(&name, ":");
	struct job_gpu gpu = { .whole = strcmp(kind, "gpu") == 0 };

	if (!text_has_word("gpu shard mps", " ", kind))
		return;
	if (gpu.whole && name)
		TEXT_COPY(gpu.type, type);
	if (text_after(where, "IDX:"))
		add_ranges(gres, gpu, where + strlen("IDX:"));
	else
		add_shares(gres, gpu, where);
}

/* Some releases print a GPU without a type as "gpu:(null):1". */
static void drop_null_types(char *items)
{
	static const char null_type[] = ":(null)";

	for (char *at = items; (at = strstr(at, null_type));)
		memmove(at, at + strlen(null_type), strlen(at + strlen(null_type)) + 1);
}

void job_gres_parse(struct job_gres *gres, char *items)
{
	drop_null_types(items);
	for (char *item; (item = strsep(&items, ")"));) {
		char *where = strchr(item, '(');

		if (!where)
			break;
		*where++ = '\0';
		add_item(gres, strrchr(item, ',') ? strrchr(item, ',') + 1 : item, where);
	}
}

struct place {
	const char *node;
	size_t position;
};

static bool count_until_node(void *context, const char *name)
{
	struct place *place = context;

	return strcmp(name, place->node) != 0 && ++place->position;
}

/* "gres_detail" has a list for each of "nodes". */
static void add_job(struct job_gres *gres, const json_t *job, const char *node)
{
	const char *nodes = json_string_value(json_object_get(job, "nodes"));
	struct place place = { .node = node };
	struct error ignored;

	if (!nodes || hostlist_validate(nodes, &ignored) < 0 || !hostlist_has(nodes, node))
		return;
	hostlist_each(nodes, count_until_node, &place);

	const char *items = json_string_value(
		json_array_get(json_object_get(job, "gres_detail"), place.position));
	char *copy = must_allocate(strdup(items ? items : ""));

	job_gres_parse(gres, copy);
	free(copy);
}

/* An array's id brings all its tasks. */
void job_gres_parse_json(struct job_gres *gres, const char *text, int64_t id, const char *node)
{
	json_t *document = json_loads(text, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, NULL);
	const json_t *jobs = json_object_get(document, "jobs");

	for (size_t i = 0; i < json_array_size(jobs); i++) {
		const json_t *job = json_array_get(jobs, i);

		if (json_number_value(json_object_get(job, "job_id")) == (double)id)
			add_job(gres, job, node);
	}
	json_decref(document);
}
