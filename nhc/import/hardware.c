/* NHC's checks of processors, memory, load and ports. */
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "translate.h"

#define MEMORY_SLACK_PERCENT 5 /* host.memory passes so much less than it says */
#define MEMORY_ROUNDING_KIB 100

static bool is_name(const char *text)
{
	return text[0] && !text[strspn(text, NAME_CHARACTERS)];
}

static void set_count(const struct nhc_call *call, const char *text)
{
	int64_t count = 0;

	if (nhc_read_count(text, &count))
		line_set(call->line, call->key, count, "%lld", (long long)count);
	else
		line_refuse_arguments(call->line, "a count");
}

void translate_count(const struct nhc_call *call)
{
	set_count(call, call_argument(call, 1));
}

/* Sockets, cores and threads. There are at least as many threads as cores. */
void translate_cpus(const struct nhc_call *call)
{
	set_count(call, call_argument(call, call_argument(call, 3)[0] ? 3 : 2));
}

/* The sizes that pass "MIN MAX [FUDGE]". A fudge in percent is a share of the size that is found.
 */
static bool read_size_range(const struct nhc_call *call, int64_t *least, int64_t *most)
{
	const char *fudge = call_argument(call, 3);
	int64_t slack = 0;

	if (nhc_read_size(call_argument(call, 1), least) &&
	    nhc_read_size(call_argument(call, 2), most)) {
		if (nhc_read_percent(fudge, &slack) && slack < 100) {
			*least = *least * 100 / (100 + slack);
			*most = (*most * 100 + 99 - slack) / (100 - slack);
			return true;
		}
		if (!fudge[0] || nhc_read_size(fudge, &slack)) {
			*least = *least > slack ? *least - slack : 0;
			*most += slack;
			return true;
		}
	}
	line_refuse_arguments(call->line, "a minimum, a maximum and an optional tolerance");
	return false;
}

void translate_memory(const struct nhc_call *call)
{
	int64_t least = 0;
	int64_t most = 0;

	if (!read_size_range(call, &least, &most))
		return;

	const int64_t stated = least * 100 / (100 - MEMORY_SLACK_PERCENT);
	const int64_t kib = stated > MEMORY_ROUNDING_KIB ? stated - MEMORY_ROUNDING_KIB : 0;

	line_set(call->line, call->key, kib, "%s", config_size_of(kib, false).text);
	line_note(call->line,
		  "host.memory allows %d%% less, so it fails below %s, as NHC does. It has no "
		  "maximum.",
		  MEMORY_SLACK_PERCENT, config_size_of(least, false).text);
}

void translate_swap(const struct nhc_call *call)
{
	int64_t least = 0;
	int64_t most = 0;

	if (!read_size_range(call, &least, &most))
		return;
	if (most)
		line_set(call->line, call->key, UNORDERED, "%s-%s",
			 config_size_of(least, false).text, config_size_of(most, true).text);
	else
		line_set(call->line, call->key, UNORDERED, "0");
}

void translate_free_memory(const struct nhc_call *call)
{
	int64_t kib = 0;

	if (nhc_read_size(call_argument(call, 1), &kib))
		line_set(call->line, call->key, kib, "%s", config_size_of(kib, false).text);
	else
		line_refuse_arguments(call->line, "a size");
}

/* A multiple of NHC's count of cores or threads is known by its spelling, and not computed. */
static bool add_load_limit(struct nhc_line *line, struct words *limits, const char *text)
{
	struct pattern multiple = {
		.source = "(?(DEFINE)(?<cpus>\\$?\\{?HW_(?:CORES|THREADS)\\}?))(?=\\$)(?:(?&cpus)|"
			  "\\$\\(\\( *(?:(?<before>[1-9]\\d?) *\\* *(?&cpus)|"
			  "(?&cpus)(?: *\\* *(?<after>[1-9]\\d?))?) *\\)\\))",
		.anchor = PATTERN_WHOLE
	};
	const size_t before = limits->count;
	char factor[8];
	int64_t load = 0;

	if (!text[0]) {
		words_add(limits, "-");
	} else if (text_to_integer(text, &load)) {
		words_add(limits, "%lld", (long long)load);
	} else if (pattern_matches(&multiple, text)) {
		TEXT_FORMAT(factor, "%s%s", pattern_capture(&multiple, "before").text,
			    pattern_capture(&multiple, "after").text);
		words_add(limits, "%s00%%", factor[0] ? factor : "1");
		if (strstr(text, "CORES"))
			line_note(line, "The share is of the threads, where NHC counts cores.");
	}
	pattern_free(&multiple);
	return limits->count > before;
}

void translate_load(const struct nhc_call *call)
{
	struct words limits = { 0 };
	bool valid = call->words->count > 1;

	for (size_t i = 1; i < call->words->count && i <= 3; i++)
		valid = valid && add_load_limit(call->line, &limits, call_argument(call, i));

	char *value = words_join(&limits, " ");

	if (valid)
		line_set(call->line, call->key, UNORDERED, "%s", value);
	else
		line_refuse(call->line, "Its limit is neither a whole number nor a multiple of the "
					"CPUs, and nothing is evaluated. Set host.load by hand.");
	free(value);
	words_free(&limits);
}

/* "RATE [NIC:PORT]". With no port, one port at that rate is enough for NHC, whereas ib.rate would
 * fail every slower one. */
void translate_ib_port(const struct nhc_call *call)
{
	struct nhc_line *line = call->line;
	const char *rate = call_argument(call, 1);
	const char *port = call_argument(call, 2);
	struct pattern form = { .source = "(?<name>[\\w.-]{1,60}(?::(?:[2-9]|[1-9]\\d))?)(?::1)?",
				.anchor = PATTERN_WHOLE };
	int64_t mbps = 0;
	char key[256];

	if (!port[0]) {
		line->checks = "ib.state and ib.rate";
		line_note(line,
			  "Each port must stay as up and as fast as it has been seen. To fail "
			  "one that never was, set ib.ports and ib.rate, or use 'gpu-nhc "
			  "baseline'.");
	} else if (!pattern_matches(&form, port) ||
		   (rate[0] && !text_leading_thousandths(rate, &mbps))) {
		line_refuse_arguments(line, "a rate and a port, like 200 mlx5_0:1");
	} else {
		line->ib_port = must_allocate(strdup(pattern_capture(&form, "name").text));
		TEXT_FORMAT(key, "%s.%s", call->key, line->ib_port);
		if (rate[0])
			line_set(line, key, mbps, "%s", rate);
	}
	pattern_free(&form);
}

void translate_interface(const struct nhc_call *call)
{
	const char *name = call_argument(call, 1);
	struct words path = { 0 };

	words_add(&path, "/sys/class/net/%s", name);
	if (is_name(name))
		line_require(call->line, call->key, &path);
	else
		line_refuse_arguments(call->line, "the name of one interface");
	words_free(&path);
}

/* Any part of the version passes. */
void translate_version(const struct nhc_call *call)
{
	const char *version = call_argument(call, 1);

	if (is_name(version))
		line_set(call->line, call->key, UNORDERED, "*%s*", version);
	else
		line_refuse_arguments(call->line, "a version");
}
