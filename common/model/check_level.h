/* How much a job's hooks do: --gpu-check. The plugin links this, so it needs only libc. */
#pragma once

enum check_level { LEVEL_BASIC, LEVEL_DEEP, LEVEL_OFF };

extern const char *const check_level_names[];
