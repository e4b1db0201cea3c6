#include "base/size.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

static const char units[] = "KMG";

bool size_parse(const char *text, int64_t *bytes)
{
	const char *rest = text + strspn(text, "0123456789");
	const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
	const int shift = unit ? 10 * (int)(unit - units + 1) : 0;

	if (rest[unit != NULL] || !text_leading_integer(text, bytes) || *bytes < 1 ||
	    *bytes > (1024 * GIB) >> shift)
		return false;
	*bytes <<= shift;
	return true;
}

struct size_text size_format(int64_t bytes)
{
	struct size_text out;
	double amount = (double)bytes;
	int unit = -1;

	for (; amount >= 1023.5 && units[unit + 1]; unit++)
		amount /= 1024;
	TEXT_FORMAT(out.text, "%.*g%.*s", amount < 999.5 ? 3 : 7, amount, unit >= 0,
		    units + (unit < 0 ? 0 : unit));
	return out;
}
