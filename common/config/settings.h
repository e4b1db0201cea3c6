/* The table of config keys, their defaults and the syntax of their values. */
#pragma once

#include "config/config.h"

void settings_set_defaults(struct config *config);

/* Set one key, in lower case, from its text. config->node must be set, for "%n". */
int settings_set(struct config *config, const char *key, const char *value, struct error *err);

/* The key at `index` in the table, or NULL past its end. */
const char *settings_key(size_t index);
