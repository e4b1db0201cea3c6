/* The stand-in driver's answers. Each is a file under nvml/, beside the library: a number, or
 *   error N     return NVML error N
 *   once TEXT   answer TEXT once, and then remove the file
 *   hang        never return
 *   stuck       never return, and survive SIGKILL for as long as the file exists
 *   crash       die of SIGSEGV
 *   exit        call exit(0) */
#pragma once

#include <stddef.h>

/* The folder nvml/. */
const char *knobs_folder(void);

/* Leaves `text` or `value` alone if there is no such knob. Returns the NVML result. */
unsigned int knob_text(const char *gpu, const char *name, char *text, size_t size);
unsigned int knob_number(const char *gpu, const char *name, long long *value);

/* Append a line to nvml/calls, for tests of what was touched. */
void knobs_record(const char *what);
