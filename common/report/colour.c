#include "report/colour.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"

static bool takes_colour(FILE *out)
{
	const char *refusal = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return !(refusal && refusal[0]) && terminal && strcmp(terminal, "dumb") != 0 &&
	       isatty(fileno(out));
}

struct status_word colour_status(enum status status, int width, FILE *out)
{
	static const char *const codes[] = { [STATUS_OK] = "32",
					     [STATUS_WARN] = "33",
					     [STATUS_UNKNOWN] = "35",
					     [STATUS_FAIL] = "1;31" };
	struct status_word word;

	if (takes_colour(out))
		TEXT_FORMAT(word.text, "\033[%sm%-*s\033[0m", codes[status], width,
			    status_names[status]);
	else
		TEXT_FORMAT(word.text, "%-*s", width, status_names[status]);
	return word;
}
