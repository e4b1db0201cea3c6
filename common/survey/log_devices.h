/* The devices that the kernel's records name. Private to survey/. */
#pragma once

#include "read/source.h"

/* Once the devices are listed: drop each record of one that the node never had or does not judge,
 * let sysfs confirm or soften the others, and note in each record of a GPU whose job was running
 * there. */
void log_devices_resolve(const struct source *source);

/* Only confirm or soften them, in a second reading of the log. */
void log_devices_weigh(const struct source *source, struct facts *log);
