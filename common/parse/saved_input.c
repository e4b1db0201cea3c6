#include "parse/saved_input.h"

#include <string.h>

#include "base/text.h"
#include "parse/job_log.h"
#include "parse/kernel_user_text.h"

#define MOST_SOURCES 8192

#define WAKES (MOST_JOB_RULES + 1)
#define ALARM (MOST_JOB_RULES + 2)
#define TAG_WAKES PREFILTER_BIT(WAKES)
#define TAG_ALARM PREFILTER_BIT(ALARM)

/* Most of a job's log is the program's own chatter, and offering a line to every parser takes
 * twenty times as long as reading it. So once no tool's output has been seen for IDLE_LINES, a line
 * is passed over if it holds no literal of any rule, and if REPEATS that start like it have all
 * come to nothing.
 */
#define IDLE_LINES 200
#define REPEATS 32
#define START_BITS 10

struct line_start {
	uint64_t hash;
	size_t repeats;
	enum line_use use;
};

struct source {
	struct saved_node *node;
	struct saved_text text;
	bool open;
};

struct saved_input {
	struct explanation *into;
	struct parse_context context;
	struct wrappers wrappers;
	struct job_text job;
	struct prefilter literals;
	struct prefilter kernel_starts;

	/* The first is for text that names no host. */
	struct {
		LIST_OF(struct source *);
	} sources;
	json_t *numbers; /* of the sources, by name */
	struct source *last;

	struct position position;
	size_t errors_before;
	size_t idle_lines;
	size_t headings; /* in a row, which the next line may show to have been read */
	struct position first_heading;
	struct line_start starts[1 << START_BITS];
};

static struct source *add_source(struct saved_input *input)
{
	struct source *source = must_allocate(calloc(1, sizeof(*source)));

	source->node = must_allocate(calloc(1, sizeof(*source->node)));
	source->node->only_logs = true;
	*LIST_APPEND(&input->into->nodes) = source->node;
	return *LIST_APPEND(&input->sources) = source;
}

static struct saved_text *text_of(struct saved_input *input, struct source *source)
{
	if (!source->open) {
		input->context.facts = &source->node->facts;
		saved_text_init(&source->text, &input->context, &input->kernel_starts);
		source->open = true;
	}
	return &source->text;
}

static struct source *find_source(struct saved_input *input, const struct bare_line *line)
{
	struct source *unnamed = input->sources.items[0];
	const char *name = line->host;
	char task[32];

	/* The later lines of a kernel's message may have no frame, and `systemctl status` quotes a
	 * log. */
	const bool has_label = line->has_label || fact_measured(line->task);

	if (!has_label && (!name || input->last == unnamed) && input->last->open &&
	    input->last->text.log.unfinished)
		return input->last;
	if (!has_label && !name)
		return unnamed;
	if (line->in_system_log && !has_label && unnamed->open &&
	    fact_measured(unnamed->text.manager.active) && !strstr(line->text, " kernel: "))
		return unnamed;
	if (!name) {
		TEXT_FORMAT(task, "task %lld", (long long)line->task.value);
		name = task;
	}
	if (input->last->node->name && strcmp(input->last->node->name, name) == 0)
		return input->last;

	const json_t *number = json_object_get(input->numbers, name);

	if (number)
		return input->sources.items[json_integer_value(number)];
	if (input->sources.count > MOST_SOURCES) {
		facts_note(&unnamed->node->facts,
			   "only %d hosts are checked separately, and the rest together",
			   MOST_SOURCES);
		return unnamed;
	}
	json_object_set_new(input->numbers, name, json_integer((json_int_t)input->sources.count));

	struct source *source = add_source(input);

	source->node->name = must_allocate(strdup(name));
	source->node->task = line->host ? fact_absent() : line->task;
	source->node->from_label = line->has_label;
	return source;
}

/* Letters count, but of digits and punctuation only the upper half of the byte, in which all digits
 * are alike. */
static struct line_start *find_start(struct saved_input *input, const struct bare_line *line)
{
	const uint64_t ones = 0x0101010101010101U;
	const size_t indent = line->text[0] == ' ' ? strspn(line->text, " ") : 0;
	uint64_t words[2] = { 0 };
	uint64_t hash = 0;

	if (line->length - indent >= sizeof(words))
		memcpy(words, line->text + indent, sizeof(words));
	else
		memcpy(words, line->text + indent, line->length - indent);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash + (words[i] & (ones * 0xf0 | (words[i] >> 6 & ones) * 0x0f))) *
		       0x9e3779b97f4a7c15U;

	struct line_start *start = &input->starts[hash >> (64 - START_BITS)];

	if (start->hash != hash)
		*start = (struct line_start){ .hash = hash };
	return start;
}

