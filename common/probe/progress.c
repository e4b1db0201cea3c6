#include "probe/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/child.h"
#include "probe/supervise.h"

#define CLEAR_LINE "\r\033[K"

static char step[68];
static time_t started;
static time_t shown;

static bool tick(void)
{
	const time_t now = time(NULL);

	if (now != shown && isatty(STDERR_FILENO))
		fprintf(stderr, CLEAR_LINE "%s (%lld s)", step, (long long)(now - started));
	shown = now;
	return !told_to_stop();
}

void progress_say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(step, sizeof(step), format, args);
	va_end(args);
	started = time(NULL);
	shown = 0;
	tick();
	children_watch(tick);
}

void progress_end(void)
{
	children_watch(NULL);
	if (step[0] && isatty(STDERR_FILENO))
		fputs(CLEAR_LINE, stderr);
	step[0] = '\0';
}
