#include "cluster/waiting_jobs.h"

#include <string.h>
#include <sys/random.h>

#include "base/pattern.h"
#include "base/text.h"
#include "cluster/call.h"

#define MOST_DETAILED 10
#define IN_ONE_CALL 32
#define TRES_FIELDS 4
#define SEPARATOR_SIZE 16

struct listing {
	/* Random, as a job's request for GPUs is its user's text, and could pass for another job.
	 */
	char separator[SEPARATOR_SIZE];
	struct words pending;
	struct words
		completing; /* one that has been requeued is among them, and looks no different */
	struct held_jobs *held;
	bool last_is_detailed;
};

static int choose_separator(char separator[SEPARATOR_SIZE], struct error *err)
{
	if (getrandom(separator, SEPARATOR_SIZE, GRND_NONBLOCK) < 0)
		return error_from_errno(err, "cannot get random bytes");
	for (size_t i = 0; i < SEPARATOR_SIZE; i++)
		separator[i] = (char)('a' + (unsigned char)separator[i] % 26);
	separator[0] = '|';
	separator[SEPARATOR_SIZE - 1] = '\0';
	return 0;
}

/* Like strsep, but it gives "" at the end. */
static const char *next_field(const struct listing *listing, char **line)
{
	char *field = *line;
	char *end = field ? strstr(field, listing->separator) : NULL;

	*line = end ? end + SEPARATOR_SIZE - 1 : NULL;
	if (end)
		*end = '\0';
	return field ? field : "";
}

static bool asks_for_gpus(const struct listing *listing, char **line)
{
	static struct pattern gpus = { "gres[:/](?:gpu|shard|mps)\\b" };
	bool asks = false;

	for (int i = 0; i < TRES_FIELDS; i++)
		asks |= pattern_matches(&gpus, next_field(listing, line));
	return asks;
}

/* An array's waiting tasks are like "10_[4-9%2]", and squeue cuts a long list short. */
static bool read_address(struct slurm_job *job, const char *text)
{
	static struct pattern address = {
		"(?<id>\\d+)(?:(?<part>[_+]\\d+)|_\\[(?<tasks>[\\d,:-]+)(?:%\\d+)?\\]|_\\[.*)?",
		PATTERN_WHOLE
	};

	if (!pattern_matches(&address, text))
		return false;

	const struct capture id = pattern_capture(&address, "id");
	const struct capture tasks = pattern_capture(&address, "tasks");

	if (!tasks.text[0] || !TEXT_FORMAT(job->address, "%s_[%s]", id.text, tasks.text))
		TEXT_FORMAT(job->address, "%s%s", id.text, pattern_capture(&address, "part").text);
	return true;
}

static void take_line(void *context, char *line)
{
	struct listing *listing = context;
	struct held_jobs *held = listing->held;
	struct slurm_job job = { .id = 0 };
	const char *address = next_field(listing, &line);
	const char *state = next_field(listing, &line);
	const char *priority = next_field(listing, &line);
	const bool wanted = asks_for_gpus(listing, &line) && strcmp(priority, "0") != 0;

	if (!line || !read_address(&job, address)) {
		if (listing->last_is_detailed)
			held->first.items[held->first.count - 1].comment_is_cut = true;
		return;
	}
	listing->last_is_detailed = false;
	if (!wanted)
		return;
	if (strcmp(state, "PENDING") != 0) {
		words_add(&listing->completing, "%s", job.address);
		return;
	}
	words_add(&listing->pending, "%s", job.address);
	if (!text_has_word("(null) N/A", " ", line))
		job.comment_is_cut = !TEXT_FORMAT(job.comment, "%s", line);
	listing->last_is_detailed = held->first.count < MOST_DETAILED;
	if (listing->last_is_detailed)
		*LIST_APPEND(&held->first) = job;
}

static int hold(const struct slurm *slurm, char *const *addresses, size_t count, struct error *err)
{
	const char *argv[2 + IN_ONE_CALL + 1] = { "scontrol", "uhold" };

	for (size_t i = 0; i < count; i++)
		argv[2 + i] = addresses[i];
	return slurm_call(slurm, "scontrol_hold", argv, (struct call){ 0 }, err);
}

int slurm_hold_gpu_jobs(const struct slurm *slurm, int64_t uid, struct held_jobs *held,
			struct error *err)
{
	static const char *const fields[] = { "JobArrayID",   "State",         "PriorityLong",
					      "tres-per-job", "tres-per-node", "tres-per-socket",
					      "tres-per-task" };
	char format[512] = "--Format=";
	char user[32];
	const char *const argv[] = {
		"squeue", "--local", "--all", "--noheader", "--states=PENDING,COMPLETING",
		user,     format,    NULL
	};
	struct listing listing = { .held = held };
	struct error has_ended;

	*held = (struct held_jobs){ .count = 0 };
	if (choose_separator(listing.separator, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		TEXT_APPEND(format, "%s:%s,", fields[i], listing.separator);
	TEXT_APPEND(format, "admin_comment:");
	TEXT_FORMAT(user, "--user=%lld", (long long)uid);

	int rc = slurm_call(slurm, "squeue_waiting", argv, (struct call){ take_line, &listing },
			    err);

	/* A job that has started or ended meanwhile fails the call, but not for the others. */
	for (size_t i = 0; i < listing.pending.count; i += IN_ONE_CALL) {
		const size_t left = listing.pending.count - i;

		if (hold(slurm, listing.pending.items + i, left < IN_ONE_CALL ? left : IN_ONE_CALL,
			 err) < 0)
			rc = -1;
	}
	held->count = listing.pending.count;
	LIST_EACH (address, &listing.completing)
		held->count += hold(slurm, address, 1, &has_ended) == 0;
	words_free(&listing.pending);
	words_free(&listing.completing);
	return rc;
}
