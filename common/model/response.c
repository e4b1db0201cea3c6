#include "model/response.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

const char *const response_names[] = { "tell", "requeue", "cancel", "signal", NULL };

bool response_parse(const char *text, struct response *response)
{
	const char *signal = text_after(text, "signal:");
	const int kind = signal ? RESPONSE_SIGNAL : text_index(response_names, text);
	struct response parsed = { .kind = (enum response_kind)kind };

	if (signal) {
		TEXT_COPY(parsed.signal, strncasecmp(signal, "SIG", 3) == 0 ? signal + 3 : signal);
		for (char *at = parsed.signal; *at; at++)
			*at = (char)toupper((unsigned char)*at);
	}
	if (kind < 0 ||
	    (kind == RESPONSE_SIGNAL &&
	     (!parsed.signal[0] || !text_has_word(RESPONSE_SIGNALS, " ", parsed.signal))))
		return false;
	*response = parsed;
	return true;
}

struct response_text response_format(const struct response *response)
{
	struct response_text out;

	TEXT_FORMAT(out.text, "%s%s%s", response_names[response->kind],
		    response->signal[0] ? ":" : "", response->signal);
	return out;
}
