#include "config/plugin_arguments.h"

#include <string.h>

#include "base/text.h"
#include "install_paths.h"

#define LONGEST_TIMEOUT_S 3600

/* The kinds that `list` leaves out. A job can always be told. */
static bool read_allowed(const char *list, unsigned int *forbidden)
{
	unsigned int others = ~(1U << RESPONSE_TELL);
	char copy[64];

	if (!TEXT_FORMAT(copy, "%s", list))
		return false;
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		const int kind = text_index(response_names, name);

		if (kind < 0)
			return false;
		others &= ~(1U << kind);
	}
	*forbidden = others;
	return true;
}

static bool read_word(struct plugin_arguments *arguments, const char *word)
{
	const char *config = text_after(word, "config=");
	const char *worker = text_after(word, "worker=");
	const char *timeout = text_after(word, "timeout=");
	const char *level = text_after(word, "default=");
	const char *allow_off = text_after(word, "allow_off=");
	const char *response = text_after(word, "default_fault=");
	const char *allowed = text_after(word, "allow_fault=");
	int64_t seconds = 0;

	if (response)
		return response_parse(response, &arguments->response);
	if (allowed)
		return read_allowed(allowed, &arguments->forbidden_responses);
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
			       "worker=/PATH, timeout=SECONDS, default=basic|deep|off, "
			       "allow_off=yes|no, default_fault=tell|requeue|cancel|signal:NAME or "
			       "allow_fault=requeue,cancel,signal",
			       words[i]);
	}
	arguments->config_in_doubt &= !arguments->config;
	arguments->allow_off |= arguments->level == LEVEL_OFF;
	arguments->forbidden_responses &= ~(1U << arguments->response.kind);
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

int plugin_arguments_allow_response(const struct plugin_arguments *arguments, const char *value,
				    struct response *response, struct error *err)
{
	struct response asked;
	const bool known = response_parse(value, &asked);
	char printable[40];

	if (known && !(arguments->forbidden_responses & 1U << asked.kind)) {
		*response = asked;
		return 0;
	}
	TEXT_COPY(printable, value);
	error_set(err, "--gpu-fault=%s is not %s; the allowed values are tell", printable,
		  known ? "allowed at this site" : "known");
	for (unsigned int kind = RESPONSE_REQUEUE; response_names[kind]; kind++)
		if (!(arguments->forbidden_responses & 1U << kind))
			TEXT_APPEND(err->text, ", %s%s", response_names[kind],
				    kind == RESPONSE_SIGNAL ? ":NAME (" RESPONSE_SIGNALS ")" : "");
	return -1;
}
