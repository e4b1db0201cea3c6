#include "parse/nccl_text.h"

#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "parse/format.h"

#define LONGEST_PIECE 2048

#define HOST "(?:^\\w|[A-Za-z])[\\w.-]{0,70}"
#define ROW_START                        \
	"(?<bytes>\\d{1,18}) \\d{1,18} " \
	"(?:u?int(?:8|32|64)?|char|half|float|double|bfloat16|fp?8_?e\\dm\\d)"
#define MESSAGE_START HOST ":\\d{1,9}:\\d{1,9} \\[\\d{1,3}\\] "
#define FAILURE_START HOST ": Test (?:\\w+ failure|timeout)"

/* What a launcher or the loader says when a test cannot start, or has been ended. */
#define LAUNCHER_WORDS                                                                        \
	"There are not enough slots|(?:mpirun|mpiexec|prterun) (?:was unable to|noticed "     \
	"that)|(?:ORTE|PRTE) (?:was unable to|has lost)|An (?:ORTE|PRTE) daemon has|s(?:run|" \
	"alloc): (?:error|Job step aborted)|error while loading shared libraries|"            \
	"An error occurred in MPI_Init"

bool nccl_text_opens(const char *line)
{
	static struct pattern opening = {
		.source =
			"NCCL_P2P_| NCCL (?:INFO|WARN) |\\bnThreads?:? \\d|Collective test "
			"starting|[nr]ccl-"
			"tests:? [Vv]ersion|\\bRank +\\d+ .{0,20}Pid |\\balgbw +busbw|: Test "
			"(?:NCCL failure|CUDA failure|HIP failure|timeout)|There are not enough "
			"slots|(?:mpirun|mpiexec|prterun) was unable to|srun: error: |_perf: error "
			"while loading"
	};

	return pattern_matches(&opening, line);
}

static struct collective_run *current_run(const struct nccl_text *text)
{
	const struct benchmarks *all = text->benchmarks;

	return text->has_run ? &all->collectives.items[all->collectives.count - 1] : NULL;
}

/* The current run; or a new one, if there is none or if `over`. NULL past the limit. */
static struct collective_run *run_unless(struct nccl_text *text, bool over)
{
	if (!over && text->has_run)
		return current_run(text);

	struct collective_run *run = benchmarks_add_collective(text->benchmarks);

	text->has_run = run != NULL;
	if (run)
		run->without_nvlink = text->next_without_nvlink || text->all_without_nvlink;
	text->next_without_nvlink = false;
	return run;
}

/* Copies of a test that run side by side print their headings together, and stay one run. */
static struct collective_run *run_for_heading(struct nccl_text *text)
{
	const struct collective_run *run = current_run(text);

	return run_unless(text, run && (run->ranks || run->has_table || run->failure[0]));
}

static void read_name(struct nccl_text *text, const struct pattern *match)
{
	struct collective_run *run = run_for_heading(text);

	if (run)
		TEXT_COPY(run->test, pattern_capture(match, "test").text);
}

static void read_settings(struct nccl_text *text, const struct pattern *match)
{
	struct collective_run *run = run_for_heading(text);

	if (run)
		run->last_bytes = line_count(pattern_capture(match, "bytes").text);
}

static void read_opening_version(struct nccl_text *text, const struct pattern *match)
{
	struct collective_run *run = run_for_heading(text);

	if (run)
		TEXT_COPY(run->version, pattern_capture(match, "version").text);
}

static void read_library_version(struct nccl_text *text, const struct pattern *match)
{
	struct collective_run *run = current_run(text);

	if (run && !run->version[0])
		TEXT_COPY(run->version, pattern_capture(match, "version").text);
}

static void read_rank(struct nccl_text *text, const struct pattern *match)
{
	const struct collective_run *last = current_run(text);
	struct collective_run *run = run_unless(text, last && last->has_footer);

	if (run)
		collective_add_rank(run, line_count(pattern_capture(match, "rank").text).value,
				    pattern_capture(match, "host").text,
				    pattern_capture(match, "model").text);
}

