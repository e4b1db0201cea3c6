/* `squeue -h -o %T`: how many jobs are in each state. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

static bool read_line(struct parse_context *context UNUSED, void *states, char *line)
{
	const bool is_state = line[0] && !line[strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")];

	if (is_state)
		tallies_add(states, line, fact_of(1));
	return is_state;
}

static void finish(struct parse_context *context, void *state)
{
	const struct tallies *states = state;
	struct detail queue = { .value = "" };

	for (size_t i = 0; i < states->count; i++)
		TEXT_APPEND(queue.value, "%s%lld %s", i ? ", " : "",
			    (long long)states->items[i].value.value, states->items[i].name);
	facts_set_detail(context->facts, "slurm.queue", states->count ? queue.value : "empty");
	context->recognised = true;
}

const struct format queue_format = { "queue", sizeof(struct tallies), NULL, read_line, finish };
