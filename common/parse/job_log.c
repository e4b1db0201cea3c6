#include "parse/job_log.h"

#include <string.h>

#include "base/text.h"
#include "parse/format.h"

#define MOST_RANKS 131072
#define MOST_ERRORS 32768
/* Further in, a line holds the program's data, and no more marks of its sender. */
#define LONGEST_LEAD 400
#define MOST_TASKS_OF_HOST 512

#define NCCL_SENDER \
	"(?<![\\w.-])(?<host>\\w[\\w.-]{0,70}):\\d{1,9}:\\d{1,9} \\[(?<device>\\d{1,3})\\] "

static void add_literals(const struct job_rule *rule, struct prefilter *prefilter, size_t number)
{
	for (size_t i = 0; i < json_array_size(rule->has); i++)
		prefilter_add(prefilter, json_string_value(json_array_get(rule->has, i)), number);
}

void job_text_add_errors(const struct job_text *text, struct prefilter *prefilter, size_t number)
{
	LIST_EACH (rule, text->rules)
		add_literals(rule, prefilter, number);
}

void job_text_fill_prefilter(const struct job_text *text, struct prefilter *prefilter)
{
	static const char *const places[] = {
		"nranks ",      "(local_rank: ", "host      : ",        "host : ",
		"Root Cause (", "srun: error: ", "distributed/elastic", "distributed.elastic"
	};

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		prefilter_add(prefilter, places[i], MOST_JOB_RULES);
	LIST_EACH (rule, text->rules)
		add_literals(rule, prefilter, (size_t)(rule - text->rules->items));
}

static struct fact captured(const struct pattern *pattern, const char *name)
{
	char digits[24];

	return pattern_group(pattern, name, digits, sizeof(digits)) ? line_count(digits)
								    : fact_absent();
}

/* NULL if there can be no such one. */
static struct sender *sender_at(struct senders *all, struct fact number)
{
	if (!fact_measured(number) || number.value >= MOST_RANKS)
		return NULL;
	while (all->count <= (size_t)number.value)
		(void)LIST_APPEND(all);
	return &all->items[number.value];
}

static void place_task(struct job_log *log, struct fact number, const char *host)
{
	struct sender *task = host[0] ? sender_at(&log->tasks, number) : NULL;

	if (task)
		TEXT_COPY(task->host, host);
}

static void place_rank(struct job_log *log, const struct sender *sender)
{
	struct sender *rank = sender_at(&log->ranks, sender->rank);

	if (!rank)
		return;
	rank->rank = sender->rank;
	rank->task = fact_or(sender->task, rank->task);
	rank->device = fact_or(sender->device, rank->device);
	if (sender->pci.known)
		rank->pci = sender->pci;
	if (sender->host[0])
		TEXT_COPY(rank->host, sender->host);
}

static struct sender read_sender(const struct bare_line *line)
{
	static struct pattern of_nccl = { NCCL_SENDER };
	struct sender sender = { .rank = line->rank,
				 .task = line->task,
				 .device = line->local_rank };

	TEXT_COPY(sender.host, line->host ? line->host : "");
	if (strstr(line->text, " NCCL ") &&
	    pattern_find(&of_nccl, line->text, strnlen(line->text, LONGEST_LEAD), 0)) {
		if (!sender.host[0])
			pattern_group(&of_nccl, "host", sender.host, sizeof(sender.host));
		sender.device = captured(&of_nccl, "device");
	}
	return sender;
}

/* Only the largest communicator numbers its ranks as the job does. */
static void read_communicator(struct job_log *log, struct sender *sender,
			      const struct pattern *match)
{
	const int64_t size = captured(match, "size").value;
	const unsigned long long bus = strtoull(pattern_capture(match, "bus").text, NULL, 16);

	log->recognised = true;
	place_task(log, sender->task, sender->host);
	if (size < log->size || size > MOST_RANKS)
		return;
	if (size > log->size && log->size)
		log->ranks.count = 0;
	log->size = size;
	sender->rank = fact_or(sender->rank, captured(match, "rank"));
	sender->pci = (struct pci_address){ (uint32_t)(bus >> 20), (uint8_t)(bus >> 12),
					    (uint8_t)(bus >> 4), bus & 0xf, true };
	place_rank(log, sender);
}

