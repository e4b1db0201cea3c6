#include "enforce/journal.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "catalog/command.h"
#include "enforce/node_record.h"
#include "read/readers.h"
#include "state/outbox.h"
#include "state/store.h"

#define METRICS_FILE "gpu-nhc.prom"
#define NOTIFY_MS 5000

static void save_evidence(const struct setup *setup, const struct report *report,
			  struct event *event)
{
	json_t *document = report_to_json(report);
	json_t *log = must_allocate(json_array());
	struct error err;

	read_log_end(&setup->root, log);
	json_object_set_new(document, "kernel_log", log);
	if (history_save_evidence(setup->config.state_dir, document, event, &err) < 0)
		log_error("cannot save the evidence: %s", err.text);
	json_decref(document);
}

static int keep_last_line(void *last, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	if (line[0])
		TEXT_COPY(((struct note *)last)->text, line);
	return 0;
}

static int open_as_input(const json_t *document, struct error *err)
{
	char *json = must_allocate(json_dumps(document, JSON_COMPACT));
	struct text_buffer line = { 0 };
	const int fd =
		text_buffer_add_line(&line, json)
			? file_in_memory(line.text, err)
			: error_set(err, "the report is larger than %d MiB", TEXT_BUFFER_LIMIT_MIB);

	free(json);
	free(line.text);
	return fd;
}

/* All the reports of one run share the deadline. */
struct notifier {
	const struct setup *setup;
	struct deadline deadline;
};

static int notify(const struct notifier *notifier, const json_t *report, struct error *err)
{
	const struct catalog *catalog = &notifier->setup->catalog;
	struct arguments arguments;
	struct note last = { "" };

	if (catalog_usual_arguments(catalog_find(catalog, NOTIFY_KEY), "", &arguments, err) < 0)
		return -1;

	struct command command = { .entry = NOTIFY_KEY,
				   .argv = arguments.argv,
				   .on_line = keep_last_line,
				   .context = &last,
				   .input_fd = open_as_input(report, err) };

	if (command.input_fd < 0)
		return -1;

	const int status = command_run(&command, catalog, notifier->deadline, err);

	close(command.input_fd);
	return status > 0 ? error_set(err, "it exited with %d: %s", status, last.text) : status;
}

static bool send_report(void *context, const json_t *report)
{
	const struct notifier *notifier = context;
	struct error err;

	if (!deadline_left(notifier->deadline))
		return false;
	if (notify(notifier, report, &err) == 0)
		return true;
	log_error("%s failed: %s", NOTIFY_KEY, err.text);
	return false;
}

/* The older reports go first, but leave time for this one. */
static void deliver(const struct setup *setup, const struct report *report)
{
	const char *state_dir = setup->config.state_dir;
	const struct deadline deadline = deadline_in(NOTIFY_MS);
	json_t *document = report->events->count ? report_to_json(report) : NULL;
	struct error err;

	outbox_retry(state_dir, send_report,
		     &(struct notifier){ setup, deadline_share(deadline, document ? 50 : 100) });
	if (document && !send_report(&(struct notifier){ setup, deadline }, document) &&
	    outbox_add(state_dir, document, &err) < 0)
		log_error("cannot save the report for a retry: %s", err.text);
	json_decref(document);
}

/* Whatever is done about a fault quotes it. */
static void name_subject(struct event *event, const struct report *report)
{
	LIST_EACH (finding, report->findings)
		if (!event->check[0] && finding->status > STATUS_WARN &&
		    strstr(event->text, reason_describe(finding).text))
			event_name_finding(event, finding);
	if (text_has_word("requeue refuse", " ", event->kind) && !event->user[0])
		event->job = fact_or(report->job, event->job);
}

static void record(const struct setup *setup, const struct report *report, struct events *events)
{
	struct error err;

	LIST_EACH (event, events)
		name_subject(event, report);
	LIST_EACH (event, events) {
		if (text_has_word("drain reword hold would_drain limit", " ", event->kind)) {
			save_evidence(setup, report, event);
			break;
		}
	}
	if (history_append(setup->config.state_dir, events, &err) < 0)
		log_error("cannot save the history: %s", err.text);
}

void journal_publish(const struct setup *setup, const struct job *job, struct outcome *outcome)
{
	struct report report = outcome_report(outcome, &setup->config);

	report.job = job ? fact_of(job->id) : fact_absent();
	if (outcome->events.count)
		record(setup, &report, &outcome->events);
	node_record_publish(
		&(struct slurm){ &setup->catalog, &setup->config, outcome->slurm_deadline },
		outcome);
	if (setup->config.notify_command[0] && (outcome->events.count || !job))
		deliver(setup, &report);
}

void journal_write_metrics(const struct config *config, const struct outcome *outcome,
			   const struct run_figures *run)
{
	const struct report report = outcome_report(outcome, config);
	char *text = metrics_format(&report, &outcome->state, run);
	struct error err;

	if (store_write_text(config->state_dir, METRICS_FILE, text, &err) < 0)
		log_error("cannot write the metrics: %s", err.text);
	free(text);
}
