/* A run that only looks, and changes nothing. */
#include "enforce/enforce.h"
#include "enforce/remember.h"
#include "state/state_json.h"
#include "state/store.h"

static int read_inspected_state(const struct setup *setup, struct state *state, struct error *err)
{
	const json_t *saved = recording_replayed(&setup->recording, "state");

	if (!saved || setup->config.state_dir_overridden)
		return store_read(setup->config.state_dir, state, err);
	*state = (struct state){ 0 };

	const int rc = state_from_json(state, saved, err);

	/* Those were another machine's processes. */
	state->stuck.count = 0;
	return rc;
}

void enforce_inspect(const struct setup *setup, struct survey_request request,
		     struct outcome *outcome)
{
	const json_t *asked = recording_replayed(&setup->recording, "asked");
	const char *asked_then[MOST_ASKED + 1] = { NULL };
	const struct slurm_node not_asked = { .known = false };
	struct state state;
	struct error err;

	*outcome = (struct outcome){ 0 };
	if (!request.deadline.at_ms)
		request.deadline = deadline_in(setup->config.health_deadline_s * 1000);
	for (size_t i = 0; i < json_array_size(asked) && i < MOST_ASKED; i++) {
		asked_then[i] = json_string_value(json_array_get(asked, i));
		request.asked = asked_then;
	}

	const int rc = read_inspected_state(setup, &state, &err);

	if (setup->root.mirror)
		json_object_set_new(setup->recording.document, "state", state_to_json(&state));
	survey_read(&outcome->survey, setup, &state, &request);
	if (rc < 0)
		facts_note(&outcome->survey.facts, "the node's state was skipped: %s", err.text);
	remember_survey(&state, &(struct observation){ .setup = setup,
						       .earlier = &state,
						       .node = &not_asked,
						       .outcome = outcome });
	remember_add_standing(&state, &outcome->findings);
	outcome->state = state;
}
