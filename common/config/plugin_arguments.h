/* The plugin's arguments in plugstack.conf. The plugin links this, so it needs only libc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "config/program_names.h"
#include "model/check_level.h"
#include "model/response.h"

#define PLUGIN_TIMEOUT_S 60

/* The strings point into the arguments. */
struct plugin_arguments {
	const char *config; /* NULL for the default */
	const char *worker;
	int64_t timeout_s;
	enum check_level level; /* of a job that asks for none */
	bool allow_off;
	struct response response;         /* likewise */
	unsigned int forbidden_responses; /* a bit for each kind */
	bool config_in_doubt;             /* a bad word may have been meant to name it */
};

/* What the words leave unsaid gets its default. A bad word fails, but the others are still read. */
int plugin_arguments_read(struct plugin_arguments *arguments, int count, char *const *words,
			  struct error *err);

/* Set `level` to a user's value of --gpu-check, if the site allows it. */
int plugin_arguments_allow(const struct plugin_arguments *arguments, const char *value,
			   enum check_level *level, struct error *err);

/* Likewise for --gpu-fault. */
int plugin_arguments_allow_response(const struct plugin_arguments *arguments, const char *value,
				    struct response *response, struct error *err);
