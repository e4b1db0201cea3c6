#include "config/plugin_arguments.h"

#include <string.h>

#include "base/text.h"
#include "install_paths.h"

#define LONGEST_TIMEOUT_S 3600

static bool read_word(struct plugin_arguments *arguments, const char *word)
{
	const char *config = text_after(word, "config=");
	const char *worker = text_after(word, "worker=");
	const char *timeout = text_after(word, "timeout=");
	const char *level = text_after(word, "default=");
	const char *allow_off = text_after(word, "allow_off=");
	int64_t seconds = 0;

	if (config && config[0] == '/')
		arguments->config = config;
	else if (worker && worker[0] == '/')
		arguments->worker = worker;
	else if (level && text_index(check_level_names, level) >= 0)
		arguments->level = (enum check_level)text_index(check_level_names, level);
	else if (allow_off && text_has_word("yes no", " ", allow_off))
		arguments->allow_off = strcmp(allow_off, "yes") == 0;
	else if (timeout && text_to_integer(timeout, &seconds) && seconds >= 1 &&
		 seconds <= LONGEST_TIMEOUT_S)
		arguments->timeout_s = seconds;
	else
		return false;
	return true;
}

int plugin_arguments_read(struct plugin_arguments *arguments, int count, char *const *words,
			  struct error *err)
{
	int rc = 0;

	*arguments = (struct plugin_arguments){ .worker = LIBEXEC_DIR "/" WORKER_FILE,
						.timeout_s = PLUGIN_TIMEOUT_S };
	for (int i = 0; i < count; i++) {
		if (read_word(arguments, words[i]))
			continue;
		arguments->config_in_doubt |= strchr(words[i], '/') || strstr(words[i], "conf");
		rc = error_set(err,
			       "bad argument '%s' in plugstack.conf; expected config=/PATH, "
			       "worker=/PATH, timeout=SECONDS, default=basic|deep|off or "
			       "allow_off=yes|no",
			       words[i]);
	}
	arguments->config_in_doubt &= !arguments->config;
	arguments->allow_off |= arguments->level == LEVEL_OFF;
	return rc;
}

int plugin_arguments_allow(const struct plugin_arguments *arguments, const char *value,
			   enum check_level *level, struct error *err)
{
	const int asked = text_index(check_level_names, value);
	char printable[40];

	if (asked >= 0 && (asked != LEVEL_OFF || arguments->allow_off)) {
		*level = (enum check_level)asked;
		return 0;
	}
	TEXT_COPY(printable, value);
	return error_set(err, "--gpu-check=%s is not %s; the allowed values are %s", printable,
			 asked < 0 ? "known" : "allowed at this site",
			 arguments->allow_off ? "basic, deep and off" : "basic and deep");
}
