#include "config/plugstack.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"
#include "config/slurm_files.h"

#define MOST_FILES 256

struct reading {
	struct plugstack *stack;
	const char *file; /* that is being read */
	size_t files;
};

static int take_line(void *context, char *line, size_t length, struct error *err);

/* Slurm too passes over a file that is not there. */
static void read_stack(struct reading *reading, const char *path)
{
	const char *outer = reading->file;
	struct error ignored;
	const int fd = reading->files++ < MOST_FILES ? file_open_regular(path, &ignored) : -1;

	if (fd < 0)
		return;
	reading->file = path;
	lines_read(fd, path, take_line, reading, &ignored);
	reading->file = outer;
	close(fd);
}

/* `name` itself if it is absolute. */
static void name_beside(char path[PATH_MAX], const char *file, const char *name)
{
	const char *slash = strrchr(file, '/');

	path[0] = '\0';
	text_append(path, PATH_MAX, "%.*s%s", slash && name[0] != '/' ? (int)(slash - file) + 1 : 0,
		    file, name);
}

static void include(struct reading *reading, const char *pattern)
{
	char path[PATH_MAX];
	glob_t matches;

	name_beside(path, reading->file, pattern);
	if (glob(path, 0, NULL, &matches) != 0)
		return;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		read_stack(reading, matches.gl_pathv[i]);
	globfree(&matches);
}

static int split(char *line, char *words[MOST_PLUGSTACK_WORDS])
{
	int count = 0;

	for (char *word; count < MOST_PLUGSTACK_WORDS && (word = strsep(&line, " \t"));)
		if (word[0])
			words[count++] = word;
	return count;
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct reading *reading = context;
	struct plugstack *stack = reading->stack;
	char *words[MOST_PLUGSTACK_WORDS];

	line[strcspn(line, "#")] = '\0';

	const int count = split(line, words);

	if (count > 1 && strcmp(words[0], "include") == 0) {
		include(reading, words[1]);
	} else if (count > 1 && text_matches_glob("spank_gpu_nhc*.so", basename(words[1])) &&
		   !stack->mentions++) {
		for (int i = 0; i < count; i++)
			TEXT_APPEND(stack->line, "%s ", words[i]);
		TEXT_FORMAT(stack->found_in, "%s", reading->file);
	}
	return 0;
}

void plugstack_read(struct plugstack *stack, const char *slurm_conf, const char *named)
{
	*stack = (struct plugstack){ .mentions = 0 };
	name_beside(stack->path, slurm_conf, named[0] ? named : "plugstack.conf");
	read_stack(&(struct reading){ stack }, stack->path);
	stack->count = split(stack->line, stack->words);
}

static void take_setting(void *named, char *line)
{
	for (const char *key, *value; slurm_file_next_pair(&line, &key, &value);)
		if (strcasecmp(key, "PlugStackConfig") == 0)
			text_copy(named, PATH_MAX, value);
}

void plugstack_find(struct plugstack *stack, const char *slurm_conf)
{
	char named[PATH_MAX] = "";
	struct error ignored;

	slurm_file_read(slurm_conf, basename(slurm_conf),
			&(struct slurm_file_reader){ take_setting, NULL, named }, &ignored);
	plugstack_read(stack, slurm_conf, named);
}
