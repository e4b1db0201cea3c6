#include "parse/job_gres.h"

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

/* Like "     Nodes=n[1-2] CPU_IDs=0-1 Mem=0 GRES=gpu:a100:1(IDX:0),gpu:h100:2(IDX:2-3)". */
void job_gres_line(struct job_gres *gres, char *line)
{
	char *nodes = line + strspn(line, " ");
	char *items = strstr(nodes, " GRES=");
	struct error ignored;

	if (!text_after(nodes, "Nodes=") || !items)
		return;
	nodes += strlen("Nodes=");
	items += strlen(" GRES=");
	nodes[strcspn(nodes, " ")] = '\0';
	if (hostlist_validate(nodes, &ignored) < 0 || !hostlist_has(nodes, gres->node))
		return;
	gres->lines++;
	job_gres_parse(gres, items);
}