/* "tasks 0-3,7" of one host. */
static void read_ended_tasks(struct job_log *log, const struct pattern *match)
{
	const struct capture host = pattern_capture(match, "host");
	struct capture list = pattern_capture(match, "tasks");

	if (!sender_is_known(&log->first_ended)) {
		TEXT_COPY(log->first_ended.host, host.text);
		log->first_ended.task =
			strpbrk(list.text, ",-") ? fact_absent() : line_count(list.text);
	}
	for (char *rest = list.text, *range; (range = strsep(&rest, ","));) {
		const struct fact first = line_count(range);
		const struct fact last =
			strchr(range, '-') ? line_count(strchr(range, '-') + 1) : first;

		for (int64_t i = 0; fact_measured(first) && first.value < MOST_RANKS &&
				    i < MOST_TASKS_OF_HOST && first.value + i <= last.value;
		     i++)
			place_task(log, fact_of(first.value + i), host.text);
	}
}

static bool read_places(struct job_text *text, const struct bare_line *line)
{
	static struct pattern communicator = {
		" rank (?<rank>\\d+) nranks (?<size>\\d+) cudaDev \\d+ "
		"(?:nvmlDev \\d+ )?busId (?<bus>[[:xdigit:]]+)"
	};
	static struct pattern ended = {
		"srun: error: (?<host>[\\w.-]+): tasks? (?<tasks>[\\d,-]+): "
	};
	static struct pattern summary = {
		"\\s*(?:host +: (?<host>[\\w.-]+)|rank +: (?<rank>\\d+) "
		"\\(local_rank: (?<device>\\d+)\\)|(?<root>Root Cause \\(first.*))",
		PATTERN_WHOLE
	};
	struct job_log *log = text->log;
	struct sender sender = read_sender(line);

	log->has_torchrun |= strstr(line->text, "distributed.elastic") ||
			     strstr(line->text, "distributed/elastic");
	if (pattern_matches(&communicator, line->text)) {
		read_communicator(log, &sender, &communicator);
	} else if (pattern_matches(&ended, line->text)) {
		read_ended_tasks(log, &ended);
	} else if (!pattern_matches(&summary, line->text)) {
		return false;
	} else if (pattern_capture(&summary, "root").text[0]) {
		text->in_root_cause = true;
	} else if (!fact_measured(captured(&summary, "rank"))) {
		text->summary = sender;
		TEXT_COPY(text->summary.host, pattern_capture(&summary, "host").text);
		place_task(log, sender.task, text->summary.host);
	} else {
		/* The summaries of several hosts may be mixed. */
		if (!sender_is_known(&sender))
			sender = text->summary;
		sender.rank = captured(&summary, "rank");
		sender.device = captured(&summary, "device");
		place_rank(log, &sender);
		if (text->in_root_cause && !fact_measured(log->first_ended.rank))
			log->first_ended = sender;
		text->in_root_cause = false;
		log->has_torchrun = true;
	}
	return true;
}

/* PyTorch's "[E304 09:12:01.100" or "E0304 09:12:01.100", or an ISO date. */
static struct fact read_time(const char *line)
{
	static struct pattern stamp = {
		"(?|\\b[EWFI](?<month>\\d?\\d)(?<day>\\d\\d) "
		"|\\d{4}-(?<month>\\d\\d)-(?<day>\\d\\d)[ T_])"
		"(?<hour>\\d\\d):(?<minute>\\d\\d):(?<second>\\d\\d)(?:[.,](?<ms>\\d{3}))?"
	};
	static const struct {
		const char *name;
		int64_t base;
	} units[] = { { "month", 1 },   { "day", 31 },    { "hour", 24 },
		      { "minute", 60 }, { "second", 60 }, { "ms", 1000 } };
	int64_t time = 0;

