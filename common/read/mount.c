/* One path and its file system. Each has a reader of its own, as asking a dead server never
 * returns. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

struct search {
	const char *path;
	struct mount *mount;
	bool found;
};

/* "SOURCE PLACE TYPE OPTIONS ...". An automounter's own entry stays when its server is gone. Of
 * several mounts in one place, the last is the one that is seen. */
static int match_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct search *search = context;
	struct mount *mount = search->mount;
	const char *source = strsep(&line, " ");
	const char *place = strsep(&line, " ");
	const char *type = strsep(&line, " ");
	const char *options = strsep(&line, " ");

	if (!options || strcmp(place, search->path) != 0 || strcmp(type, "autofs") == 0)
		return 0;
	search->found = true;
	TEXT_COPY(mount->type, type);
	TEXT_COPY(mount->source, source);
	TEXT_COPY(mount->options, options);
	mount->entry_cut = strlen(source) >= sizeof(mount->source) ||
			   strlen(options) >= sizeof(mount->options);
	return 0;
}

static int64_t in_kib(fsblkcnt_t blocks, const struct statvfs *status)
{
	return (int64_t)((double)blocks * (double)status->f_frsize / 1024);
}

static struct fact count_of(fsfilcnt_t inodes)
{
	return fact_of(inodes > INT64_MAX ? INT64_MAX : (int64_t)inodes);
}

/* The way through "/." makes an automounter mount it. */
static void ask_file_system(struct mount *mount)
{
	struct statvfs status;
	char inside[PATH_MAX];

	TEXT_FORMAT(inside, "%s/.", mount->name);
	if (statvfs(inside, &status) < 0 &&
	    (errno != ENOTDIR || statvfs(mount->name, &status) < 0)) {
		if (attribute_failure().state == FACT_UNREADABLE)
			mount->answers = fact_of(false);
		TEXT_COPY(mount->trouble, strerror(errno));
		return;
	}
	mount->answers = fact_of(true);
	if (status.f_flag & ST_RDONLY)
		return;
	mount->size_kib = fact_of(in_kib(status.f_blocks, &status));
	mount->free_kib = fact_of(in_kib(status.f_bavail, &status));
	if (status.f_bfree > status.f_bavail)
		mount->reserved_kib = in_kib(status.f_bfree - status.f_bavail, &status);
	if (status.f_files) {
		mount->inodes = count_of(status.f_files);
		mount->free_inodes = count_of(status.f_favail);
	}
}

/* Writable means that root could write it: only a read-only file system prevents that. So the
 * verdict is the same whoever asks. */
static void ask_file(struct mount *mount)
{
	static const mode_t types[] = { S_IFREG, S_IFDIR, S_IFCHR, S_IFBLK, S_IFSOCK, S_IFIFO };
	struct stat status;
	int64_t traits = 0;

	if (stat(mount->name, &status) < 0) {
		mount->exists =
			errno == ENOENT || errno == ENOTDIR ? fact_of(false) : fact_unreadable();
		TEXT_COPY(mount->trouble, strerror(errno));
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		traits |= (int64_t)((status.st_mode & S_IFMT) == types[i]) << i;

	const bool frozen = (traits & (FILE_REGULAR | FILE_DIRECTORY)) &&
			    fact_true(mount->answers) && !fact_measured(mount->size_kib);

	traits |= status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH) ? FILE_EXECUTABLE : 0;
	traits |= frozen ? 0 : FILE_WRITABLE;
	traits |= status.st_mode & S_ISVTX ? FILE_STICKY : 0;
	traits |= status.st_size > 0 ? FILE_NONEMPTY : 0;
	mount->exists = fact_of(true);
	mount->traits = traits;
}

static void read_mount(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct facts part = { 0 };
	struct mount *mount = facts_add_mount(&part, reader->path);
	struct search search = { .path = reader->path, .mount = mount };
	char resolved[PATH_MAX];

	if (root->live) {
		ask_file_system(mount);
		ask_file(mount);
		search.path = realpath(reader->path, resolved) ? resolved : reader->path;
	}
	mount->mounted = sysroot_read_lines(root, match_line, &search, "proc/mounts") < 0
				 ? attribute_failure()
				 : fact_of(search.found);
	reader_send(reader, &part);
}

static void mount_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct mount *mount = facts_add_mount(reader->source->facts, reader->path);

	if (!mount)
		return;
	fact_missed(&mount->exists);
	if (trouble->broke_down)
		fact_missed(&mount->mounted);
	else
		mount->answers = fact_of(false);
	TEXT_COPY(mount->trouble, trouble->why.text);
}

struct reader mount_reader(const char *path)
{
	struct reader reader = { .read = read_mount, .missed = mount_missed, .from_no_file = true };

	TEXT_COPY(reader.path, path);
	TEXT_FORMAT(reader.name, "mount %s", reader.path);
	return reader;
}
