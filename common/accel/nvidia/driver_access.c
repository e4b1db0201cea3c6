#include "accel/nvidia/driver_access.h"

#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"

/* NVML allocates 52 bytes for each descriptor of the hard limit, which in a container is 2^30. */
#define MOST_OPEN_FILES 4096
/* That of nvidiactl. No GPU has it, or a higher one. */
#define CONTROL_MINOR 255

static void limit_open_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_max <= MOST_OPEN_FILES)
		return;
	limit.rlim_cur = limit.rlim_max = MOST_OPEN_FILES;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* A file that no GPU is known to have may be that of a wanted GPU whose minor is not known. */
static bool is_of_other_gpu(const struct facts *facts, const struct pci_set *wanted, int64_t minor)
{
	bool all_known = true;

	LIST_EACH (gpu, &facts->gpus) {
		if (fact_is(gpu->vendor, VENDOR_NVIDIA) && fact_is(gpu->minor, minor))
			return !pci_set_has(wanted, gpu->pci);
		all_known &= fact_measured(gpu->minor) || !pci_set_has(wanted, gpu->pci);
	}
	return all_known;
}

/* The machine's mounts and unmounts still arrive, so a reader that gets stuck pins none of them. */
static int enter_own_mounts(void)
{
	if (unshare(CLONE_NEWNS) < 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
		return -1;
	return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
}

/* Mounted over itself with "nodev", the file looks the same, so the library does not make it anew;
 * but not even root can open it. A user namespace must repeat the flags that the mount has. */
static int hide(const char *path)
{
	struct statvfs mounted;

	if (statvfs(path, &mounted) < 0 || mount(path, path, NULL, MS_BIND, NULL) < 0)
		return -1;
	return mount(NULL, path, NULL,
		     MS_REMOUNT | MS_BIND | MS_NODEV |
			     (mounted.f_flag & (ST_RDONLY | ST_NOSUID | ST_NOEXEC)),
		     NULL);
}

static int hide_under(const char *root, const struct facts *facts, const struct pci_set *wanted,
		      bool *any_hidden)
{
	char path[PATH_MAX];
	DIR *files = TEXT_FORMAT(path, "%s/dev", root) ? opendir(path) : NULL;
	int rc = 0;

	for (const struct dirent *file; files && rc == 0 && (file = readdir(files));) {
		const char *number = text_after(file->d_name, "nvidia");
		int64_t minor = 0;

		if (!number || file->d_type == DT_LNK || !text_to_integer(number, &minor) ||
		    minor < 0 || minor >= CONTROL_MINOR || !is_of_other_gpu(facts, wanted, minor) ||
		    !TEXT_FORMAT(path, "%s/dev/%s", root, file->d_name))
			continue;
		rc = !*any_hidden && enter_own_mounts() < 0 ? -1 : hide(path);
		*any_hidden |= rc == 0;
	}
	if (files)
		closedir(files);
	return rc;
}

bool driver_confine(const struct source *source, const struct pci_set *wanted, struct facts *part)
{
	const struct sysroot *root = source->root;
	bool any_hidden = false;

	limit_open_files();
	/* A library knows nothing of a sysroot, unless it came with it. */
	if (wanted &&
	    (hide_under("", source->facts, wanted, &any_hidden) < 0 ||
	     (!root->live && hide_under(root->path, source->facts, wanted, &any_hidden) < 0)) &&
	    geteuid() == 0)
		facts_note(part, "other GPUs were opened too, as they cannot be hidden: %s",
			   strerror(errno));
	return any_hidden;
}

static bool is_confidential(const struct source *source)
{
	/* For when the kernel's log cannot be read, or no longer goes back to the boot. */
	static const char *const signs[] = { "sys/devices/platform/sev-guest",
					     "sys/devices/platform/arm-cca-dev",
					     "sys/devices/virtual/misc/tdx_guest" };
	bool found = source->facts->host.memory_encrypted;

	for (size_t i = 0; i < ARRAY_SIZE(signs) && !found; i++)
		found = sysroot_has(source->root, "%s", signs[i]);
	return found;
}

/* The daemon makes its socket once it has opened the GPUs. */
bool driver_awaits_persistenced(const struct source *source, const struct gpu *gpu)
{
	return fact_is(gpu->started, false) && is_confidential(source) &&
	       !sysroot_has(source->root, "run/nvidia-persistenced/socket");
}

bool driver_any_awaits_persistenced(const struct source *source)
{
	LIST_EACH (gpu, &source->facts->gpus)
		if (driver_awaits_persistenced(source, gpu))
			return true;
	return false;
}
