/* The arguments of NHC's checks: options, sizes and counts. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "translate.h"

#define KIB_IN_MIB 1024
#define KIB_IN_GIB ((int64_t)1024 * 1024)
#define MOST_AMOUNT ((int64_t)1 << 50)

const char *call_argument(const struct nhc_call *call, size_t index)
{
	return index < call->words->count ? call->words->items[index] : "";
}

bool call_read_options(const struct nhc_call *call, const char *letters,
		       struct call_options *options)
{
	char in_order[64];

	*options = (struct call_options){ 0 };
	TEXT_FORMAT(in_order, "+:%s", letters);
	optind = 0;
	for (int letter;
	     (letter = getopt((int)call->words->count, call->words->items, in_order)) != -1;) {
		if (letter == '?' || letter == ':') {
			line_refuse(call->line, "Its option -%c %s.", optopt,
				    letter == '?' ? "is not known" : "has no value");
			LIST_FREE(options);
			return false;
		}
		*LIST_APPEND(options) = (struct call_option){ (char)letter, optarg ? optarg : "" };
	}
	options->first_operand = (size_t)optind;
	return true;
}

const char *options_find(const struct call_options *options, const char *letters)
{
	const char *value = NULL;

	LIST_EACH (option, options)
		if (strchr(letters, option->letter))
			value = option->value;
	return value;
}

/* Returns what follows the digits, or NULL. The shell would take a leading zero for octal. */
static const char *read_digits(const char *text, int64_t *value)
{
	const size_t digits = strspn(text, "0123456789");

	if (!digits || digits > 15 || (digits > 1 && text[0] == '0'))
		return NULL;
	*value = strtoll(text, NULL, 10);
	return text + digits;
}

/* The first unit is `step` to the power of `first_power`. Returns what follows it, or NULL. */
static const char *read_amount(const char *text, int64_t step, int first_power, int64_t *value)
{
	static const char units[] = "kmgtp";
	const char *rest = read_digits(text, value);
	const char *unit = rest && *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;

	if (!unit)
		return rest;
	for (ptrdiff_t power = unit - units + first_power; power > 0; power--)
		if ((*value *= step) > MOST_AMOUNT)
			return NULL;
	return rest + 1;
}

bool nhc_read_size(const char *text, int64_t *kib)
{
	const char *rest = read_amount(text, 1024, 0, kib);

	return rest && !rest[tolower((unsigned char)*rest) == 'b'];
}

bool nhc_read_count(const char *text, int64_t *count)
{
	const char *rest = read_amount(text, 1000, 1, count);

	return rest && !*rest;
}

bool nhc_read_percent(const char *text, int64_t *percent)
{
	const char *rest = read_digits(text, percent);

	return rest && strcmp(rest, "%") == 0 && *percent <= 100;
}

struct config_size config_size_of(int64_t kib, bool round_up)
{
	const bool in_gib = kib >= KIB_IN_GIB;
	const int64_t unit = in_gib ? KIB_IN_GIB : KIB_IN_MIB;
	const int64_t hundredths = (kib * 100 + (round_up ? unit - 1 : 0)) / unit;
	struct config_size size;

	TEXT_FORMAT(size.text, "%.15g%c", (double)hundredths / 100, in_gib ? 'G' : 'M');
	return size;
}
