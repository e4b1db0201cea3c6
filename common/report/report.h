/* What a run has to show. */
#pragma once

#include "model/facts.h"
#include "state/history.h"

struct report {
	const char *node; /* NULL for pasted text, which names none */
	const struct facts *facts;
	const struct findings *findings;
	const char *const *checks; /* every check's name, NULL-terminated */
	bool with_settings;        /* the JSON gets what `baseline` would print */
	bool brief; /* the text leaves out the GPUs, the versions and the checks' names */

	/* Of `enforce` only. */
	const char *mode;
	const char *action;
	const char *reason;
	const char *detail;
	const struct events *events;
	const char *state_dir;
	struct fact job; /* of a hook */
};

/* The worst status that a check gave; -1 if it had nothing to judge. */
int report_check_status(const struct report *report, const char *check);

/* The worst status of the findings on this GPU or on what it depends on; "skipped" for none. */
const char *report_gpu_status(const struct report *report, const struct gpu *gpu);

json_t *report_to_json(const struct report *report);

/* The keys of a finding in it, but for `severity`. */
extern const struct field public_finding_fields[];

/* Two of its parts, for `status`. */
json_t *report_finding_to_json(const struct finding *finding);
json_t *report_event_to_json(const struct event *event, const char *state_dir);

/* Read back what report_finding_to_json has given. It may be anyone's text. */
int report_finding_from_json(const json_t *object, struct finding *finding, struct error *err);

enum exit_status { EXIT_HEALTHY, EXIT_FAULT, EXIT_USAGE, EXIT_UNKNOWN };

int report_exit_status(enum status status);
