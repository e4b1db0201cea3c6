#include "base/lines.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "base/text.h"

static int hold(struct lines *lines, const char *bytes, size_t size, struct error *err)
{
	const size_t needed = lines->held_length + size + 1;

	if (needed > (size_t)LINE_LIMIT_MIB << 20) {
		lines->number++;
		return error_set(err, "the line is longer than %d MiB", LINE_LIMIT_MIB);
	}
	if (!lines->held || needed > lines->held_capacity) {
		lines->held_capacity = needed * 2;
		lines->held = must_allocate(realloc(lines->held, lines->held_capacity));
	}
	memcpy(lines->held + lines->held_length, bytes, size);
	lines->held_length += size;
	lines->held[lines->held_length] = '\0';
	return 0;
}

static int hand_over(struct lines *lines, struct error *err)
{
	static const char utf8_mark[] = BYTE_ORDER_MARK;
	char *line = lines->held;
	const size_t length = lines->held_length;

	if (!line)
		return 0;
	lines->held_length = 0;
	if (++lines->number == 1 && (text_after(line, "\xff\xfe") || text_after(line, "\xfe\xff")))
		return error_set(err, "the text is UTF-16; save it as UTF-8");

	const size_t skipped = line[0] == utf8_mark[0] && text_after(line, utf8_mark) ? 3 : 0;

	return lines->handle(lines->context, line + skipped, length - skipped, err);
}

int lines_feed(struct lines *lines, const char *bytes, size_t size, struct error *err)
{
	const char *const end = bytes + size;
	const char *newline = memchr(bytes, '\n', size);
	const bool has_cr = memchr(bytes, '\r', size) != NULL;

	while (bytes < end) {
		if (newline && newline < bytes)
			newline = memchr(bytes, '\n', (size_t)(end - bytes));

		const char *cr =
			has_cr ? memchr(bytes, '\r', (size_t)((newline ? newline : end) - bytes))
			       : NULL;
		const char *stop = cr ? cr : newline;
		const bool ends_crlf = lines->after_cr && bytes == newline;

		lines->after_cr = cr != NULL;
		if (!stop)
			return hold(lines, bytes, (size_t)(end - bytes), err);
		if (!ends_crlf && (hold(lines, bytes, (size_t)(stop - bytes), err) < 0 ||
				   hand_over(lines, err) < 0))
			return -1;
		bytes = stop + 1;
	}
	return 0;
}

int lines_finish(struct lines *lines, struct error *err)
{
	return lines->held_length ? hand_over(lines, err) : 0;
}

void lines_free(struct lines *lines)
{
	free(lines->held);
	lines->held = NULL;
	lines->held_length = lines->held_capacity = 0;
}

int lines_read(int fd, const char *name, line_handler *handle, void *context, struct error *err)
{
	struct lines lines = { .handle = handle, .context = context };
	char chunk[32768];
	int rc = 0;

	for (ssize_t got = 1; got != 0 && rc == 0;) {
		got = read(fd, chunk, sizeof(chunk));
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			rc = error_from_errno(err, "cannot read %s", name);
		else if ((got ? lines_feed(&lines, chunk, (size_t)got, err)
			      : lines_finish(&lines, err)) < 0)
			rc = error_prefix(err, "%s:%zu", name, lines.number);
	}
	lines_free(&lines);
	return rc;
}
