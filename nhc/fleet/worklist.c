/* From a node's record and its state in Slurm to what must be done. The record may be anyone's
 * text.
 */
#include "worklist.h"

#include <string.h>
#include <time.h>

#include "base/host_fold.h"
#include "base/text.h"
#include "config/data_file.h"
#include "report/reason.h"

#define MOST_FAULTS 256
#define STANDING "standing"

const char *const task_names[] = { "replace", "reboot", "reset", "configure", "resume", "nothing" };
const char *const node_phase_names[] = { "unknown", "in service", "drained", "down", "rebooting" };

/* A site's script names no remedy, but its fault does not go away by itself either. */
static const enum task task_of_action[] = { [ACTION_NONE] = TASK_CONFIGURE,
					    [ACTION_CONFIGURE] = TASK_CONFIGURE,
					    [ACTION_RESET_GPU] = TASK_RESET,
					    [ACTION_REBOOT] = TASK_REBOOT,
					    [ACTION_REPAIR] = TASK_REPLACE };

static const struct field item_fields[] = {
	NAMED_FIELD(struct work_item, hold, "hold", FIELD_ENUM, hold_names),
	FIELD(struct work_item, past_limit, "past_limit", FIELD_BOOL),
	FIELD(struct work_item, more_faults, "more_faults", FIELD_INTEGER),
	{ 0 },
};

static const struct field fault_fields[] = {
	FIELD(struct open_fault, phase, "phase", FIELD_TEXT),
	FIELD(struct open_fault, more_jobs, "more_jobs", FIELD_INTEGER),
	{ 0 },
};

static const struct field job_fields[] = {
	FIELD(struct job_hit, id, "job", FIELD_INTEGER),
	FIELD(struct job_hit, user, "user", FIELD_TEXT),
	{ 0 },
};

bool open_fault_stands(const struct open_fault *fault)
{
	return strcmp(fault->phase, STANDING) == 0;
}

static void drop_faults(struct work_item *item)
{
	LIST_EACH (fault, &item->faults)
		LIST_FREE(&fault->jobs);
	LIST_FREE(&item->faults);
}

static int decode_job(void *fault, const json_t *object, struct error *err)
{
	return codec_decode(object, job_fields, LIST_APPEND(&((struct open_fault *)fault)->jobs),
			    err);
}

/* One that too few runs have seen is in no record, and so is left out of a report too. */
static int decode_fault(void *context, const json_t *object, struct error *err)
{
	struct work_item *item = context;
	const char *phase = data_file_string(object, "phase");
	const char *since = data_file_string(object, "since");
	struct tm utc = { 0 };

	if (phase && strcmp(phase, "unconfirmed") == 0)
		return 0;
	if (item->faults.count == MOST_FAULTS)
		return error_set(err, "more than %d faults", MOST_FAULTS);

	struct open_fault *fault = LIST_APPEND(&item->faults);

	TEXT_COPY(fault->phase, STANDING);
	if (since && strptime(since, "%Y-%m-%dT%H:%M:%SZ", &utc))
		fault->since = timegm(&utc);
	if (report_finding_from_json(object, &fault->finding, err) < 0 ||
	    codec_decode(object, fault_fields, fault, err) < 0)
		return -1;
	return codec_each(object, "jobs", decode_job, fault, err);
}

static int decode_record(struct work_item *item, const json_t *record, struct error *err)
{
	if (json_integer_value(json_object_get(record, "schema")) != 1)
		return error_set(err, "its schema is not 1");
	if (codec_decode(record, item_fields, item, err) < 0)
		return -1;
	return codec_each(record, "faults", decode_fault, item, err);
}

int worklist_validate(const json_t *record, struct error *err)
{
	struct work_item item = { .hold = HOLD_NONE };
	const int rc = decode_record(&item, record, err);

	drop_faults(&item);
	return rc;
}

