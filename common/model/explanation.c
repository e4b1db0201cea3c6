#include "model/explanation.h"

#include "base/text.h"

const char *const job_cause_names[] = { "unknown", "program", "network", "hardware", NULL };

void saved_node_destroy(struct saved_node *node)
{
	facts_free(&node->facts);
	LIST_FREE(&node->findings);
	free(node->name);
	free(node);
}

void explanation_free(struct explanation *explanation)
{
	LIST_EACH (node, &explanation->nodes)
		saved_node_destroy(*node);
	LIST_FREE(&explanation->nodes);
	LIST_FREE(&explanation->job.errors);
	LIST_FREE(&explanation->job.ranks);
	LIST_FREE(&explanation->job.tasks);
	LIST_FREE(&explanation->findings);
}

enum status explanation_status(const struct explanation *explanation)
{
	enum status worst = findings_status(&explanation->findings);

	LIST_EACH (node, &explanation->nodes)
		if (findings_status(&(*node)->findings) > worst)
			worst = findings_status(&(*node)->findings);
	return worst;
}

struct note sender_describe(const struct sender *sender)
{
	struct note out = { "" };

	if (fact_measured(sender->rank))
		TEXT_APPEND(out.text, "rank %lld", (long long)sender->rank.value);
	else if (fact_measured(sender->device))
		TEXT_APPEND(out.text, "local rank %lld", (long long)sender->device.value);
	else if (fact_measured(sender->task))
		TEXT_APPEND(out.text, "task %lld", (long long)sender->task.value);
	if (sender->host[0])
		TEXT_APPEND(out.text, "%s on %s", out.text[0] ? "" : "a process", sender->host);
	return out;
}

struct note position_describe(const struct position *position, const struct coverage *coverage)
{
	struct note out;

	TEXT_FORMAT(out.text, "line %zu", position->line);
	if (coverage->files > 1)
		TEXT_APPEND(out.text, " of %.100s", position->file);
	TEXT_COPY(out.text, out.text);
	return out;
}

struct note coverage_describe(const struct coverage *coverage)
{
	struct note out;

	TEXT_FORMAT(out.text, "%zu of %zu lines %s not read; the first is %s", coverage->unread,
		    coverage->lines, coverage->unread == 1 ? "was" : "were",
		    position_describe(&coverage->first_unread, coverage).text);
	return out;
}
