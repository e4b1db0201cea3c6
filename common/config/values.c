#include "config/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/duration.h"
#include "base/pattern.h"
#include "base/text.h"
#include "config/syntax.h"
#include "model/pcie.h"
#include "model/taint.h"

/* The position of the text among `words`, whatever its case, or -1. */
static int choose(const struct assignment *a, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (strcasecmp(a->text, words[i]) == 0)
			return i;
	return -1;
}

int parse_mode(const struct assignment *a, struct error *err)
{
	const int mode = choose(a, (const char *const[]){ "enforce", "observe", NULL });

	if (mode < 0)
		return error_set(err, "expected enforce or observe");
	*(enum mode *)a->member = (enum mode)mode;
	return 0;
}

int parse_yes_or_no(const struct assignment *a, struct error *err)
{
	const int choice =
		choose(a, (const char *const[]){ "no", "yes", "off", "on", "false", "true", NULL });

	*(bool *)a->member = choice % 2 == 1;
	return choice < 0 ? error_set(err, "expected yes or no") : 0;
}

int parse_check_mode(const struct assignment *a, struct error *err)
{
	const int mode =
		choose(a, (const char *const[]){ "on", "warn", "off", "fail", "broken", NULL });

	*(struct fact *)a->member = fact_of(mode);
	return mode < 0 ? error_set(err, "expected on, warn, off, fail or broken") : 0;
}

int parse_path(const struct assignment *a, struct error *err)
{
	return config_expand_path(a->member, a->text, a->node, err);
}

int parse_search_path(const struct assignment *a, struct error *err)
{
	for (const char *colon = a->text; (colon = strchr(colon, ':')); colon++)
		if (colon[1] != '/')
			return error_set(err, "expected absolute folders, separated by colons");
	return parse_path(a, err);
}

static int parse_in_range(const struct assignment *a, int64_t *value, struct error *err)
{
	if (!text_to_integer(a->text, value) || *value < a->least || *value > a->most)
		return error_set(err, "expected a whole number from %lld to %lld",
				 (long long)a->least, (long long)a->most);
	return 0;
}

int parse_integer(const struct assignment *a, struct error *err)
{
	return parse_in_range(a, a->member, err);
}

int parse_expectation(const struct assignment *a, struct error *err)
{
	struct fact *fact = a->member;

	*fact = fact_of(0);
	return parse_in_range(a, &fact->value, err);
}

int parse_width(const struct assignment *a, struct error *err)
{
	int64_t lanes = 0;

	if (!text_to_integer(a->text + (tolower((unsigned char)a->text[0]) == 'x'), &lanes) ||
	    lanes < 1 || lanes > PCIE_WIDEST_LINK || ((lanes & (lanes - 1)) && lanes != 12))
		return error_set(err, "expected a number of lanes: 1, 2, 4, 8, 12, 16 or 32");
	*(struct fact *)a->member = fact_of(lanes);
	return 0;
}

int parse_link_speed(const struct assignment *a, struct error *err)
{
	int64_t mts = 0;
	const char *rest = text_leading_thousandths(a->text, &mts);

	for (int generation = 1; rest && !*rest && fact_measured(pcie_speed_mts(generation));
	     generation++) {
		if (fact_is(pcie_speed_mts(generation), mts)) {
			*(struct fact *)a->member = fact_of(mts);
			return 0;
		}
	}
	return error_set(err, "expected GT/s, not a generation: 2.5, 5, 8, 16, 32, 64 or 128");
}

int parse_rate(const struct assignment *a, struct error *err)
{
	int64_t mbps = 0;
	const char *rest = text_leading_thousandths(a->text, &mbps);

	if (!rest || *rest || mbps < 1000 || mbps > 6400000)
		return error_set(err, "expected Gb/s as a number from 1 to 6400, without the unit");
	*(struct fact *)a->member = fact_of(mbps);
	return 0;
}

int parse_taint(const struct assignment *a, struct error *err)
{
	int64_t *mask = a->member;

	if (text_to_integer(a->text, mask) && *mask >= 0)
		return 0;
	*mask = 0;
	if (strcasecmp(a->text, "none") == 0)
		return 0;
	for (const char *at = a->text; *at; at += 1 + strspn(at + 1, LIST_SEPARATORS)) {
		const char *letter = strchr(TAINT_LETTERS, toupper((unsigned char)*at));

		/* Letters stand apart, or a word such as "off" would pass for three of them. */
		if (!letter || !strchr(LIST_SEPARATORS, at[1]))
			return error_set(
				err, "expected none, a decimal mask, or letters of %s like M,B,D",
				TAINT_LETTERS);
		*mask |= (int64_t)1 << (letter - TAINT_LETTERS);
	}
	return 0;
}

int parse_addresses(const struct assignment *a, struct error *err)
{
	struct pci_set *set = a->member;

	set->count = 0;
	for (const char *at = a->text; *at; at += strspn(at, LIST_SEPARATORS)) {
		struct pci_address address;

		at = pci_parse_prefix(at, &address);
		if (!at || !strchr(LIST_SEPARATORS, *at))
			return error_set(err, "expected PCI addresses like 0000:5d:00.0");
		if (!pci_set_add(set, address))
			return error_set(err, "more than %d addresses", PCI_SET_CAPACITY);
	}
	return 0;
}

bool parse_port_name(const char *text, size_t length, struct named_setting *port)
{
	const size_t nic = strspn(text, NAME_CHARACTERS);
	int64_t number = 1;

	if (!nic || !TEXT_FORMAT(port->name, "%.*s", (int)length, text))
		return false;
	if (nic < length && (text[nic] != ':' || !text_to_integer(port->name + nic + 1, &number)))
		return false;
	if (number == 1)
		port->name[nic] = '\0';
	return number >= 1;
}

