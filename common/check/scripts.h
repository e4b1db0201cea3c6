/* The rules that a site's scripts and its probes share. `command` is a line of the config. */
#pragma once

#include "check/check.h"

/* Whether its program is LBNL NHC, going by the name. */
bool script_is_nhc(const struct named_setting *command);

/* site.timeout.NAME, or its default. */
bool script_timeout_fails(const struct config *config, const struct named_setting *command);

/* The line of `commands` that has this name, or NULL. */
const struct named_setting *script_find(const struct named_settings *commands, const char *name);

/* The verdict on one run. */
enum status script_status(const struct config *config, const struct named_setting *command,
			  const struct script *script);
