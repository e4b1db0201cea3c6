/* The stand-in driver's answers. Each is a file under nvml/, beside the library: a number, or
 *   error N     return NVML error N
 *   once TEXT   answer TEXT once, and then as the file's second line says, if it has one
 *   sleep MS    answer after so long
 *   hang        never return
 *   stuck       never return, and survive SIGKILL for as long as the file exists
 *   crash       die of SIGSEGV
 *   exit        call exit(0) */
#pragma once

#include <stddef.h>

#define MOST_GPUS 16

struct gpu_name {
	char address[16];
};

/* The GPUs that have a folder of knobs, in PCI order. Returns their number. */
unsigned int knobs_list_gpus(struct gpu_name gpus[MOST_GPUS]);

/* The folder nvml/. */
const char *knobs_folder(void);

/* Leaves `text` or `value` alone if there is no such knob. Returns the NVML result. */
unsigned int knob_text(const char *gpu, const char *name, char *text, size_t size);
unsigned int knob_number(const char *gpu, const char *name, long long *value);

/* Append a line to a file of nvml/, or to nvml/calls, for tests of what was touched. */
void knobs_append(const char *name, const char *line);
void knobs_record(const char *what);