int parse_ports(const struct assignment *a, struct error *err)
{
	char *names = a->member;

	names[0] = '\0';
	for (const char *at = a->text; *at; at += strspn(at, LIST_SEPARATORS)) {
		const size_t length = strcspn(at, LIST_SEPARATORS);
		struct named_setting port;

		if (!parse_port_name(at, length, &port))
			return error_set(err, "expected names like mlx5_0, or mlx4_0:2 for port 2");
		if (!text_append(names, PATH_MAX, "%s%s", names[0] ? " " : "", port.name))
			return error_set(err, "the list is too long");
		at += length;
	}
	return 0;
}

bool read_percent(const char *text, int64_t *percent)
{
	return strcmp(text + strspn(text, "0123456789"), "%") == 0 &&
	       text_leading_integer(text, percent) && *percent <= 100;
}

int parse_drain_limit(const struct assignment *a, struct error *err)
{
	struct portion *limit = a->member;

	limit->percent = read_percent(a->text, &limit->amount);
	if (limit->percent ? limit->amount < 1
			   : !isdigit((unsigned char)a->text[0]) ||
				     !text_to_integer(a->text, &limit->amount))
		return error_set(err, "expected a number of nodes, or a share from 1%% to 100%%");
	return 0;
}

int join_words(char words[PATH_MAX], const char *text, struct error *err)
{
	words[0] = '\0';
	for (const char *at = text; *(at += strspn(at, LIST_SEPARATORS));) {
		const size_t length = strcspn(at, LIST_SEPARATORS);

		if (!text_append(words, PATH_MAX, "%s%.*s", words[0] ? " " : "", (int)length, at))
			return error_set(err, "the list is too long");
		at += length;
	}
	return 0;
}

int parse_interfaces(const struct assignment *a, struct error *err)
{
	if (a->text[strspn(a->text, NAME_CHARACTERS LIST_SEPARATORS)])
		return error_set(err, "expected interface names like eth0 bond0");
	return join_words(a->member, a->text, err);
}

bool read_size_kib(const char *text, int64_t *kib)
{
	static const char units[] = "MGT";
	const char *rest = text_leading_thousandths(text, kib);
	const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;

	if (!unit || rest[1] || *kib > INT32_MAX)
		return false;
	*kib = (*kib << (10 * (unit - units + 1))) / 1000;
	return true;
}

int parse_memory(const struct assignment *a, struct error *err)
{
	int64_t kib = 0;

	if (!read_size_kib(a->text, &kib))
		return error_set(err, "expected a size in M, G or T, like 512G");
	*(struct fact *)a->member = fact_of(kib);
	return 0;
}

int parse_free_space(const struct assignment *a, struct error *err)
{
	struct portion *least = a->member;

	least->percent = read_percent(a->text, &least->amount);
	if (!least->percent && !read_size_kib(a->text, &least->amount))
		return error_set(err, "expected a share like 2%%, or a size in M, G or T");
	return 0;
}

int parse_partition(const struct assignment *a, struct error *err)
{
	struct pattern form = { .source = "(?i)[SDTQC]PX(?:/NPS\\d)?", .anchor = PATTERN_WHOLE };
	const bool valid = pattern_matches(&form, a->text);

	pattern_free(&form);
	text_copy(a->member, PARTITION_SIZE, a->text);
	return valid ? 0 : error_set(err, "expected an AMD partition mode like SPX or CPX/NPS4");
}

int parse_script(const struct assignment *a, struct error *err)
{
	*(char *)a->member = '\0';
	if (strcasecmp(a->text, "off") == 0)
		return 0;
	if (strpbrk(a->text, "\"'`|;&<>$\\"))
		return error_set(err, "no shell runs it, so give a program and plain arguments");
	return parse_path(a, err);
}

int parse_duration(const struct assignment *a, struct error *err)
{
	int64_t *seconds = a->member;

	if (!duration_parse(a->text, seconds) || *seconds < a->least || *seconds > a->most)
		return error_set(err, "expected a time from %s to %s, like 90m or 7d",
				 duration_format(a->least).text, duration_format(a->most).text);
	return 0;
}

int parse_counter_limit(const struct assignment *a, struct error *err)
{
	const char *dot = strrchr(a->name, '.');
	struct fact *limit = a->member;

	if (!dot || !text_has_word(".warn .fail .window", " ", dot))
		return error_set(err, "expected the key to end in .warn, .fail or .window");
	*limit = fact_of(0);
	if (strcmp(dot, ".window") == 0)
		return parse_duration(&(struct assignment){ .text = a->text,
							    .member = &limit->value,
							    .least = 1,
							    .most = 365 * DAY_S },
				      err);
	if (!text_to_integer(a->text, &limit->value) || limit->value < 0)
		return error_set(err, "expected a count, or 0 for never");
	return 0;
}

int parse_timeout_verdict(const struct assignment *a, struct error *err)
{
	struct fact *fails = a->member;

	*fails = fact_of(strcasecmp(a->text, "fail") == 0);
	if (!fails->value && strcasecmp(a->text, "unknown") != 0)
		return error_set(err, "expected fail or unknown");
	return 0;
}

/* Bare seconds too, as the deadline.* keys have them. */
int parse_script_deadline(const struct assignment *a, struct error *err)
{
	struct fact *deadline = a->member;
	struct assignment seconds = *a;

	*deadline = fact_of(0);
	seconds.member = &deadline->value;
	return isdigit((unsigned char)a->text[strlen(a->text) - 1]) ? parse_integer(&seconds, err)
								    : parse_duration(&seconds, err);
}
