/* One line on the terminal that says what is running, and for how long it has. Where standard error
 * is no terminal, nothing is printed. */
#pragma once

#include "base/macros.h"

/* From now until progress_end, children are also ended when the work is told to stop. */
void progress_say(const char *format, ...) PRINTF_LIKE(1);
void progress_end(void);
