/* An admin's change to the node's state, which syslog and the history are told of. */
#include <stdio.h>

#include "base/log.h"
#include "command.h"
#include "state/store.h"

int amend_state(const struct config *config, void (*change)(struct state *state, void *amendment),
		struct amendment *amendment, const char *if_nothing)
{
	struct events *events = &amendment->events;
	struct state state = { 0 };
	struct error err;
	int status = EXIT_USAGE;

	if (config_require_state_dir(config, &err) < 0 ||
	    store_update(config->state_dir, &state, change, amendment, &err) < 0) {
		log_error("%s", err.text);
	} else if (amendment->refusal.text[0]) {
		log_error("%s", amendment->refusal.text);
	} else {
		status = EXIT_HEALTHY;
		LIST_EACH (event, events)
			log_notice("%s", event->text);
		if (!events->count)
			puts(if_nothing);
		else if (history_append(config->state_dir, events, &err) < 0)
			log_error("cannot write the history: %s", err.text);
	}
	LIST_FREE(&amendment->events);
	state_free(&state);
	return status;
}
