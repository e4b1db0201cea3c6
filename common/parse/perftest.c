#include "parse/perftest.h"

#include <ctype.h>
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "parse/format.h"

/* "MB/sec" is 2^20 bytes too. */
#define GBPS_PER_MIB_S (1048576 * 8 / 1e9)

#define TITLE "(?:RDMA_)?(?<test>Write|Read|Send)\\w* (?:Bidirectional )?BW Test"
#define HEADER "#bytes\\s+#iterations\\s+BW peak\\S*\\s+BW average\\[(?<unit>[GM])"
#define COMPLETION "Completion with error at|Failed status[- ]"
#define SETUP_TROUBLE                                                                              \
	"Couldn't (?:connect to \\S+:\\d|listen to port|get context for|allocate MR|create (?:CQ|" \
	"QP))|Unable to (?:init the socket connection|find the Infiniband|create QP|perform "      \
	"rdma_)|IB device \\S+ not found|Did not detect devices|Port number \\d+ state is|Failed " \
	"to (?:modify QP|exchange data|negotiate)"

bool perftest_opens(const char *line)
{
	static struct pattern opening = { TITLE "|" HEADER "|" COMPLETION "|" SETUP_TROUBLE };

	return pattern_matches(&opening, line);
}

/* Client and server print their headings in turn, so only a result ends a run. */
static struct rdma_run *run_for(struct perftest_text *text, bool heading)
{
	struct benchmarks *all = text->benchmarks;
	struct rdma_run *last =
		text->has_run ? &all->transfers.items[all->transfers.count - 1] : NULL;

	if (last && !(heading && (last->rows || last->failed)))
		return last;
	text->has_run = all->transfers.count < MOST_RUNS;
	return text->has_run ? LIST_APPEND(&all->transfers) : NULL;
}

static void read_row(struct perftest_text *text, const struct pattern *row)
{
	struct rdma_run *run = run_for(text, false);
	const int64_t bytes = line_count(pattern_capture(row, "bytes").text).value;

	if (!run)
		return;
	run->rows++;
	if (bytes >= run->bytes) {
		run->bytes = bytes;
		run->gbps = strtod(pattern_capture(row, "average").text, NULL) * text->gbps_per;
	}
}

int perftest_line(void *context, char *line, size_t length, struct error *err UNUSED)
{
	static struct pattern title = { TITLE };
	static struct pattern device = { "Dual-port : \\w+ Device : (?<name>\\S+)" };
	static struct pattern header = { HEADER };
	static struct pattern row = { "^(?:\\S+: )?(?<bytes>\\d{1,12}) \\d{1,18} [\\d.]{1,18} "
				      "(?<average>[\\d.]{1,18}) [\\d.]+(?: [\\d.]+)*$" };
	static struct pattern failure = { "(?:" COMPLETION ")(?:\\D*(?<status>\\d+)\\)?:)?" };
	static struct pattern trouble = { "(?<words>(?:" SETUP_TROUBLE ").*)" };
	struct perftest_text *text = context;
	struct rdma_run *run = NULL;

	line_clean(line, length);
	line = line_squeeze(line);
	text->took_line = true;
	if (pattern_matches(&title, line) && (run = run_for(text, true))) {
		TEXT_COPY(run->test, pattern_capture(&title, "test").text);
		run->test[0] = (char)tolower((unsigned char)run->test[0]);
	} else if (pattern_matches(&device, line) && (run = run_for(text, true))) {
		TEXT_COPY(run->device, pattern_capture(&device, "name").text);
	} else if (pattern_matches(&header, line) && run_for(text, true)) {
		text->gbps_per =
			pattern_capture(&header, "unit").text[0] == 'G' ? 1 : GBPS_PER_MIB_S;
	} else if (text->gbps_per > 0 && pattern_matches(&row, line)) {
		read_row(text, &row);
	} else if (pattern_matches(&failure, line) && (run = run_for(text, false))) {
		run->failed = true;
		run->status =
			fact_or(run->status, line_count(pattern_capture(&failure, "status").text));
	} else if (!text->benchmarks->rdma_trouble[0] && pattern_matches(&trouble, line)) {
		TEXT_COPY(text->benchmarks->rdma_trouble, pattern_capture(&trouble, "words").text);
	} else {
		text->took_line = false;
	}
	return 0;
}
