#include "enforce/journal.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "catalog/command.h"
#include "read/readers.h"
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

static int notify(const struct catalog *catalog, const struct report *report, struct error *err)
{
	struct arguments arguments;
	struct note last = { "" };

	if (catalog_usual_arguments(catalog_find(catalog, NOTIFY_KEY), "", &arguments, err) < 0)
		return -1;

	json_t *document = report_to_json(report);
	struct command command = { .entry = NOTIFY_KEY,
				   .argv = arguments.argv,
				   .on_line = keep_last_line,
				   .context = &last,
				   .input_fd = open_as_input(document, err) };

	json_decref(document);
	if (command.input_fd < 0)
		return -1;

	const int status = command_run(&command, catalog, deadline_in(NOTIFY_MS), err);

	close(command.input_fd);
	return status > 0 ? error_set(err, "it exited with %d: %s", status, last.text) : status;
}

void journal_publish(const struct setup *setup, const struct job *job, struct outcome *outcome)
{
	const struct config *config = &setup->config;
	struct report report = outcome_report(outcome, config);
	struct error err;

	if (!outcome->events.count)
		return;
	report.job = job ? fact_of(job->id) : fact_absent();
	LIST_EACH (event, &outcome->events) {
		if (text_has_word("drain reword hold would_drain limit", " ", event->kind)) {
			save_evidence(setup, &report, event);
			break;
		}
	}
	if (history_append(config->state_dir, &outcome->events, &err) < 0)
		log_error("cannot keep the history: %s", err.text);
	if (outcome->events.count && config->notify_command[0] &&
	    notify(&setup->catalog, &report, &err) < 0)
		log_error("%s failed: %s", NOTIFY_KEY, err.text);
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