static void read_columns(struct nccl_text *text, const struct pattern *match)
{
	const struct collective_run *last = current_run(text);
	struct collective_run *run = run_unless(text, last && last->has_footer);
	struct capture columns = pattern_capture(match, "columns");
	struct nccl_layout layout = { .has_root = pattern_capture(match, "root").text[0] };
	char *rest = columns.text;

	for (size_t i = 0; rest && i < MOST_COLUMNS && !layout.checks[1]; i++) {
		const char *name = strsep(&rest, " ");

		if (strcmp(name, "algbw") == 0 && !layout.algbw)
			layout.algbw = i;
		if (strcmp(name, "busbw") == 0 && !layout.busbw)
			layout.busbw = i;
		if (text_has_word("#wrong wrong error", " ", name)) {
			layout.checks[layout.checks[0] != 0] = i;
			layout.counts_wrong = name[0] != 'e';
		}
	}
	text->layout = layout;
	text->in_row = false;
	if (run)
		run->has_table = true;
}

static void read_footer(struct nccl_text *text, const struct pattern *match)
{
	struct collective_run *run = current_run(text);

	if (!run)
		return;
	run->has_footer = true;
	run->footer_failed |= strcmp(pattern_capture(match, "count").text, "0") != 0;
}

static void read_failure(struct nccl_text *text, const struct pattern *match)
{
	static struct pattern of_setup = {
		.source = "out of memory|driver version is insufficient|no kernel image|invalid "
			  "device (?:ordinal|function)|invalid (?:usage|argument)|unsupported "
			  "toolchain|forward compatibility|busy or unavailable|capable device is "
			  "detected"
	};
	const struct collective_run *last = current_run(text);
	struct collective_run *run =
		run_unless(text, last && last->has_footer && !last->footer_failed);
	const struct capture why = pattern_capture(match, "why");

	if (!run || run->failure[0])
		return;
	TEXT_FORMAT(run->failure, "%s on %s%s%s", pattern_capture(match, "kind").text,
		    pattern_capture(match, "host").text, why.text[0] ? ": " : "", why.text);
	run->failure_is_setup = pattern_matches(&of_setup, why.text);
}

static void read_launcher(struct nccl_text *text, const struct pattern *match)
{
	if (!text->benchmarks->launcher_trouble[0])
		TEXT_COPY(text->benchmarks->launcher_trouble, pattern_capture(match, "words").text);
}

static struct {
	struct pattern pattern;
	void (*read)(struct nccl_text *text, const struct pattern *match);
} phrases[] = {
	{ { "(?<version>nccl-tests version \\S+(?: nccl-headers=\\d+ nccl-library=\\d+)?)" },
	  read_opening_version },
	{ { "Collective test starting: (?<test>\\w+?)(?:_perf(?:_mpi)?)?\\b" }, read_name },
	{ { "\\bnThreads?:? \\d.{0,80} maxBytes:? (?<bytes>\\d+)" }, read_settings },
	{ { "(?<version>[NR]CCL version \\S+|rccl-tests: Version \\S+)" }, read_library_version },
	{ { "\\bRank (?<rank>\\d+) (?:Group \\d+ )?Pid \\d+ on (?<host>\\S+) device \\d+ "
	    "\\[[^]]*\\] ?(?<model>.*?)(?= [NR]CCL version|$)" },
	  read_rank },
	{ { "\\bsize count type (?:redop )?(?<root>root )?(?<columns>(?:cpu)?time algbw .*)" },
	  read_columns },
	{ { "Out of bounds values : (?<count>\\S+) (?:OK|FAILED)" }, read_footer },
	{ { "^(?<host>\\S+): Test (?<kind>\\w+ failure|timeout)[^']*(?:'(?<why>[^'(/]*[^'(/ ]))?" },
	  read_failure },
	{ { "(?<words>(?:" LAUNCHER_WORDS ").*)" }, read_launcher },
};

static bool read_figure(const char *word, double *value)
{
	char *end = NULL;

	*value = strcmp(word, "N/A") == 0 ? -1 : strtod(word, &end);
	/* rccl-tests marks a figure that is out of bounds with an asterisk. */
	return !end || (end > word && !end[*end == '*'] && *value >= 0 && *value < 1e18);
}

static double or_zero(double cell)
{
	return cell < 0 ? 0 : cell;
}

static void finish_row(struct nccl_text *text)
{
	const struct nccl_layout *layout = &text->layout;
	const double first = text->cells[layout->checks[0]];
	const double second = text->cells[layout->checks[1]];
	const double wrong = layout->counts_wrong ? or_zero(first) + or_zero(second) : 0;
	struct collective_run *run = current_run(text);

	text->in_row = false;
	if (run)
		collective_add_row(run, text->bytes, text->cells[layout->algbw],
				   or_zero(text->cells[layout->busbw]),
				   first < 0 && second < 0 ? -1 : wrong);
}

