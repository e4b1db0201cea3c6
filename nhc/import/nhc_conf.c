/* The lines of nhc.conf, as NHC's loader sees them. It reads with the shell's `read`, so a
 * backslash joins two lines, and any other backslash is dropped, even inside quotes. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "import.h"

struct reading {
	struct nhc_lines *lines;
	size_t number;
	struct words pieces; /* of a line that is being continued */
	bool has_target;
};

static void drop_backslashes(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		from += *from == '\\' && from[1];
		*to++ = *from;
	}
	*to = '\0';
}

static void add_line(struct reading *reading, const char *text)
{
	struct nhc_line *line = LIST_APPEND(reading->lines);
	char *plain = must_allocate(strdup(text));

	line->number = reading->number + 1 - reading->pieces.count;
	line->text = must_allocate(strdup(text));
	drop_backslashes(plain);

	char *bars = strstr(plain, "||");

	if (bars) {
		*bars = '\0';
		line->target = must_allocate(strdup(text_trim(plain)));
		line->command = must_allocate(strdup(text_trim(bars + 2)));
		reading->has_target = true;
	}
	free(plain);
}

static void finish_line(struct reading *reading)
{
	char *joined = words_join(&reading->pieces, "");
	const char *text = text_trim(joined);

	if (text[0] && text[0] != '#')
		add_line(reading, text);
	free(joined);
	words_free(&reading->pieces);
}

static int read_line(void *context, char *text, size_t length, struct error *err)
{
	struct reading *reading = context;
	size_t backslashes = 0;

	reading->number++;
	if (strlen(text) != length)
		return error_set(err, "the line holds a NUL byte; save the file as UTF-8 text");
	while (backslashes < length && text[length - 1 - backslashes] == '\\')
		backslashes++;
	words_add(&reading->pieces, "%.*s", (int)(length - backslashes % 2), text);
	if (backslashes % 2 == 0)
		finish_line(reading);
	return 0;
}

int nhc_conf_read(struct nhc_lines *lines, const char *path, struct error *err)
{
	struct reading reading = { .lines = lines };
	const char *name = NULL;
	const int fd = file_open_input(path, &name, err);

	if (fd < 0)
		return -1;

	const int rc = lines_read(fd, name, read_line, &reading, err);

	close(fd);
	finish_line(&reading);
	if (rc == 0 && lines->count && !reading.has_target)
		return error_set(err, "%s is no nhc.conf: no line has the form 'HOSTS || CHECK'",
				 name);
	return rc;
}

void nhc_conf_free(struct nhc_lines *lines)
{
	LIST_EACH (line, lines) {
		line_free_results(line);
		free(line->text);
		free(line->target);
		free(line->command);
		free(line->hosts);
	}
	LIST_FREE(lines);
}
