#include "parse/script_output.h"

#include <signal.h>
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

#define FAILED 1
#define NOT_STARTED 126

#define NHC_FAILURE "Health check failed:  "
#define NHC_WATCHDOG "NHC watchdog timer"
#define NHC_TIMED_OUT (128 + SIGALRM)

/* DCGM_ST_NVVS_ERROR and DCGM_ST_NVVS_ISOLATE_ERROR, which are negative. No signal gives them. */
#define DCGM_FAILED (256 - 30)
#define DCGM_ISOLATE (256 - 51)
#define DCGM_FAILED_ROW "| Fail"

/* The rest of the line that `text` points into. The caller frees it. */
static char *copy_line(const char *text)
{
	return must_allocate(strndup(text, strcspn(text, "\n")));
}

static void take_first_line(struct script *script, const char *output)
{
	char *line = copy_line(output + strspn(output, " \t\n"));

	TEXT_QUOTE(script->first_line, text_trim(line));
	free(line);
}

static bool take_nhc_failure(struct script *script, const char *output)
{
	const char *failure = strstr(output, NHC_FAILURE);

	if (!failure)
		return false;

	char *line = copy_line(failure + strlen(NHC_FAILURE));

	TEXT_QUOTE(script->first_line, line_squeeze(line));
	free(line);
	return true;
}

/* dcgmi opens with a line that reports success, whatever its table goes on to show. */
static void take_dcgm_failure(struct script *script, const char *output)
{
	const char *row = strstr(output, DCGM_FAILED_ROW);

	if (!row)
		return;
	while (row > output && row[-1] != '\n')
		row--;

	char *line = copy_line(row);

	for (char *bar = line; (bar = strchr(bar, '|'));)
		*bar = ' ';
	TEXT_QUOTE(script->first_line, line_squeeze(line));
	free(line);
}

void script_take_exit(struct script *script, const char *output, int exit_status)
{
	script->exit_status = fact_of(exit_status);
	take_first_line(script, output);
	if (exit_status == DCGM_FAILED || exit_status == DCGM_ISOLATE) {
		script->exit_status = fact_of(FAILED);
		take_dcgm_failure(script, output);
	} else if (exit_status && take_nhc_failure(script, output)) {
		script->timed_out = exit_status == NHC_TIMED_OUT ||
				    (exit_status > NOT_STARTED && strstr(output, NHC_WATCHDOG));
		/* With -a, it exits with the number of checks that failed. */
		if (exit_status < NOT_STARTED)
			script->exit_status = fact_of(FAILED);
	}
	if (!script->first_line[0])
		TEXT_FORMAT(script->first_line, "exit status %d", exit_status);
}

void script_take_trouble(struct script *script, const char *output, const char *why, bool timed_out)
{
	/* NHC's own watchdog kills an NHC that ignores its signals. */
	const bool hung = strstr(output, NHC_WATCHDOG);

	script->exit_status = fact_unreadable();
	script->timed_out = timed_out || hung;
	if (!script->timed_out || !take_nhc_failure(script, output))
		TEXT_QUOTE(script->first_line, hung && !timed_out ? "timed out" : why);
}
