#include "report/job_words.h"

#include <string.h>

#include "base/pattern.h"
#include "base/text.h"

#define OPENING "[gpu-nhc: "
#define FAULT "hardware fault on "
#define TRY "try %lld "
#define MOVED "moved from "
#define REFUSED "refused by "
#define RUNNING " while it ran"
#define SIGNALLED "signalled from "
#define LONGEST_FAULT 160

static const char *verdict(const struct job_record *record, const struct incident *incident)
{
	const bool perhaps_not_its = record->devices.doubt[0] && incident->finding.device.pci.known;

	if (incident->wedged_runs)
		return "Your program is the likely cause, as your runs on other nodes ended the "
		       "same way. Your waiting GPU jobs will be held; 'scontrol release JOB' "
		       "releases one";
	if (incident->doubtful && incident->blame == BLAME_APPLICATION)
		return "A program is the likely cause; tell your admin if it recurs on this GPU "
		       "alone";
	if (incident->doubtful)
		return "Other users have had this error on this GPU too, so the hardware may be to "
		       "blame";
	if (incident->blame == BLAME_APPLICATION)
		return pci_set_has(&record->shared, incident->finding.device.pci)
			       ? "A program is to blame: yours, or another job's that may use this "
				 "GPU"
			       : "Your program is to blame; the GPU is healthy";
	if (!incident->lethal)
		return "That is a hardware error, but it is unlikely to have ended the task";
	if (perhaps_not_its)
		return "The hardware is to blame, if the job used this device";
	return incident->finding.device.kind == DEVICE_NODE
		       ? "The node's hardware or system is to blame, not you"
		       : "The hardware is to blame, not you";
}

struct note job_words_failure(const struct job_record *record, const struct incident *incident)
{
	struct finding finding = incident->finding;
	struct note line;

	/* The remedy is the admin's business. */
	finding.action = ACTION_NONE;
	TEXT_FORMAT(line.text, "on %s during this job: %s. %s.", record->node,
		    reason_describe(&finding).text, verdict(record, incident));
	return line;
}

struct job_notice job_words_hit(const struct hit_news *news)
{
	struct job_notice line = { "gpu-nhc:" };

	if (news->hit)
		TEXT_APPEND(line.text, " %s", job_words_failure(news->record, news->hit).text);
	if (news->corrupts)
		TEXT_APPEND(line.text,
			    " Do not trust the job's results, whatever its exit status.");
	if (news->sequel.text[0])
		TEXT_APPEND(line.text, " %s", news->sequel.text);
	return line;
}

struct note job_words_sequel(const struct response *response, enum obstacle obstacle)
{
	static const char *const obstacles[] = {
		[OBSTACLE_DOUBT] = "the device may be another job's",
		[OBSTACLE_NOT_MOVABLE] = "Slurm cannot requeue it",
		[OBSTACLE_CRON] = "it is from scrontab",
		[OBSTACLE_MOVES] = "it has been moved three times",
	};
	struct note sequel;

	_Static_assert(MOST_MOVES == 3, "the words above give the number");
	if (!response || response->kind == RESPONSE_TELL)
		TEXT_FORMAT(sequel.text, "If the job hangs, cancel it.");
	else if (obstacle)
		TEXT_FORMAT(sequel.text,
			    "Despite --gpu-fault=%s no action is taken on the job, as %s.",
			    response_format(response).text, obstacles[obstacle]);
	else if (response->kind == RESPONSE_SIGNAL)
		TEXT_FORMAT(sequel.text, "The job is sent SIG%s.", response->signal);
	else
		TEXT_FORMAT(sequel.text, "The job is being %s.",
			    response->kind == RESPONSE_REQUEUE ? "requeued" : "cancelled");
	return sequel;
}

struct note job_words_owner(const struct job *job)
{
	struct note owner;

	if (job->user[0])
		TEXT_COPY(owner.text, job->user);
	else
		TEXT_FORMAT(owner.text, "uid %lld", (long long)job->uid);
	return owner;
}