	if (!pattern_find(&stamp, line, strnlen(line, LONGEST_LEAD), 0))
		return fact_absent();
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		time = time * units[i].base + captured(&stamp, units[i].name).value;
	return fact_of(time);
}

static bool is_new(struct job_text *text, const struct sender *sender, const struct job_rule *rule)
{
	const struct fact numbers[] = { sender->rank, sender->task, sender->device };
	char key[HOST_NAME_SIZE * 2];

	TEXT_FORMAT(key, "%td %s", rule - text->rules->items, sender->host);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		TEXT_APPEND(key, " %lld",
			    fact_measured(numbers[i]) ? (long long)numbers[i].value : -1);
	if (!text->seen)
		text->seen = must_allocate(json_object());
	return !json_object_get(text->seen, key) &&
	       json_object_set_new(text->seen, key, json_true()) == 0;
}

/* The end of a long line's lead, and what the rule found. */
static const char *quote_start(const struct job_rule *rule, const char *line)
{
	for (size_t i = 0; i < json_array_size(rule->has); i++) {
		const char *found = strstr(line, json_string_value(json_array_get(rule->has, i)));
		const char *word =
			found && found - line > QUOTE_SIZE / 2 ? found - QUOTE_SIZE / 4 : NULL;

		if (word)
			return word + strcspn(word, " ") < found ? word + strcspn(word, " ") + 1
								 : word;
	}
	return line + strspn(line, " \t");
}

static void add_error(struct job_text *text, const struct bare_line *line,
		      const struct job_rule *rule, const struct position *position)
{
	/* In any group but the first, PyTorch gives the rank within that group. */
	static struct pattern of_torch = { "\\[(?:PG (?:ID )?0\\b[^]]*)?Rank (?<rank>\\d+)\\]" };
	struct sender sender = read_sender(line);
	const size_t most = rule->meaning.role == ROLE_OWN ? 2 * MOST_ERRORS : MOST_ERRORS;

	/* A rule may find the sender in the message. */
	if (rule->match.source) {
		sender.rank = fact_or(captured(&rule->match, "rank"), sender.rank);
		sender.task = fact_or(captured(&rule->match, "task"), sender.task);
		sender.device = fact_or(captured(&rule->match, "device"), sender.device);
		if (pattern_capture(&rule->match, "host").text[0])
			TEXT_COPY(sender.host, pattern_capture(&rule->match, "host").text);
	}
	if (!fact_measured(sender.rank) && pattern_matches(&of_torch, line->text))
		sender.rank = captured(&of_torch, "rank");
	if (text->log->errors.count >=
		    most + (rule->meaning.cause == CAUSE_HARDWARE ? MOST_ERRORS : 0) ||
	    !is_new(text, &sender, rule))
		return;

	struct job_error *error = LIST_APPEND(&text->log->errors);

	*error = (struct job_error){ &rule->meaning, sender, *position, read_time(line->text) };
	TEXT_QUOTE(error->quote, quote_start(rule, line->text));
	place_task(text->log, sender.task, sender.host);
}

bool job_text_line(struct job_text *text, const struct bare_line *line, uint64_t tags,
		   const struct position *position)
{
	const bool placed = tags & JOB_LOG_PLACES && read_places(text, line);

	for (uint64_t left = tags & (JOB_LOG_PLACES - 1); left; left &= left - 1) {
		struct job_rule *rule = &text->rules->items[__builtin_ctzll(left)];

		if (rule->match.source && !pattern_matches(&rule->match, line->text))
			continue;
		if (!rule->ignored)
			add_error(text, line, rule, position);
		return true;
	}
	return placed;
}

void job_text_free(struct job_text *text)
{
	json_decref(text->seen);
	text->seen = NULL;
}
