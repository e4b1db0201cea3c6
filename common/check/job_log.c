#include "check/job_log.h"

#include <string.h>

#include "base/text.h"

/* Hosts' clocks agree no better. */
#define SAME_MOMENT_MS 1000

/* An error, with what the rest of the log tells of its sender. */
struct entry {
	const struct job_error *error;
	struct sender sender;
	enum error_role role;
};

struct entries {
	LIST_OF(struct entry);
};

static const struct sender *sender_at(const struct senders *all, struct fact number)
{
	return fact_measured(number) && (size_t)number.value < all->count
		       ? &all->items[number.value]
		       : NULL;
}

/* One tool gives a host's short name, and another its full one. */
static bool same_host(const char *a, const char *b)
{
	const size_t length = strspn(a, "0123456789.") == strlen(a) ? strlen(a) : strcspn(a, ".");

	return strncmp(a, b, length) == 0 && (!b[length] || b[length] == '.');
}

/* The only rank that fits what is known of the sender. */
static struct fact find_rank(const struct job_log *log, const struct sender *sender)
{
	const bool by_task = fact_measured(sender->task) && !log->has_torchrun;
	struct fact found = fact_absent();

	if (!by_task && !fact_measured(sender->device))
		return found;
	LIST_EACH (rank, &log->ranks) {
		if (by_task ? !fact_is(rank->task, sender->task.value)
			    : !fact_is(rank->device, sender->device.value) ||
				      (sender->host[0] && !same_host(sender->host, rank->host)))
			continue;
		if (fact_measured(found))
			return fact_absent();
		found = rank->rank;
	}
	return found;
}

static void take_host(struct sender *sender, const struct sender *from)
{
	if (from && !sender->host[0])
		TEXT_COPY(sender->host, from->host);
}

static struct sender complete(const struct job_log *log, struct sender sender)
{
	take_host(&sender, sender_at(&log->tasks, sender.task));
	if (!fact_measured(sender.rank))
		sender.rank = find_rank(log, &sender);

	const struct sender *rank = sender_at(&log->ranks, sender.rank);

	take_host(&sender, rank);
	if (rank) {
		take_host(&sender, sender_at(&log->tasks, rank->task));
		sender.pci = same_host(sender.host, rank->host) ? rank->pci : sender.pci;
	}
	if (!log->has_torchrun)
		take_host(&sender, sender_at(&log->tasks, sender.rank));
	return sender;
}

static int compare_facts(struct fact a, struct fact b)
{
	return a.state != b.state ? (int)a.state - (int)b.state
				  : (a.value > b.value) - (a.value < b.value);
}

static int by_sender(const void *a, const void *b)
{
	const struct sender *first = &((const struct entry *)a)->sender;
	const struct sender *second = &((const struct entry *)b)->sender;
	int order = compare_facts(first->rank, second->rank);

	if (order || fact_measured(first->rank))
		return order;
	order = strcmp(first->host, second->host);
	order = order ? order : compare_facts(first->task, second->task);
	return order ? order : compare_facts(first->device, second->device);
}

/* Ranks write through buffers, so the order of lines counts only where there are no times. */
static bool is_earlier(const struct job_error *a, const struct job_error *b)
{
	if (fact_measured(a->time_ms) && fact_measured(b->time_ms) &&
	    a->time_ms.value != b->time_ms.value)
		return a->time_ms.value < b->time_ms.value;
	return a->position.order < b->position.order;
}

static bool is_of_network(const struct entry *entry)
{
	return entry->error->meaning->cause == CAUSE_NETWORK;
}

/* The peers of a rank that has died report the network, so that leads only if it clearly came
 * first.
 */
static bool network_leads(const struct entry *network, const struct entry *other)
{
	const struct fact time = network->error->time_ms;

	if (other->role == ROLE_VAGUE)
		return is_earlier(network->error, other->error);
	return fact_measured(time) && fact_measured(other->error->time_ms) &&
	       time.value + SAME_MOMENT_MS < other->error->time_ms.value;
}

/* A program cannot cause a hardware error, but a hardware error can look like any other. */
static int weight(const struct entry *entry)
{
	return (int)entry->role + (entry->error->meaning->cause == CAUSE_HARDWARE);
}

static const struct entry *leader(const struct entries *entries, bool of_network)
{
	const struct entry *best = NULL;

	LIST_EACH (entry, entries)
		if (is_of_network(entry) == of_network &&
		    (!best || weight(entry) > weight(best) ||
		     (weight(entry) == weight(best) && is_earlier(entry->error, best->error))))
			best = entry;
	return best;
}

static const struct entry *find_cause(const struct entries *entries)
{
	const struct entry *network = leader(entries, true);
	const struct entry *other = leader(entries, false);

	if (!network || !other)
		return network ? network : other;
	if (other->role < ROLE_VAGUE)
		return network;
	return weight(other) <= ROLE_OWN && network_leads(network, other) ? network : other;
}

