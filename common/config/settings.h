/* The table of config keys, their defaults and the syntax of their values. */
#pragma once

#include "config/config.h"

void settings_set_defaults(struct config *config);
void settings_free(struct config *config);

/* Set one key, in lower case, from its text. config->node must be set, for "%n". */
int settings_set(struct config *config, const char *key, const char *value, struct error *err);

/* The key at `index` in the tables, or NULL past their end. One that needs a name ends in a dot. */
const char *settings_key(size_t index);
