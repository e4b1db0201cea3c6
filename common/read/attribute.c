#include "read/attribute.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

struct fact attribute_failure(void)
{
	const bool not_for_us =
		errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == EPERM;

	return not_for_us ? fact_absent() : fact_unreadable();
}

struct fact attribute_number(int got, const char *text)
{
	int64_t value = 0;

	if (got < 0)
		return attribute_failure();
	return text_leading_integer(text, &value) && value >= 0 ? fact_of(value)
								: fact_unreadable();
}

struct fact attribute_count(const struct sysroot *root, const char *format, ...)
{
	char path[PATH_MAX];
	char text[64];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return attribute_number(sysroot_read(root, text, sizeof(text), "%s", path), text);
}

struct fact attribute_list(const struct sysroot *root, struct file_names *names, const char *path)
{
	return sysroot_list(root, names, "%s", path) < 0 ? attribute_failure() : fact_of(true);
}
