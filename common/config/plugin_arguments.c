#include "config/plugin_arguments.h"

#include "base/text.h"
#include "install_paths.h"

#define LONGEST_TIMEOUT_S 3600

int plugin_arguments_read(struct plugin_arguments *arguments, int count, char *const *words,
			  struct error *err)
{
	*arguments = (struct plugin_arguments){ .worker = LIBEXEC_DIR "/" WORKER_FILE,
						.timeout_s = PLUGIN_TIMEOUT_S };
	for (int i = 0; i < count; i++) {
		const char *config = text_after(words[i], "config=");
		const char *worker = text_after(words[i], "worker=");
		const char *timeout = text_after(words[i], "timeout=");

		if (config && config[0] == '/')
			arguments->config = config;
		else if (worker && worker[0] == '/')
			arguments->worker = worker;
		else if (!timeout || !text_to_integer(timeout, &arguments->timeout_s) ||
			 arguments->timeout_s < 1 || arguments->timeout_s > LONGEST_TIMEOUT_S)
			return error_set(err,
					 "bad argument '%s' in plugstack.conf; expected "
					 "config=/PATH, worker=/PATH or timeout=SECONDS",
					 words[i]);
	}
	return 0;
}
