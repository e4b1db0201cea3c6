/* The syntax of the values that only the probes' keys take. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/size.h"
#include "base/text.h"
#include "config/values.h"

int parse_environment(const struct assignment *a, struct error *err)
{
	char *words = a->member;
	size_t count = 0;

	words[0] = '\0';
	for (const char *at = a->text; *(at += strspn(at, " \t"));) {
		const size_t length = strcspn(at, " \t");
		size_t name = 0;

		while (isalnum((unsigned char)at[name]) || at[name] == '_')
			name++;
		if (!name || at[name] != '=' || strcspn(at, "\"'$") < length)
			return error_set(err,
					 "expected words like NAME=value, without quotes or $");
		if (text_after(at, "PATH="))
			return error_set(err, "PATH is set by probe.path and catalog.path");
		if (++count > MOST_PROBE_VARIABLES ||
		    !text_append(words, PATH_MAX, "%s%.*s", words[0] ? " " : "", (int)length, at))
			return error_set(err, "expected at most %d variables in %d bytes",
					 MOST_PROBE_VARIABLES, PATH_MAX);
		at += length;
	}
	return 0;
}

int parse_size(const struct assignment *a, struct error *err)
{
	if (!size_parse(a->text, a->member) || *(int64_t *)a->member < MIB)
		return error_set(err, "expected a size of at least 1M, like 256M or 1G");
	return 0;
}

int parse_bandwidth(const struct assignment *a, struct error *err)
{
	int64_t mb_s = 0;
	const char *rest = text_leading_thousandths(a->text, &mb_s);

	if (!rest || *rest || mb_s > 100000000)
		return error_set(err, "expected GB/s as a number, without the unit");
	*(struct fact *)a->member = fact_of(mb_s);
	return 0;
}

int parse_percentage(const struct assignment *a, struct error *err)
{
	if (!read_percent(a->text, a->member))
		return error_set(err, "expected a share from 0%% to 100%%");
	return 0;
}

int parse_interval(const struct assignment *a, struct error *err)
{
	struct assignment plain = *a;
	int64_t seconds = 0;

	plain.member = &seconds;
	if (strcasecmp(a->text, "off") != 0 && parse_duration(&plain, err) < 0)
		return -1;
	*(struct fact *)a->member = fact_of(seconds);
	return 0;
}

int parse_choice(const struct assignment *a, struct error *err)
{
	struct assignment plain = *a;
	bool yes = false;

	plain.member = &yes;
	if (parse_yes_or_no(&plain, err) < 0)
		return -1;
	*(struct fact *)a->member = fact_of(yes);
	return 0;
}
