/* Which node a command is about. */
#pragma once

#include "config/config.h"

/* Under the timer or in a shell, nothing gives the NodeName, which need not be the host's name.
 * Unless it is `needed`, it is looked up only for a config that varies by node. An error in the
 * config is left for the setup to report. */
bool node_name_look_up(const struct config_overrides *overrides, bool needed,
		       char name[HOST_NAME_MAX + 1]);

/* For a command that acts on the state directory alone: refuse a --node whose state is elsewhere.
 * `name` gets the node's name as Slurm has it, which may be longer than the one given. */
int node_name_require_local(const struct config_overrides *overrides, char name[HOST_NAME_MAX + 1],
			    struct error *err);