/* A reason gives no check and no serial, and names a device for certain only with its address. */
static void add_fault_of_reason(struct work_item *item, const struct slurm_node *node)
{
	const struct reason_parts reason = reason_parse(node->reason);
	const struct job_run *job = &reason.marks.during;
	const bool names_device = reason.device.pci.known;

	if (!item->hold)
		item->hold = reason.marks.hold;
	LIST_EACH (known, &item->faults)
		if (open_fault_stands(known) &&
		    strstr(node->reason, reason_describe(&known->finding).text))
			return;

	struct open_fault *fault = LIST_APPEND(&item->faults);

	*fault = (struct open_fault){
		.finding = { .status = STATUS_FAIL,
			     .action = reason.remedy,
			     .severity =
				     reason.marks.degraded ? SEVERITY_DEGRADED : SEVERITY_BROKEN },
		.since = node->reason_time,
		.phase = STANDING,
	};
	if (names_device)
		fault->finding.device = reason.device;
	TEXT_COPY(fault->finding.check, "fleet.reason");
	TEXT_COPY(fault->finding.message,
		  names_device ? reason_message(&reason) : reason.fault.text);
	if (job->id) {
		struct job_hit *hit = LIST_APPEND(&fault->jobs);

		hit->id = job->id;
		TEXT_FORMAT(hit->user, "uid %lld", (long long)job->uid);
	}
}

static enum task choose_task(const struct work_item *item, bool drain_is_ours)
{
	enum task task = TASK_NOTHING;

	LIST_EACH (fault, &item->faults)
		if (open_fault_stands(fault) && task_of_action[fault->finding.action] < task)
			task = task_of_action[fault->finding.action];
	if (task == TASK_REBOOT || task == TASK_RESET) {
		if (item->hold == HOLD_AFTER_REBOOT)
			return TASK_REPLACE;
		if (item->phase == NODE_REBOOTING)
			return TASK_NOTHING;
	}
	/* Nothing of ours ever lifts DOWN. */
	if (task == TASK_NOTHING && drain_is_ours && (item->hold || item->phase == NODE_DOWN))
		return TASK_RESUME;
	return task;
}

static enum node_phase phase_of(const struct slurm_node *node)
{
	if (!node->known)
		return NODE_UNKNOWN;
	if (node->reboot_pending || node->rebooting)
		return NODE_REBOOTING;
	if (node->down)
		return NODE_DOWN;
	return node->drained ? NODE_DRAINED : NODE_IN_SERVICE;
}

struct work_item *worklist_add(struct worklist *list, const struct slurm_node *node,
			       const json_t *record)
{
	const bool is_out = node->drained || node->down;
	const bool is_ours = is_out && reason_is_ours(node->reason);
	struct work_item item = { .phase = phase_of(node) };
	struct error ignored;

	if (!record || decode_record(&item, record, &ignored) < 0) {
		drop_faults(&item);
		item = (struct work_item){ .phase = item.phase, .from_reason = true };
	}
	if (is_ours && (item.from_reason || json_is_true(json_object_get(record, "state_lost"))))
		add_fault_of_reason(&item, node);
	if (!item.faults.count && !is_ours && !(is_out && item.hold))
		return NULL;
	item.drained = node->drained;
	item.drain_is_foreign = is_out && !is_ours;
	item.past_limit &= !is_out;
	item.task = choose_task(&item, is_ours || (is_out && item.hold));
	if (is_out)
		TEXT_COPY(item.reason, node->reason);
	/* Thousands of lists, most of one fault, would each keep room for eight. */
	if (item.faults.count)
		item.faults.items = must_allocate(reallocarray(item.faults.items, item.faults.count,
							       sizeof(*item.faults.items)));
	item.faults.capacity = item.faults.count;
	*LIST_APPEND(list) = item;
	return &list->items[list->count - 1];
}

char *worklist_hosts(const struct worklist *list,
		     bool (*chosen)(const struct work_item *item, const void *context),
		     const void *context)
{
	struct words names = { 0 };

	LIST_EACH (item, list)
		if (chosen(item, context))
			words_add(&names, "%s", item->node);

	char *hosts = hosts_fold(&names);

	words_free(&names);
	return hosts;
}

void worklist_forget(struct worklist *list, const char *node)
{
	LIST_REMOVE_IF(item, list, strcmp(item->node, node) == 0 && (drop_faults(item), true));
	LIST_REMOVE_IF(name, &list->out_for_others,
		       strcmp(*name, node) == 0 && (free(*name), true));
}

void worklist_free(struct worklist *list)
{
	LIST_EACH (item, list)
		drop_faults(item);
	LIST_FREE(list);
	words_free(&list->out_for_others);
}