/* A rule, a table's border, a label alone, or the command above its output. */
static bool is_decoration(const char *text)
{
	static struct pattern prompt = { "\\s*(?:(?:\\[?[\\w.-]+@[^$#]{1,80})?[$#] \\w|[\\w.-]+:$)",
					 PATTERN_AT_START };

	return !text[strspn(text, " \t-=_+|*#~^:.")] || pattern_matches(&prompt, text);
}

static void count_unread(struct coverage *coverage, size_t lines, const struct position *first)
{
	if (!coverage->unread && lines)
		coverage->first_unread = *first;
	coverage->unread += lines;
}

static void count(struct saved_input *input, enum line_use use)
{
	struct coverage *coverage = &input->into->coverage;

	coverage->lines++;
	input->idle_lines = use == LINE_TAKEN ? 0 : input->idle_lines + 1;
	if (use == LINE_HEADING) {
		if (!input->headings++)
			input->first_heading = input->position;
		return;
	}

	/* nvidia-smi nests its headings three deep. */
	const size_t read = use != LINE_TAKEN ? 0 : input->headings < 3 ? input->headings : 3;

	count_unread(coverage, input->headings - read, &input->first_heading);
	count_unread(coverage, use == LINE_UNREAD, &input->position);
	input->headings = 0;
}

static void look_for_alarm(struct saved_input *input, const struct bare_line *line)
{
	static struct pattern alarm = {
		"(?<![\\w/.=-])(?:(?:ERROR|FATAL|ERR!)(?![\\w=]| ?: ?(?:0|N/A))|[Ff]atal error|"
		"(?:^|(?<=[]:] ))[Ee]rror: (?!0)|[Ff]ailed (?:to|with) )"
	};
	struct coverage *coverage = &input->into->coverage;

	if (!pattern_matches(&alarm, line->text) || kernel_message_is_users(line->text))
		return;
	coverage->alarm = input->position;
	TEXT_QUOTE(coverage->alarm_quote, line->text + strspn(line->text, " \t"));
}

/* One test's ranks may have many labels, and NCCL's messages name their hosts themselves. */
static struct saved_text *text_for_tests(struct saved_input *input, struct saved_text *own,
					 const struct bare_line *line)
{
	return line->host && (own->nccl.has_run || !strstr(line->text, " NCCL "))
		       ? own
		       : text_of(input, input->sources.items[0]);
}

static int offer(struct saved_input *input, struct bare_line *line, uint64_t tags,
		 enum line_use *use, struct error *err)
{
	struct saved_text *text = text_of(input, input->last = find_source(input, line));
	char *copy = must_allocate(strdup(line->text));
	const int rc =
		saved_text_line(text, text_for_tests(input, text, line), copy, line->length, err);

	free(copy);
	*use = text->use;
	if (text->log.unfinished)
		input->idle_lines = 0;
	if (!text->is_no_jobs && tags & JOB_LOG_TAGS &&
	    job_text_line(&input->job, line, tags, &input->position) && *use < LINE_LOGGED)
		*use = LINE_LOGGED;
	if (line->in_system_log && *use < LINE_LOGGED)
		*use = LINE_LOGGED;
	if (tags & TAG_ALARM && *use < LINE_LOGGED && !input->into->coverage.alarm.line)
		look_for_alarm(input, line);
	return rc;
}

/* With seconds or a date, as dmesg does it. Loggers begin with a bracket too. */
static bool may_be_stamped(const struct bare_line *line)
{
	const char *at = line->text + 1;

	if (line->text[0] != '[' || line->length < strlen("[1.000000] "))
		return false;
	while (*at == ' ' || (*at >= '0' && *at <= '9'))
		at++;
	return *at == '.' || (line->text[4] == ' ' && line->text[8] == ' ');
}

/* A program may stamp its lines as dmesg does. The kernel's own quote the names of users' files. */
static void offer_stamped_to_job(struct saved_input *input, struct bare_line line)
{
	const char *message = line.text + strcspn(line.text, "]");
	char masked[KERNEL_MESSAGE_SIZE];

	message += strspn(message, "] ");
	if (kernel_message_is_users(message) && !strstr(message, " NCCL "))
		return;
	kernel_mask_user_text(message, masked);
	line.text = masked;
	line.length = strlen(masked);
	job_text_line(&input->job, &line, prefilter_search(&input->literals, masked, line.length),
		      &input->position);
}

static bool take_framed(struct saved_input *input, const struct bare_line *line)
{
	if (!line->in_system_log && !may_be_stamped(line))
		return false;

	struct saved_text *text = text_of(input, input->last = find_source(input, line));
	const enum kernel_frame frame = saved_text_take_framed(text, line->text, line->length);

	if (frame == FRAME_SPARE && !line->in_system_log)
		offer_stamped_to_job(input, *line);
	input->into->coverage.lines += frame != FRAME_NONE;
	return frame != FRAME_NONE;
}