static struct entry *end_of_sender(const struct entries *entries, struct entry *first)
{
	struct entry *end = first;

	while (end < entries->items + entries->count && by_sender(first, end) == 0)
		end++;
	return end;
}

static bool has_waited(const struct entry *entry)
{
	return entry->role == ROLE_WAITED || is_of_network(entry);
}

/* A vague error of a rank that also waited was caught, or came of the waiting. Where the log does
 * not tell the ranks apart, that may hold of any after the first wait. */
static void discount_vague_errors(const struct entries *entries)
{
	size_t first_wait = SIZE_MAX;

	LIST_EACH (entry, entries)
		if (has_waited(entry) && entry->error->position.order < first_wait)
			first_wait = entry->error->position.order;
	for (struct entry *first = entries->items, *end; first < entries->items + entries->count;
	     first = end) {
		const bool is_one =
			fact_measured(first->sender.rank) || fact_measured(first->sender.device);
		bool waited = false;

		end = end_of_sender(entries, first);
		for (const struct entry *entry = first; entry < end; entry++)
			waited |= has_waited(entry);
		for (struct entry *entry = first; entry < end; entry++)
			if (entry->role == ROLE_VAGUE &&
			    (is_one ? waited
				    : (waited || !sender_is_known(&entry->sender)) &&
					      entry->error->position.order > first_wait))
				entry->role = ROLE_ENDED;
	}
}

static void note_silent(const struct job_log *log, int64_t from, int64_t to,
			struct job_verdict *verdict)
{
	to = to < log->size ? to : log->size;
	if (from >= to)
		return;
	if (!verdict->silent)
		verdict->first_silent = complete(log, (struct sender){ .rank = fact_of(from) });
	verdict->silent += (size_t)(to - from);
}

/* The entries are in the order of ranks. */
static void count_senders(const struct job_log *log, const struct entries *entries,
			  const struct entry *cause, struct job_verdict *verdict)
{
	int64_t next_rank = 0;

	for (struct entry *first = entries->items, *end; first < entries->items + entries->count;
	     first = end) {
		enum error_role most = ROLE_ENDED;

		end = end_of_sender(entries, first);
		for (const struct entry *entry = first; entry < end; entry++) {
			const enum error_role role = is_of_network(entry) && !is_of_network(cause)
							     ? ROLE_WAITED
							     : entry->role;

			most = role > most ? role : most;
		}
		if (most == ROLE_ENDED || !sender_is_known(&first->sender))
			continue;
		if (fact_measured(first->sender.rank)) {
			note_silent(log, next_rank, first->sender.rank.value, verdict);
			next_rank = first->sender.rank.value + 1;
		}
		if (cause < first || cause >= end)
			*(most == ROLE_WAITED ? &verdict->waited : &verdict->also_failed) += 1;
	}
	note_silent(log, next_rank, log->size, verdict);
	if (cause->role != ROLE_WAITED || verdict->silent > verdict->waited + 1)
		verdict->silent = 0;
}

struct job_verdict job_log_judge(const struct job_log *log)
{
	struct job_verdict verdict = { NULL };
	struct entries entries = { 0 };

	if (!log->errors.count)
		return verdict;
	LIST_EACH (error, &log->errors)
		*LIST_APPEND(&entries) =
			(struct entry){ error, complete(log, error->sender), error->meaning->role };
	LIST_SORT(&entries, by_sender);
	discount_vague_errors(&entries);

	const struct entry *cause = find_cause(&entries);

	if (cause) {
		verdict.first = cause->error;
		verdict.placed_by_launcher =
			!sender_is_known(&cause->sender) && sender_is_known(&log->first_ended);
		verdict.sender = verdict.placed_by_launcher ? complete(log, log->first_ended)
							    : cause->sender;
		count_senders(log, &entries, cause, &verdict);
	}
	LIST_FREE(&entries);
	return verdict;
}

struct finding job_log_finding(const struct job_verdict *verdict)
{
	static const enum status statuses[] = {
		[CAUSE_UNKNOWN] = STATUS_UNKNOWN,
		[CAUSE_PROGRAM] = STATUS_WARN,
		[CAUSE_NETWORK] = STATUS_FAIL,
		[CAUSE_HARDWARE] = STATUS_FAIL,
	};
	struct finding finding = { JOB_LOG_CHECK, STATUS_UNKNOWN,
				   .message = "the job's log shows no known error" };

	if (!verdict->first)
		return finding;

	const struct error_meaning *meaning = verdict->first->meaning;
	const struct note who = sender_describe(&verdict->sender);

	finding.status = statuses[meaning->cause];
	finding.action = meaning->action;
	TEXT_FORMAT(finding.message, "%s %s", who.text[0] ? who.text : "the job", meaning->text);
	if (meaning->cause == CAUSE_HARDWARE) {
		finding.severity = SEVERITY_BROKEN;
		/* A launcher's guess is too little to name a part. */
		if (!verdict->placed_by_launcher)
			finding.device.pci = verdict->sender.pci;
	}
	return finding;
}
