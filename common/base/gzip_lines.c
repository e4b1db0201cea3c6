#include "base/gzip_lines.h"

#include <string.h>
#include <zlib.h>

#include "base/list.h"

/* Plain text passes through zlib as it is. */
int gzip_lines_read(int fd, const char *name, line_handler *handle, void *context, bool *cut_short,
		    struct error *err)
{
	struct lines lines = { .handle = handle, .context = context };
	gzFile file = must_allocate(gzdopen(fd, "rb"));
	char chunk[32768];
	int code = Z_OK;
	int got = 1;
	int rc = 0;

	while (rc == 0 && got > 0) {
		got = gzread(file, chunk, sizeof(chunk));
		if ((got > 0 ? lines_feed(&lines, chunk, (size_t)got, err)
			     : lines_finish(&lines, err)) < 0)
			rc = error_prefix(err, "%s:%zu", name, lines.number);
	}

	const char *why = gzerror(file, &code);

	/* zlib puts its own name for the file in front. */
	if (rc == 0 && got < 0)
		rc = error_set(err, "cannot read %s%s", name, why + strcspn(why, ">") + 1);
	*cut_short = code == Z_BUF_ERROR;
	lines_free(&lines);
	gzclose(file);
	return rc;
}
