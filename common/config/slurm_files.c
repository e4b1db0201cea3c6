#include "config/slurm_files.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "base/trust.h"

#define MOST_INCLUDES 32
#define INCLUDE "include"

struct reading {
	const struct slurm_file_reader *reader;
	const char *slurm_conf;
	int includes;
	char logical[16384]; /* lines that end with a backslash continue */
};

static int read_line(void *context, char *line, size_t length, struct error *err);

static int read_file(struct reading *reading, const char *name, struct error *err)
{
	const struct slurm_file_reader *reader = reading->reader;
	const char *slash = strrchr(reading->slurm_conf, '/');
	const int folder_length =
		slash && name[0] != '/' ? (int)(slash - reading->slurm_conf) + 1 : 0;
	char path[PATH_MAX];
	char end_of_file[] = "";

	if (!TEXT_FORMAT(path, "%.*s%s", folder_length, reading->slurm_conf, name))
		return error_set(err, "the path of %.80s is too long", name);
	reading->logical[0] = '\0';
	if (reading->includes++ > MOST_INCLUDES)
		return error_set(err, "more than %d files are included", MOST_INCLUDES);
	if (reader->on_file && reader->on_file(reader->context, path, err) < 0)
		return -1;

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
	reading->reader->on_line(reading->reader->context, line);
	reading->logical[0] = '\0';
	return 0;
}

int slurm_file_read(const char *slurm_conf, const char *name,
		    const struct slurm_file_reader *reader, struct error *err)
{
	struct reading reading = { .reader = reader, .slurm_conf = slurm_conf };

	return read_file(&reading, name, err);
}

/* Slurm allows space around '=', and quotes around a value. */
static const char *take_word(char **rest, const char *enders)
{
	char *word = *rest + strspn(*rest, " \t=");
	const bool quoted = *word == '"';
	char *end = word + quoted + strcspn(word + quoted, quoted ? "\"" : enders);

	*rest = end + (*end != '\0');
	*end = '\0';
	return word + quoted;
}

bool slurm_file_next_pair(char **rest, const char **key, const char **value)
{
	if (!**rest)
		return false;
	*key = take_word(rest, " \t=");
	*value = take_word(rest, " \t");
	return true;
}

struct user_search {
	char name[LOGIN_NAME_MAX];
	uid_t uid;
};

static void take_user(void *context, char *line)
{
	struct user_search *search = context;

	for (const char *key, *value; slurm_file_next_pair(&line, &key, &value);)
		if (strcasecmp(key, "SlurmUser") == 0)
			TEXT_FORMAT(search->name, "%s", value);
}

static int trust_file(void *context, const char *path, struct error *err)
{
	return trust_path_of_user(path, ((const struct user_search *)context)->uid, err);
}

uid_t slurm_file_user(const char *slurm_conf)
{
	struct user_search named = { .name = "" };
	struct error err;
	int64_t number = 0;

	/* An include that cannot be followed, as one with %c, may come after the name. */
	slurm_file_read(slurm_conf, basename(slurm_conf),
			&(struct slurm_file_reader){ take_user, NULL, &named }, &err);

	const struct passwd *account = named.name[0] ? getpwnam(named.name) : NULL;

	if (!account && text_to_integer(named.name, &number) && number > 0 && number < UINT32_MAX)
		account = getpwuid((uid_t)number);
	if (!account)
		return 0;

	/* Read again, now that it is known whose the files may be. */
	struct user_search trusted = { .uid = account->pw_uid };

	if (slurm_file_read(slurm_conf, basename(slurm_conf),
			    &(struct slurm_file_reader){ take_user, trust_file, &trusted },
			    &err) < 0 &&
	    err.code != ENOENT)
		return 0;
	return strcmp(named.name, trusted.name) == 0 ? trusted.uid : 0;
}
