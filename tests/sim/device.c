#include "device.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "knobs.h"

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static long long number(const char *gpu, const char *knob)
{
	long long value = 0;

	knob_number(gpu, knob, &value);
	return value;
}

/* The files are plain ones, as making a device needs root. So here the kernel's rule for devices is
 * applied by hand: none opens through a mount with "nodev". */
static bool is_hidden(int fd)
{
	struct statvfs mount;
	struct statx file;

	return statx(fd, "", AT_EMPTY_PATH, 0, &file) == 0 &&
	       (file.stx_attributes & STATX_ATTR_MOUNT_ROOT) && fstatvfs(fd, &mount) == 0 &&
	       (mount.f_flag & ST_NODEV);
}

static void set_number(const char *folder, const char *knob, long long value)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", knobs_folder(), folder, knob);

	FILE *file = fopen(path, "we");

	if (file) {
		fprintf(file, "%lld\n", value);
		fclose(file);
	}
}

/* The start goes on in the driver, whether or not anybody waits for it. */
static void begin_start(const char *gpu, long long takes_ms, bool in_turn)
{
	const int turn = open(knobs_folder(), O_RDONLY | O_CLOEXEC);

	flock(turn, LOCK_EX);

	const long long free_at = in_turn ? number(".", "busy_until") : 0;
	const long long started_at = (free_at > now_ms() ? free_at : now_ms()) + takes_ms;

	set_number(".", "busy_until", started_at);
	set_number(gpu, "started_at", started_at);
	knobs_append("starts", gpu);
	close(turn);
}

/* Each open holds a shared lock, so whoever gets the lock to itself is the GPU's first user. */
int device_open(struct gpu_file *device, const char *gpu, bool in_turn)
{
	const long long start_ms = number(gpu, "start_ms");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/../dev/nvidia%lld", knobs_folder(), number(gpu, "minor"));
	/* As root the library makes a file that is missing. */
	*device = (struct gpu_file){ gpu, open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666) };
	if (device->fd < 0)
		return -1;
	if (is_hidden(device->fd)) {
		close(device->fd);
		errno = EACCES;
		return device->fd = -1;
	}
	knobs_append("opens", gpu);
	if (start_ms && flock(device->fd, LOCK_EX | LOCK_NB) == 0)
		begin_start(gpu, start_ms, in_turn);
	flock(device->fd, LOCK_SH);
	return 0;
}

int device_await(const struct gpu_file *device)
{
	const long long started_at = number(device->gpu, "started_at");
	long long ignored = 0;

	for (long long left; (left = started_at - now_ms()) > 0;)
		poll(NULL, 0, (int)left);
	return (int)knob_number(device->gpu, "open", &ignored);
}

bool device_is_probing_fabric(const char *gpu)
{
	const long long probe_ms = number(gpu, "probe_ms");

	return probe_ms && now_ms() < number(gpu, "started_at") + probe_ms;
}
