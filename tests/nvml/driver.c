/* The device files and their ioctls. nvml/controls gets a line for each control call. */
#include "driver.h"

#include <class/cl0080.h>
#include <errno.h>
#include <fcntl.h>
#include <nv-ioctl.h>
#include <nv_escape.h>
#include <nvos.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../sim/device.h"

#define CONTROL_MINOR 255
#define MOST_FILES 1024
#define MOST_OBJECTS 4096
#define FIRST_HANDLE 0xd0000000U

struct card cards[MOST_GPUS];
unsigned int card_count;

static struct file {
	bool is_open;
	struct gpu_file device;
} files[MOST_FILES];

/* What the library has allocated in the driver, and on which GPU. */
static struct object {
	NvHandle handle;
	struct card *card;
} objects[MOST_OBJECTS];
static unsigned int object_count;

void driver_find_cards(void)
{
	struct gpu_name names[MOST_GPUS];

	card_count = knobs_list_gpus(names);
	for (unsigned int i = 0; i < card_count; i++) {
		long long minor = 0;

		memcpy(cards[i].address, names[i].address, sizeof(cards[i].address));
		knob_number(cards[i].address, "minor", &minor);
		cards[i].minor = (NvU32)minor;
		cards[i].bus = (NvU8)strtoul(strchr(cards[i].address, ':') + 1, NULL, 16);
		cards[i].id = (NvU32)cards[i].bus << 8;
	}
}

int driver_minor(const char *path)
{
	static const char stem[] = "/dev/nvidia";
	const char *rest = strncmp(path, stem, strlen(stem)) == 0 ? path + strlen(stem) : "";

	if (strcmp(rest, "ctl") == 0)
		return CONTROL_MINOR;
	return rest[0] && !rest[strspn(rest, "0123456789")] ? (int)strtol(rest, NULL, 10) : -1;
}

static int open_card(const struct card *card, int flags, struct gpu_file *device)
{
	if (device_open(device, card->address, !(flags & O_NONBLOCK)) < 0)
		return -1;

	const int failure = flags & O_NONBLOCK ? 0 : device_await(device);

	if (failure) {
		close(device->fd);
		errno = failure;
	}
	return failure ? -1 : device->fd;
}

int driver_open(const char *path, int flags, int mode)
{
	const int minor = driver_minor(path);
	struct gpu_file device = { .fd = -1 };
	int fd = -1;

	if (minor < 0)
		return open(path, flags, mode);
	errno = ENXIO;
	if (minor == CONTROL_MINOR)
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	for (unsigned int i = 0; i < card_count; i++)
		if (cards[i].minor == (NvU32)minor)
			fd = open_card(&cards[i], flags, &device);
	if (fd >= MOST_FILES)
		abort();
	if (fd >= 0)
		files[fd] = (struct file){ true, device };
	return fd;
}

static struct file *find_file(int fd)
{
	return fd >= 0 && fd < MOST_FILES && files[fd].is_open ? &files[fd] : NULL;
}

int driver_close(int fd)
{
	if (find_file(fd))
		files[fd].is_open = false;
	return close(fd);
}

static struct card *card_of(NvHandle handle)
{
	for (const struct object *object = objects + object_count; object-- > objects;)
		if (object->handle == handle)
			return object->card;
	return NULL;
}

static void list_cards(nv_ioctl_card_info_t *list, size_t size)
{
	memset(list, 0, size);
	for (unsigned int i = 0; i < card_count; i++)
		list[i] = (nv_ioctl_card_info_t){ .valid = NV_TRUE,
						  .gpu_id = cards[i].id,
						  .minor_number = cards[i].minor,
						  .pci_info = { .bus = cards[i].bus,
								.vendor_id = 0x10de,
								.device_id = 0x2330 } };
}

/* The call has a short and a long form, which begin alike and end in their status. */
static void allocate(NVOS21_PARAMETERS *request, size_t size)
{
	const NV0080_ALLOC_PARAMETERS *device = request->pAllocParms;

	if (object_count == MOST_OBJECTS)
		abort();
	if (!request->hObjectNew)
		request->hObjectNew = FIRST_HANDLE + object_count;
	objects[object_count] =
		(struct object){ request->hObjectNew, request->hClass == NV01_DEVICE_0
							      ? &cards[device->deviceId]
							      : card_of(request->hObjectParent) };
	object_count++;
	*(size == sizeof(*request) ? &request->status : &((NVOS64_PARAMETERS *)request)->status) =
		0;
}

static void control(NVOS54_PARAMETERS *request)
{
	struct card *card = card_of(request->hObject);
	char line[64];

	snprintf(line, sizeof(line), "%08x %s", request->cmd, card ? card->address : "-");
	knobs_append("controls", line);
	request->status = control_answer(card, request->cmd, request->params);
}

int driver_ioctl(int fd, unsigned long request, void *argument)
{
	struct file *file = find_file(fd);

	if (!file)
		return ioctl(fd, request, argument);
	switch (_IOC_NR(request)) {
	case NV_ESC_CHECK_VERSION_STR: {
		long long ignored = 0;
		const bool differs = knob_number(".", "init", &ignored) != 0;

		((nv_ioctl_rm_api_version_t *)argument)->reply = NV_RM_API_VERSION_REPLY_RECOGNIZED;
		errno = EINVAL;
		return differs ? -1 : 0;
	}
	case NV_ESC_CARD_INFO:
		list_cards(argument, _IOC_SIZE(request));
		break;
#ifdef NV_ESC_WAIT_OPEN_COMPLETE
	case NV_ESC_WAIT_OPEN_COMPLETE:
		*(nv_ioctl_wait_open_complete_t *)argument =
			(nv_ioctl_wait_open_complete_t){ -device_await(&file->device) };
		break;
#endif
	case NV_ESC_RM_ALLOC:
		allocate(argument, _IOC_SIZE(request));
		break;
	case NV_ESC_RM_FREE:
		((NVOS00_PARAMETERS *)argument)->status = 0;
		break;
	case NV_ESC_RM_CONTROL:
		control(argument);
		break;
	default:
		break;
	}
	return 0;
}
