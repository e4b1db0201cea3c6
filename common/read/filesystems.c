/* Whether the file systems on the node's own block devices still work. Nothing is written, as a
 * full or frozen one is no fault. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/block_device.h"
#include "read/readers.h"

/* None of these can be mounted in a user namespace. */
#define JUDGED_TYPES "ext2 ext3 ext4 xfs btrfs"
#define NO_SUCH_ATTRIBUTE "user.gpu-nhc.none"

/* A line of mountinfo. */
struct mount_entry {
	int64_t id;
	char device[sizeof(((struct filesystem *)0)->device)];
	char type[sizeof(((struct filesystem *)0)->type)];
	char *path;
	bool disk_gone;
	bool read_only;
	bool superblock_read_only;
	bool emergency_read_only; /* ext4 says so from Linux 6.15 on */
};

struct mount_table {
	const struct sysroot *root;
	LIST_OF(struct mount_entry);
};

/* A container may hide the whole folder. */
static bool lists_block_devices(const struct sysroot *root)
{
	struct file_names names = { 0 };

	sysroot_list(root, &names, "sys/dev/block");

	const bool any = names.count > 0;

	LIST_FREE(&names);
	return any;
}

/* Only the source names a disk that is gone, and btrfs's, which has a device number of its own. */
static void find_device(const struct sysroot *root, const char *number, const char *source,
			struct mount_entry *mount)
{
	const char *name = text_after(source, "/dev/");
	char target[PATH_MAX];

	if (sysroot_read_link(root, target, "sys/dev/block/%s", number) == 0) {
		TEXT_COPY(mount->device, basename(target));
		return;
	}
	mount->disk_gone =
		errno == ENOENT && !text_after(number, "0:") && lists_block_devices(root);
	if (name && !strchr(name, '/'))
		TEXT_COPY(mount->device, name);
	else if (text_after(source, "/dev/mapper/") &&
		 sysroot_read_link(root, target, "%s", source + 1) == 0)
		TEXT_COPY(mount->device, basename(target));
}

