/* One file system. Each has a reader of its own, as asking a dead server never returns. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

struct search {
	const char *path;
	bool found;
};

/* "SOURCE PLACE TYPE ...". An automounter's own entry stays when its server is gone. */
static int match_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct search *search = context;
	const char *place = strsep(&line, " ") ? strsep(&line, " ") : NULL;

	search->found |=
		place && line && strcmp(place, search->path) == 0 && !text_after(line, "autofs ");
	return 0;
}

static int64_t in_kib(fsblkcnt_t blocks, const struct statvfs *status)
{
	return (int64_t)((double)blocks * (double)status->f_frsize / 1024);
}

/* The way through "/." makes an automounter mount it. */
static void ask(struct mount *mount)
{
	struct statvfs status;
	char inside[PATH_MAX];

	TEXT_FORMAT(inside, "%s/.", mount->name);
	if (statvfs(inside, &status) < 0) {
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
	if (status.f_files)
		mount->free_inodes =
			fact_of(status.f_favail > INT64_MAX ? INT64_MAX : (int64_t)status.f_favail);
}

static void read_mount(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct facts part = { 0 };
	struct mount *mount = facts_add_mount(&part, reader->path);
	struct search search = { .path = reader->path };
	char resolved[PATH_MAX];

	if (root->live) {
		ask(mount);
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
