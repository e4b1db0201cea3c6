/* The jobs that each node's faults have hit. */
#include <ctype.h>

#include "base/text.h"
#include "history.h"
#include "report/job_words.h"

/* sacctmgr 22.05 writes a late remark in lower case. */
static struct note key_of(const char *node)
{
	struct note key;

	TEXT_COPY(key.text, node);
	for (char *at = key.text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return key;
}

json_t *history_jobs_of(const struct fleet_history *history, const char *node)
{
	return json_object_get(history->jobs, key_of(node).text);
}

/* A job counts once for a node, however often it was hit there. */
static void add_job(struct fleet_history *history, const char *node, int64_t id, const char *user,
		    bool running)
{
	json_t *jobs = history_object_at(history->jobs, key_of(node).text);
	char key[24];
	char name[USER_NAME_SIZE];

	TEXT_FORMAT(key, "%lld", (long long)id);
	TEXT_COPY(name, user);
	if (!json_object_get(jobs, key))
		json_object_set_new(jobs, key,
				    json_pack("{sI ss sb}", "job", (json_int_t)id, "user", name,
					      "running", running));
	else if (running)
		json_object_set_new(json_object_get(jobs, key), "running", json_true());
}

void history_add_commented_job(void *history, const struct commented_job *job)
{
	struct note remark;
	struct note node;
	bool running = false;

	for (const char *rest = job->comment; (rest = job_words_next_remark(rest, &remark));)
		if (job_words_blames_node(&remark, &node, &running))
			add_job(history, node.text, job->id, job->user, running);
}

void history_add_marked_jobs(struct fleet_history *history)
{
	LIST_EACH (outage, &history->outages) {
		char user[USER_NAME_SIZE];

		if (!outage->during.id || outage->start < history->period.from)
			continue;
		TEXT_FORMAT(user, "uid %lld", (long long)outage->during.uid);
		add_job(history, outage->node, outage->during.id, user, true);
	}
}