/* The kernel writes white space and backslashes in octal. */
static char *unescape(char *path)
{
	char *to = path;

	for (const char *from = path; *from; to++) {
		if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return path;
}

static bool split(char *text, char **words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		words[i] = strsep(&text, " ");
	return words[count - 1] != NULL;
}

/* "ID PARENT MAJOR:MINOR ROOT PATH OPTIONS [TAG...] - TYPE SOURCE SUPERBLOCK_OPTIONS" */
static int take_mount(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct mount_table *table = context;
	struct mount_entry mount = { 0 };
	char *dash = strstr(line, " - ");
	char *own[6];
	char *shared[3];

	if (!dash || !split(dash + 3, shared, ARRAY_SIZE(shared)) ||
	    !text_has_word(JUDGED_TYPES, " ", shared[0]) || !split(line, own, ARRAY_SIZE(own)) ||
	    !text_to_integer(own[0], &mount.id))
		return 0;
	find_device(table->root, own[2], shared[1], &mount);
	if (!mount.device[0])
		return 0;
	TEXT_COPY(mount.type, shared[0]);
	mount.path = must_allocate(strdup(unescape(own[4])));
	mount.read_only = text_has_word(own[5], ",", "ro");
	mount.superblock_read_only = text_has_word(shared[2], ",", "ro");
	mount.emergency_read_only = text_has_word(shared[2], ",", "emergency_ro");
	*LIST_APPEND(table) = mount;
	return 0;
}

static int take_boot_time(void *boot_s, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	if (text_after(line, "btime "))
		*(struct fact *)boot_s = attribute_number(0, text_after(line, "btime "));
	return 0;
}

static bool ext4_erred_in_this_boot(const struct sysroot *root, const char *device)
{
	const struct fact last = attribute_count(root, "sys/fs/ext4/%s/last_error_time", device);
	struct fact boot_s = fact_absent();

	sysroot_read_lines(root, take_boot_time, &boot_s, "proc/stat");
	return fact_true(last) && fact_measured(boot_s) && last.value >= boot_s.value;
}

/* After an error btrfs, and ext4 on older kernels, make the superblock read-only, and leave its
 * mounts as they were. An admin's remount also marks the mount that it names, but no other; so ext4
 * must have recorded an error, and btrfs, which has no such record, must have no read-only mount at
 * all. */
static bool is_forced_read_only(const struct mount_table *table, const struct mount_entry *first)
{
	bool any_writable = false;
	bool all_writable = true;

	LIST_EACH (mount, table) {
		if (strcmp(mount->device, first->device) == 0) {
			any_writable |= !mount->read_only;
			all_writable &= !mount->read_only;
		}
	}
	if (!first->superblock_read_only)
		return first->emergency_read_only;
	if (strcmp(first->type, "btrfs") == 0)
		return all_writable;
	return any_writable && ext4_erred_in_this_boot(table->root, first->device);
}

/* Whether `fd` is in that mount, and not in one that covers it. Its file system is not asked. */
static bool is_in_mount(int fd, const struct mount_entry *mount)
{
	char path[64];
	char text[256] = "";

	TEXT_FORMAT(path, "/proc/self/fdinfo/%d", fd);

	const int info = open(path, O_RDONLY | O_CLOEXEC);

	if (info < 0)
		return false;

	const char *id = read(info, text, sizeof(text) - 1) > 0 ? strstr(text, "mnt_id:\t") : NULL;

	close(info);
	return id && fact_is(attribute_number(0, text_after(id, "mnt_id:\t")), mount->id);
}

/* statfs ignores a shutdown, and so does ext4's stat. But ext4 and XFS both refuse to look for an
 * extended attribute then.
 *
 * Some stable kernels, 6.1 among them, only abort ext4's journal after an error, and nothing shows
 * that but a change which is refused. Removing an attribute that does not exist changes nothing,
 * but waits for the journal, so it is tried only after an error. */
static void ask(const struct sysroot *root, const struct mount_entry *mount,
		struct filesystem *filesystem)
{
	const int fd = open(mount->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char path[64];

	if (fd < 0)
		return;
	TEXT_FORMAT(path, "/proc/self/fd/%d", fd);
	if (is_in_mount(fd, mount)) {
		filesystem->shut_down =
			fact_of(getxattr(path, NO_SUCH_ATTRIBUTE, NULL, 0) < 0 && errno == EIO);
		if (!filesystem->shut_down.value && !mount->read_only &&
		    !mount->superblock_read_only && fact_true(filesystem->errors) &&
		    ext4_erred_in_this_boot(root, mount->device))
			filesystem->forced_read_only |=
				removexattr(path, NO_SUCH_ATTRIBUTE) < 0 && errno == EROFS;
	}
	close(fd);
}

/* Through the first writable mount that no other covers, or else any. */
static void ask_filesystem(const struct mount_table *table, struct filesystem *filesystem)
{
	for (int read_only = 0; read_only <= 1; read_only++)
		LIST_EACH (mount, table)
			if (!fact_measured(filesystem->shut_down) &&
			    mount->read_only == read_only &&
			    strcmp(mount->device, filesystem->device) == 0)
				ask(table->root, mount, filesystem);
}

static void list_filesystems(const struct mount_table *table, struct disks *disks)
{
	const struct sysroot *root = table->root;

	LIST_EACH (mount, table) {
		struct filesystem *filesystem = disks_add_filesystem(disks, mount->device);

		if (!filesystem || filesystem->type[0])
			continue;
		if (block_device_is_users(root, mount->device)) {
			disks->filesystems.count--;
			continue;
		}
		TEXT_COPY(filesystem->name, mount->path);
		TEXT_COPY(filesystem->type, mount->type);
		filesystem->disk_gone = mount->disk_gone;
		filesystem->forced_read_only = is_forced_read_only(table, mount);
		if (text_after(mount->type, "ext"))
			filesystem->errors =
				attribute_count(root, "sys/fs/ext4/%s/errors_count", mount->device);
	}
}

static void send_filesystem(const struct reader *reader, const struct filesystem *filesystem)
{
	struct facts part = { 0 };

	*LIST_APPEND(&part.disks.filesystems) = *filesystem;
	reader_send(reader, &part);
}

/* All are sent before any is asked, so that one which hangs hides little of the others. */
static void read_filesystems(const struct reader *reader)
{
	struct mount_table table = { .root = reader->source->root };
	struct facts part = { 0 };
	struct disks disks = { 0 };

	part.disks.filesystems_listed =
		sysroot_read_lines(table.root, take_mount, &table, "proc/self/mountinfo") < 0
			? attribute_failure()
			: fact_of(true);
	list_filesystems(&table, &disks);
	LIST_EACH (filesystem, &disks.filesystems)
		*LIST_APPEND(&part.disks.filesystems) = *filesystem;
	reader_send(reader, &part);
	LIST_EACH (filesystem, &disks.filesystems) {
		if (table.root->live && !filesystem->disk_gone)
			ask_filesystem(&table, filesystem);
		send_filesystem(reader, filesystem);
	}
	LIST_EACH (mount, &table)
		free(mount->path);
	LIST_FREE(&table);
	disks_free(&disks);
}

static void filesystems_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct disks *disks = &reader->source->facts->disks;

	fact_missed(&disks->filesystems_listed);
	LIST_EACH (filesystem, &disks->filesystems)
		fact_missed(&filesystem->shut_down);
	TEXT_COPY(disks->filesystems_trouble, trouble->why.text);
}

struct reader filesystems_reader(void)
{
	return (struct reader){ .name = "filesystems",
				.read = read_filesystems,
				.missed = filesystems_missed,
				.from_no_file = true };
}
