#include "probe/queue.h"

#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "cluster/slurm.h"
#include "config/slurm_files.h"

/* That of our timer, and the least in which a turn's tests end. */
#define USUAL_HEALTH_INTERVAL_S 300
#define SHORTEST_TURN_S 60
/* For a node that slurm.conf does not list, as a dynamic one. */
#define ASSUMED_NODES 1000
#define MOST_NODES 1000000

struct count {
	const char *node;
	struct test_queue *queue;
	bool found;
};

static bool count_node(void *context, const char *name)
{
	struct count *count = context;

	if (strcmp(name, count->node) == 0) {
		count->queue->rank = count->queue->nodes;
		count->found = true;
	}
	return ++count->queue->nodes < MOST_NODES;
}

static void count_line(void *count, char *line)
{
	const char *key = NULL;
	const char *names = NULL;
	struct error ignored;

	if (slurm_file_next_pair(&line, &key, &names) && strcasecmp(key, "NodeName") == 0 &&
	    strcasecmp(names, "DEFAULT") != 0 && hostlist_validate(names, &ignored) == 0)
		hostlist_each(names, count_node, count);
}

struct test_queue queue_find_place(const struct config *config, const json_t *settings)
{
	const char *slurm_conf = slurm_conf_path(config);
	const char *interval = json_string_value(json_object_get(settings, "HealthCheckInterval"));
	struct test_queue queue = { .nodes = 0 };
	struct count count = { config->node, &queue };
	struct error ignored;

	if (!interval || !text_leading_integer(interval, &queue.health_interval_s) ||
	    queue.health_interval_s <= 0)
		queue.health_interval_s = USUAL_HEALTH_INTERVAL_S;
	if (queue.health_interval_s < SHORTEST_TURN_S)
		queue.health_interval_s = SHORTEST_TURN_S;
	if (slurm_conf)
		slurm_file_read(slurm_conf, basename(slurm_conf),
				&(struct slurm_file_reader){ count_line, NULL, &count }, &ignored);
	if (count.found)
		return queue;
	/* Names that are numbered in a row then get turns in a row. */
	queue.nodes = ASSUMED_NODES;
	for (const char *at = config->node; *at; at++)
		queue.rank = (queue.rank * 10 + (unsigned char)*at) % ASSUMED_NODES;
	return queue;
}
