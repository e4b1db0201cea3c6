/* What /proc tells of a process without waiting for it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

enum stat_field { STAT_FLAGS = 9, STAT_START_TIME = 22 };

/* `fields` starts at the space before the state, which is the third. 0 if there is no such field.
 */
int64_t process_stat_field(const char *fields, enum stat_field number);

/* When the live process `pid` started, in clock ticks since boot; -1 if it has ended.
 * Unlike the pid alone, the pair never names a later process. */
int64_t process_start_time(pid_t pid);

/* How many files it has open; 0 if that cannot be seen. */
int64_t process_open_files(pid_t pid);
