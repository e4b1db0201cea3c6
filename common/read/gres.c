#include "read/gres.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

#define MOST_INCLUDES 32
#define INCLUDE "include"

struct reading {
	struct gres_conf *conf;
	const char *slurm_conf;
	int includes;
	char logical[16384]; /* lines that end with a backslash continue */
};

static int read_line(void *context, char *line, size_t length, struct error *err);

static int read_file(struct reading *reading, const char *name, struct error *err)
{
	const char *slash = strrchr(reading->slurm_conf, '/');
	const int folder_length =
		slash && name[0] != '/' ? (int)(slash - reading->slurm_conf) + 1 : 0;
	char path[PATH_MAX];
	char end_of_file[] = "";

	TEXT_FORMAT(path, "%.*s%s", folder_length, reading->slurm_conf, name);
	reading->logical[0] = '\0';
	if (reading->includes++ > MOST_INCLUDES)
		return error_set(err, "more than %d files are included", MOST_INCLUDES);

	const int fd = file_open_regular(path, err);

	if (fd < 0)
		return -1;

	const int rc = lines_read(fd, path, read_line, reading, err);

	close(fd);
	return rc < 0 ? -1 : read_line(reading, end_of_file, 0, err);
}

static int read_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	struct reading *reading = context;

	line[strcspn(line, "#")] = '\0';
	text_trim(line);

	const size_t used = strlen(line);
	const bool continues = used && line[used - 1] == '\\';

	if (!TEXT_APPEND(reading->logical, "%.*s", (int)(used - continues), line))
		return error_set(err, "the line is too long");
	if (continues)
		return 0;
	line = text_trim(reading->logical);
	if (strncasecmp(line, INCLUDE, strlen(INCLUDE)) == 0 &&
	    isspace((unsigned char)line[strlen(INCLUDE)]))
		return read_file(reading, text_trim(line + strlen(INCLUDE)), err);
	gres_conf_line(reading->conf, line);
	reading->logical[0] = '\0';
	return 0;
}

int read_gres_conf(const char *slurm_conf, struct gres_conf *conf, struct error *err)
{
	struct reading reading = { .conf = conf, .slurm_conf = slurm_conf };

	return read_file(&reading, "gres.conf", err);
}
