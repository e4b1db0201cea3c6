/* The plugin's arguments in plugstack.conf. The plugin links this, so it needs only libc. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "config/program_names.h"

#define PLUGIN_TIMEOUT_S 60

/* The strings point into the arguments. */
struct plugin_arguments {
	const char *config; /* NULL for the default */
	const char *worker;
	int64_t timeout_s;
};

/* What the words leave unsaid gets its default. */
int plugin_arguments_read(struct plugin_arguments *arguments, int count, char *const *words,
			  struct error *err);
