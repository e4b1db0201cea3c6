/* The values of the keys that say how a node is set up: swap, load, versions and partition keys. */
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/words.h"
#include "config/values.h"
#include "model/network.h"

#define SWAP_SLACK_PERCENT 5
#define MOST_LOAD 1000000

static bool read_swap_size(const char *text, int64_t *kib)
{
	*kib = 0;
	return strcmp(text, "0") == 0 || read_size_kib(text, kib);
}

int parse_swap(const struct assignment *a, struct error *err)
{
	struct size_range *range = a->member;
	struct words ends = { 0 };
	int64_t least = 0;
	int64_t most = 0;

	words_split(&ends, a->text, "- \t");

	const bool is_range = strchr(a->text, '-') != NULL;
	const bool valid = ends.count == (is_range ? 2 : 1) &&
			   read_swap_size(ends.items[0], &least) &&
			   read_swap_size(ends.items[ends.count - 1], &most) && least <= most;
	const int64_t slack = is_range ? 0 : least / 100 * SWAP_SLACK_PERCENT;

	words_free(&ends);
	*range = (struct size_range){ fact_of(least - slack), fact_of(most + slack) };
	return valid ? 0 : error_set(err, "expected 0, a size like 8G, or a range like 4G-16G");
}

static bool read_load_limit(const char *text, struct portion *limit)
{
	*limit = (struct portion){ 0 };
	if (strcmp(text, "-") == 0)
		return true;

	const char *rest = text_leading_thousandths(text, &limit->amount);

	limit->percent = rest && strcmp(rest, "%") == 0;
	return rest && (!*rest || limit->percent) && limit->amount > 0 &&
	       limit->amount / 1000 <= MOST_LOAD;
}

int parse_load(const struct assignment *a, struct error *err)
{
	struct portion *limits = a->member;
	struct words words = { 0 };

	/* Not at commas: "2,5" would pass for two limits. */
	words_split(&words, a->text, " \t");

	bool valid = words.count <= LOAD_AVERAGES;

	for (size_t i = 0; valid && i < LOAD_AVERAGES; i++)
		valid = read_load_limit(i < words.count ? words.items[i] : "-", &limits[i]);
	words_free(&words);
	if (!valid)
		return error_set(err, "expected up to three limits, for 1, 5 and 15 minutes: each "
				      "a number, a share of the CPUs like 200%%, or -");
	return 0;
}

int parse_versions(const struct assignment *a, struct error *err)
{
	if (a->text[strspn(a->text, NAME_CHARACTERS LIST_SEPARATORS "*?[]!|+~")])
		return error_set(err, "expected versions or shell patterns, like 550.90.07 570.*");
	return join_words(a->member, strcasecmp(a->text, "off") ? a->text : "", err);
}

int parse_pkeys(const struct assignment *a, struct error *err)
{
	char *pkeys = a->member;
	struct words words = { 0 };
	bool valid = true;

	words_split(&words, strcasecmp(a->text, "off") ? a->text : "", LIST_SEPARATORS);
	LIST_EACH (word, &words) {
		char *end = NULL;
		const long pkey = strtol(*word, &end, 16);

		valid = valid && strncasecmp(*word, "0x", 2) == 0 && !*end && pkey <= 0xffff &&
			(pkey & ~PKEY_FULL_MEMBER) &&
			text_append(pkeys, PATH_MAX, "%s0x%04lx", pkeys[0] ? " " : "", pkey);
	}
	words_free(&words);
	return valid ? 0 : error_set(err, "expected partition keys in hexadecimal, like 0x8001");
}
