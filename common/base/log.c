#include "base/log.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <syslog.h>

#include "base/text.h"

static bool syslog_wanted;

void log_to_syslog(void)
{
	openlog("gpu-nhc", LOG_PID, LOG_DAEMON);
	syslog_wanted = true;
}

__attribute__((format(printf, 2, 0))) static void log_line(int priority, const char *format,
							   va_list args)
{
	char line[1024];

	text_copy_formatted(line, sizeof(line), format, args);
	fprintf(stderr, "gpu-nhc: %s\n", line);
	if (syslog_wanted)
		syslog(priority, "%s", line);
}

void log_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(LOG_ERR, format, args);
	va_end(args);
}

void log_notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(LOG_NOTICE, format, args);
	va_end(args);
}
