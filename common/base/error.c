#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

int error_set(struct error *err, const char *format, ...)
{
	va_list args;

	err->code = 0;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	return -1;
}

int error_from_errno(struct error *err, const char *format, ...)
{
	va_list args;

	err->code = errno;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	TEXT_APPEND(err->text, ": %s", strerror(err->code));
	return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
	const struct error cause = *err;
	va_list args;

	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	TEXT_APPEND(err->text, ": %s", cause.text);
	return -1;
}
