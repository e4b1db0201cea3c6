#include "base/proc_stat.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

int64_t process_stat_field(const char *fields, enum stat_field number)
{
	int64_t value = 0;

	for (int at = 3; fields && at < (int)number; at++)
		fields = strchr(fields + 1, ' ');
	return fields && text_leading_integer(fields + 1, &value) ? value : 0;
}

int64_t process_start_time(pid_t pid)
{
	char path[64];
	char stat_line[1024] = "";

	TEXT_FORMAT(path, "/proc/%d/stat", (int)pid);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -1;

	const ssize_t got = read(fd, stat_line, sizeof(stat_line) - 1);
	/* The name before it may hold anything, so fields count from the last parenthesis. */
	const char *field = got > 0 ? strrchr(stat_line, ')') : NULL;

	close(fd);
	if (!field || text_after(field, ") Z") || text_after(field, ") X"))
		return -1;
	return process_stat_field(field + 1, STAT_START_TIME);
}

int64_t process_open_files(pid_t pid)
{
	char path[64];
	int64_t count = 0;

	TEXT_FORMAT(path, "/proc/%d/fd", (int)pid);

	DIR *files = opendir(path);

	if (!files)
		return 0;
	for (const struct dirent *entry; (entry = readdir(files));)
		count += entry->d_name[0] != '.';
	closedir(files);
	return count;
}