/* Takes the figures that `words` start with, after any name of an operation or a launcher's label.
 */
static void read_cells(struct nccl_text *text, char *words)
{
	for (size_t place = 0; text->in_row && words; place++) {
		const char *word = strsep(&words, " ");
		int64_t root = 0;

		if (text->root_due && text_to_integer(word, &root)) {
			text->root_due = false;
		} else if (read_figure(word, &text->cells[text->filled])) {
			if (text->filled++ == text->layout.checks[1])
				finish_row(text);
		} else if (place > 0) {
			return;
		}
	}
}

/* NCCL's log tells of the setting, and so does a command above the output. */
static void read_nvlink_setting(struct nccl_text *text, const char *piece)
{
	static struct pattern off = {
		.source = "NCCL_P2P_(?:DISABLE(?:=| set by environment to )[\"']?1|"
			  "LEVEL(?:=| set by environment to )[\"']?(?:LOC|0))\\b"
	};
	struct collective_run *run = current_run(text);

	if (!strstr(piece, "NCCL_P2P_DISABLE") && !strstr(piece, "NCCL_P2P_LEVEL"))
		return;

	const bool is_off = pattern_matches(&off, piece);

	if (strstr(piece, "export ") || strstr(piece, "unset "))
		text->all_without_nvlink = is_off;
	else if (run && !run->has_footer)
		run->without_nvlink |= is_off;
	else
		text->next_without_nvlink |= is_off;
}

static enum line_use read_piece(struct nccl_text *text, char *piece)
{
	static struct pattern message = { MESSAGE_START, PATTERN_AT_START };
	static struct pattern row = { ROW_START "\\b ?", PATTERN_AT_START };

	read_nvlink_setting(text, piece);
	if (pattern_matches(&message, piece)) {
		nccl_log_message(text->benchmarks, piece);
		return LINE_LOGGED;
	}
	if (pattern_matches(&row, piece)) {
		text->in_row = text->layout.checks[1] != 0;
		text->root_due = text->layout.has_root;
		text->bytes = line_count(piece).value;
		text->filled = 0;
		read_cells(text, piece + pattern_match_end(&row));
		return text->has_run ? LINE_TAKEN : LINE_UNREAD;
	}
	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++) {
		if (pattern_matches(&phrases[i].pattern, piece)) {
			phrases[i].read(text, &phrases[i].pattern);
			return text->has_run ? LINE_TAKEN : LINE_LOGGED;
		}
	}

	const bool of_table = text->in_row || (text->has_run && piece[0] == '#');

	read_cells(text, piece);
	return of_table ? LINE_TAKEN : LINE_UNREAD;
}

/* mpirun --tag-output puts "[1,0]<stdout>:" before each write, and so inside rows too. */
static void blank_tags(char *line, size_t length)
{
	static struct pattern tag = { "\\[[\\w@,.-]{3,80}\\] ?<std(?:out|err)>:" };

	for (size_t at = 0; pattern_find(&tag, line, length, at); at = pattern_match_end(&tag))
		memset(line + pattern_match_start(&tag), ' ',
		       pattern_match_end(&tag) - pattern_match_start(&tag));
}

int nccl_text_line(void *context, char *line, size_t length, struct error *err UNUSED)
{
	static struct pattern marker = { MESSAGE_START "|(?<![^ ])#(?= |$)|(?<![\\w.])" ROW_START
						       "|" FAILURE_START };
	struct nccl_text *text = context;
	char piece[LONGEST_PIECE];
	size_t start = 0;

	text->use = LINE_UNREAD;
	line_clean(line, length);
	blank_tags(line, strlen(line));
	line = line_squeeze(line);
	length = strlen(line);
	for (size_t from = 0; start < length;) {
		const bool found = pattern_find(&marker, line, length, from);
		const size_t end = found ? pattern_match_start(&marker) : length;
		const size_t kept = end - start < sizeof(piece) ? end - start : sizeof(piece) - 1;

		from = found ? pattern_match_end(&marker) : length;
		memcpy(piece, line + start, kept);
		piece[kept] = '\0';

		const enum line_use use = kept ? read_piece(text, text_trim(piece)) : LINE_UNREAD;

		text->use = use > text->use ? use : text->use;
		start = end;
	}
	return 0;
}
