/* The node's last good config: last-good/ in the state directory, for root alone. It has the
 * settings that applied to the node, and a copy of each table that they name. */
#pragma once

#include "config/config.h"

/* Writes only what has changed. */
int last_good_keep(const struct config *config, struct error *err);

/* Like config_load, from the copy that was kept of the config which `overrides` name. */
int last_good_load(struct config *config, const struct config_overrides *overrides,
		   struct error *err);

/* Fails if a file of the config is blank that was not when the copy was made. A full disk or a slip
 * of the shell leaves it so. */
int last_good_refuse_emptied(const struct config *config, const struct config_overrides *overrides,
			     struct error *err);

/* The main file of the config that the node's own runs last went by, if that is known. It may be
 * another than `overrides` name. */
bool last_good_name_origin(const struct config_overrides *overrides, char path[PATH_MAX]);