static int take_line(void *context, struct bare_line *line, struct error *err)
{
	struct saved_input *input = context;
	enum line_use use = LINE_UNREAD;

	/* journalctl's own line names no host. */
	if (line->starts_boot)
		kernel_log_reboot(
			&text_of(input, line->host ? find_source(input, line) : input->last)->log);
	if (!line->length || take_framed(input, line))
		return 0;
	input->into->job.recognised |= fact_measured(line->rank);

	uint64_t tags = prefilter_search(&input->literals, line->text, line->length);
	struct line_start *start = find_start(input, line);

	if (input->into->coverage.alarm.line)
		tags &= ~TAG_ALARM;
	if (input->idle_lines >= IDLE_LINES && start->repeats >= REPEATS && !(tags & TAG_WAKES)) {
		use = tags & JOB_LOG_TAGS &&
				      job_text_line(&input->job, line, tags, &input->position)
			      ? LINE_LOGGED
			      : start->use;
		if (tags & TAG_ALARM && use < LINE_LOGGED)
			look_for_alarm(input, line);
		count(input, use);
		return 0;
	}
	if (offer(input, line, tags, &use, err) < 0)
		return -1;
	if (use < LINE_LOGGED && is_decoration(line->text))
		return 0;
	if (use == LINE_TAKEN)
		start->repeats = 0;
	else if (!(tags & TAG_WAKES))
		start->repeats++;
	if (!(tags & TAG_WAKES) && (!tags || start->repeats == 1))
		start->use = use;
	count(input, use);
	return 0;
}

static void add_literals(struct saved_input *input)
{
	static const char *const alarms[] = { "ERROR",  "FATAL",     "ERR! ",      "atal error",
					      "rror: ", "ailed to ", "ailed with " };

	job_text_fill_prefilter(&input->job, &input->literals);
	kernel_log_fill_prefilter(&input->kernel_starts, input->context.kernel_rules);
	job_text_add_errors(&input->job, &input->kernel_starts, KERNEL_PREFILTER_SPARE);
	saved_text_fill_prefilter(input->context.kernel_rules, &input->literals, WAKES);
	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++)
		prefilter_add(&input->literals, alarms[i], ALARM);
}

struct saved_input *saved_input_create(struct explanation *into, const struct parse_context *rules)
{
	struct saved_input *input = must_allocate(calloc(1, sizeof(*input)));

	input->into = into;
	input->context = *rules;
	input->job = (struct job_text){ &into->job, job_rules_builtin() };
	input->numbers = must_allocate(json_object());
	input->last = add_source(input);
	add_literals(input);
	return input;
}

void saved_input_destroy(struct saved_input *input)
{
	LIST_EACH (source, &input->sources)
		free(*source);
	LIST_FREE(&input->sources);
	json_decref(input->numbers);
	job_text_free(&input->job);
	free(input);
}

void saved_input_begin_file(struct saved_input *input, const char *name, const char *argument)
{
	input->wrappers = (struct wrappers){ take_line, input };
	input->position = (struct position){ name, 0, input->position.order };
	input->errors_before = input->into->job.errors.count;
	input->last = input->sources.items[0];
	input->into->coverage.files++;
	TEXT_COPY(input->context.argument, argument);
}

int saved_input_line(void *context, char *line, size_t length, struct error *err)
{
	struct saved_input *input = context;

	input->position.line++;
	input->position.order++;
	return wrappers_line(&input->wrappers, line, length, err);
}

bool saved_input_end_file(struct saved_input *input, saved_text_handler *handle, void *context)
{
	bool recognised = input->into->job.errors.count > input->errors_before;

	count_unread(&input->into->coverage, input->headings, &input->first_heading);
	input->headings = 0;
	wrappers_free(&input->wrappers);
	/* A host whose kernel said nothing gets no report. */
	LIST_EACH (source, &input->sources)
		if (source != input->sources.items && (*source)->open &&
		    !(*source)->text.log.recognised)
			text_of(input, input->sources.items[0])->log.passed_over +=
				(*source)->text.log.passed_over;
	LIST_EACH (each, &input->sources) {
		struct source *source = *each;
		struct saved_text *text = &source->text;

		if (!source->open)
			continue;
		source->open = false;
		if (saved_text_finish(text)) {
			recognised = source->node->recognised = true;
			source->node->only_logs &= !text->context.recognised &&
						   !text->smi.fields.recognised &&
						   !text->topology.length;
			handle(context, text);
		}
		count_unread(&input->into->coverage, text->context.lines_given_up,
			     &input->position);
		free(text->topology.text);
	}
	return recognised;
}
