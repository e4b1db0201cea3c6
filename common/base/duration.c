#include "base/duration.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/text.h"

static const char unit_letters[] = "dhms";
static const int64_t unit_seconds[] = { DAY_S, 3600, 60, 1 };

bool duration_parse(const char *text, int64_t *seconds)
{
	const char *units_left = unit_letters;

	*seconds = 0;
	do {
		const size_t digits = strspn(text, "0123456789");
		const char *unit =
			text[digits] ? strchr(units_left, tolower((unsigned char)text[digits]))
				     : NULL;
		int64_t count = 0;

		if (!unit || digits > 9 || !digits || !text_leading_integer(text, &count))
			return false;
		*seconds += count * unit_seconds[unit - unit_letters];
		units_left = unit + 1;
		text += digits + 1;
	} while (*text);
	return true;
}

struct time_text duration_format(int64_t seconds)
{
	struct time_text out;
	size_t unit = 0;

	while (unit_letters[unit + 1] && seconds < unit_seconds[unit])
		unit++;
	TEXT_FORMAT(out.text, "%lld%c", (long long)(seconds / unit_seconds[unit]),
		    unit_letters[unit]);
	seconds %= unit_seconds[unit];
	if (unit_letters[++unit] && seconds >= unit_seconds[unit])
		TEXT_APPEND(out.text, "%lld%c", (long long)(seconds / unit_seconds[unit]),
			    unit_letters[unit]);
	return out;
}

struct time_text moment_format(int64_t seconds)
{
	const time_t moment = seconds;
	struct time_text out = { "?" };
	struct tm parts;

	if (gmtime_r(&moment, &parts))
		strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return out;
}

bool moment_parse(const char *text, bool utc, int64_t *seconds)
{
	struct tm parts = { .tm_isdst = -1 };
	const char *rest = strptime(text, "%Y-%m-%d", &parts);

	if (rest && (*rest == 'T' || *rest == ' '))
		rest = strptime(rest + 1, "%H:%M", &parts);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &parts);
	if (rest && *rest) {
		rest = strptime(rest, "%z", &parts);
		utc = true;
	}
	if (!rest || *rest)
		return false;

	const int64_t offset = parts.tm_gmtoff;

	*seconds = utc ? timegm(&parts) - offset : mktime(&parts);
	return *seconds > 0;
}