struct reason job_words_remark(enum remark_kind kind, int64_t restarts, const char *node,
			       const char *fault)
{
	static const char *const openings[] = {
		[REMARK_FAULT] = FAULT,         [REMARK_REFUSED] = REFUSED,
		[REMARK_HELD] = "held by ",     [REMARK_MOVED] = MOVED,
		[REMARK_MOVED_RUNNING] = MOVED, [REMARK_SIGNALLED] = SIGNALLED,
	};
	struct reason remark = { OPENING };

	if (kind >= REMARK_MOVED)
		TEXT_APPEND(remark.text, TRY, (long long)restarts + 1);
	TEXT_APPEND(remark.text, "%s%s%s: %.*s", openings[kind], node,
		    kind == REMARK_MOVED_RUNNING ? RUNNING : "", LONGEST_FAULT, fault);
	/* A bracket would end the remark, and a bar a field of sacct's. */
	for (char *at = remark.text + 1; (at = strpbrk(at, "[]|"));)
		*at = ' ';
	TEXT_APPEND(remark.text, "]");
	return remark;
}

const char *job_words_next_remark(const char *comment, struct note *remark)
{
	const char *start = strstr(comment, OPENING);

	if (!start)
		return NULL;
	start += strlen(OPENING);
	TEXT_COPY(remark->text, start);
	remark->text[strcspn(remark->text, "]")] = '\0';
	return start + strcspn(start, "]");
}

/* What follows `action` in the first remark that tells it of that try. */
static bool find_action(const char *comment, int64_t restarts, const char *action,
			struct note *rest)
{
	struct note remark;
	char wanted[48];

	TEXT_FORMAT(wanted, TRY "%s", (long long)restarts + 1, action);
	while ((comment = job_words_next_remark(comment, &remark))) {
		if (text_after(remark.text, wanted)) {
			TEXT_COPY(rest->text, text_after(remark.text, wanted));
			return true;
		}
	}
	return false;
}

bool job_words_moved(const char *comment, int64_t restarts, struct note *line)
{
	struct note rest;

	if (!find_action(comment, restarts, MOVED, &rest))
		return false;
	TEXT_FORMAT(line->text, "an earlier try of this job was " MOVED "%s", rest.text);
	return true;
}

bool job_words_signaller(const char *comment, int64_t restarts, struct note *node)
{
	if (!find_action(comment, restarts, SIGNALLED, node))
		return false;
	node->text[strcspn(node->text, ":")] = '\0';
	return true;
}

static bool is_move(const struct note *remark)
{
	return text_after(remark->text, "try ") && strstr(remark->text, " " MOVED);
}

int64_t job_words_count_moves(const char *comment)
{
	struct note remark;
	int64_t moves = 0;

	while ((comment = job_words_next_remark(comment, &remark)))
		moves += is_move(&remark) && strstr(remark.text, RUNNING ": ");
	return moves;
}

static bool has_since_last_move(const char *comment, const char *start)
{
	struct note remark;
	bool found = false;

	while ((comment = job_words_next_remark(comment, &remark)))
		found = !is_move(&remark) && (found || text_after(remark.text, start));
	return found;
}

bool job_words_ends_in_fault(const char *comment)
{
	return has_since_last_move(comment, FAULT);
}

bool job_words_names_fault_on(const char *comment, const char *node)
{
	struct note start;

	TEXT_FORMAT(start.text, FAULT "%s: ", node);
	return has_since_last_move(comment, start.text);
}

bool job_words_blames_node(const struct note *remark, struct note *node, bool *running)
{
	static struct pattern blame = { "(?:try \\d+ )?(?:(?<hit>" FAULT "|" SIGNALLED ")|" REFUSED
					"|" MOVED ")(?<node>\\w[\\w.-]*)(?<ran>" RUNNING ")?: ",
					PATTERN_AT_START };

	if (!pattern_matches(&blame, remark->text))
		return false;
	*running = pattern_capture(&blame, "hit").text[0] || pattern_capture(&blame, "ran").text[0];
	return pattern_group(&blame, "node", node->text, sizeof(node->text));
}
