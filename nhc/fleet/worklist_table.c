/* The table of one task: a line for each fault, with like nodes folded. */
#include <string.h>
#include <time.h>

#include "base/duration.h"
#include "base/host_fold.h"
#include "base/text.h"
#include "report/table.h"
#include "worklist.h"

#define JOBS_SHOWN 3

enum column { NODES, SLURM, PART, SERIAL, AGE, JOBS, FAULT };

/* Items with the same number of faults, which are alike in turn. */
struct fold {
	LIST_OF(const struct work_item *);
};

struct folds {
	LIST_OF(struct fold);
};

/* Figures differ from node to node. A part to replace keeps its own line, for its serial. */
static char *likeness(const struct work_item *item)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_allocate(open_memstream(&text, &size));

	fprintf(out, "%d %d %lld", item->phase, item->hold, (long long)item->more_faults);
	LIST_EACH (fault, &item->faults) {
		struct finding finding = fault->finding;

		text_drop_digits(finding.message);
		fprintf(out, "\n%s\t%s\t%s\t%s", finding.device.name, finding.message, fault->phase,
			item->task == TASK_REPLACE ? finding.device.serial : "");
	}
	fclose(out);
	return must_allocate(text);
}

static void fold_items(const struct worklist *list, enum task task, struct folds *folds)
{
	json_t *places = must_allocate(json_object());

	LIST_EACH (item, list) {
		if (item->task != task)
			continue;

		char *key = likeness(item);
		const json_t *known = json_object_get(places, key);
		const size_t place = known ? (size_t)json_integer_value(known) : folds->count;
		struct fold *fold =
			place < folds->count ? &folds->items[place] : LIST_APPEND(folds);

		*LIST_APPEND(fold) = item;
		json_object_set_new(places, key, json_integer((json_int_t)place));
		free(key);
	}
	json_decref(places);
}

static struct note describe_jobs(const struct fold *fold, size_t index)
{
	json_t *seen = must_allocate(json_object());
	struct note jobs = { "" };
	uint64_t more = 0;

	LIST_EACH (item, fold) {
		const struct open_fault *fault = &(*item)->faults.items[index];

		more += (uint64_t)fault->more_jobs;
		LIST_EACH (job, &fault->jobs) {
			char id[24];

			TEXT_FORMAT(id, "%lld", (long long)job->id);
			if (json_object_get(seen, id))
				continue;
			json_object_set_new(seen, id, json_true());
			if (json_object_size(seen) > JOBS_SHOWN)
				more++;
			else
				TEXT_APPEND(jobs.text, "%s%s (%s)", jobs.text[0] ? ", " : "", id,
					    job->user);
		}
	}
	if (more)
		TEXT_APPEND(jobs.text, " +%llu", (unsigned long long)more);
	json_decref(seen);
	return jobs;
}

static void describe_fault(struct libscols_line *line, const struct fold *fold, size_t index)
{
	const struct work_item *first = fold->items[0];
	const struct open_fault *fault = &first->faults.items[index];
	const struct finding *finding = &fault->finding;
	const char *serial = finding->device.serial;
	const int64_t now = time(NULL);
	int64_t since = fault->since;
	bool figures_differ = false;
	struct note text;

	LIST_EACH (item, fold) {
		const struct open_fault *other = &(*item)->faults.items[index];

		if (strcmp(other->finding.device.serial, finding->device.serial) != 0)
			serial = "various";
		if (other->since > 0 && (since <= 0 || other->since < since))
			since = other->since;
		figures_differ |= strcmp(other->finding.message, finding->message) != 0;
	}
	TEXT_FORMAT(text.text, "%s%s", figures_differ ? "e.g. " : "", finding->message);
	if (!open_fault_stands(fault))
		TEXT_APPEND(text.text, " [%s]", fault->phase);
	if (first->more_faults && index + 1 == first->faults.count)
		TEXT_APPEND(text.text, "; %lld more", (long long)first->more_faults);
	table_set_text(line, PART, finding->device.name);
	table_set_text(line, SERIAL, serial);
	table_set_text(line, AGE,
		       since > 0 ? duration_format(since < now ? now - since : 0).text : "");
	table_set_text(line, JOBS, describe_jobs(fold, index).text);
	table_set_text(line, FAULT, text.text);
}

static void add_lines(struct libscols_table *table, const struct fold *fold)
{
	const struct work_item *first = fold->items[0];
	struct libscols_line *line = table_add_line(table, NULL);
	struct words names = { 0 };
	struct note state;

	LIST_EACH (item, fold)
		words_add(&names, "%s", (*item)->node);

	char *hosts = hosts_fold(&names);

	TEXT_FORMAT(state.text, "%s%s", node_phase_names[first->phase],
		    first->hold ? ", held" : "");
	table_set_text(line, NODES, hosts);
	table_set_text(line, SLURM, state.text);
	for (enum column column = PART; column < FAULT; column++)
		table_set_text(line, column, "");
	table_set_text(line, FAULT, "its faults have cleared");
	for (size_t i = 0; i < first->faults.count; i++)
		describe_fault(i ? table_add_line(table, NULL) : line, fold, i);
	free(hosts);
	words_free(&names);
}

static int by_first_node(const void *a, const void *b)
{
	return strverscmp(((const struct fold *)a)->items[0]->node,
			  ((const struct fold *)b)->items[0]->node);
}

void worklist_print_task(const struct worklist *list, enum task task)
{
	static const char *const headings[] = { "NODES", "SLURM",    "PART",  "SERIAL",
						"AGE",   "JOBS HIT", "FAULT", NULL };
	struct folds folds = { 0 };
	size_t nodes = 0;

	fold_items(list, task, &folds);
	if (!folds.count)
		return;

	struct libscols_table *table = table_create(headings, "  ", false, stdout);

	LIST_SORT(&folds, by_first_node);
	LIST_EACH (fold, &folds) {
		nodes += fold->count;
		add_lines(table, fold);
		LIST_FREE(fold);
	}
	printf("\n%s: %zu node%s\n", task_names[task], nodes, nodes == 1 ? "" : "s");
	table_finish_wide(table);
	LIST_FREE(&folds);
}
