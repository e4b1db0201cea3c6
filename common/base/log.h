/* Messages for the admin: one printable line each, on standard error. */
#pragma once

#include "base/macros.h"

/* Also send messages to syslog. For runs that Slurm starts, whose output nobody reads. */
void log_to_syslog(void);

/* An internal error: bad usage, a bad config, a state that cannot be saved. */
void log_error(const char *format, ...) PRINTF_LIKE(1);

/* Something that we did to a node or a job. */
void log_notice(const char *format, ...) PRINTF_LIKE(1);
