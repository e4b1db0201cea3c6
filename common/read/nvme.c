/* One NVMe controller. Each has a reader of its own, as a command to a sick one cannot be killed.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/nvme_ioctl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

#define GET_LOG_PAGE 0x02
#define SMART_LOG 0x02
#define ALL_NAMESPACES 0xffffffff

struct smart_log {
	uint8_t critical_warning;
	uint8_t temperature_and_spare[4];
	uint8_t percentage_used;
	uint8_t other_counts[154];
	uint64_t media_errors[2]; /* little-endian */
	uint8_t rest[336];
};

_Static_assert(sizeof(struct smart_log) == 512, "the log is one page of 512 bytes");

/* The command has the kernel's own timeout, as one that runs out resets the controller. */
static void read_smart_log(struct nvme *nvme)
{
	struct smart_log log = { 0 };
	struct nvme_admin_cmd command = { .opcode = GET_LOG_PAGE,
					  .nsid = ALL_NAMESPACES,
					  .addr = (uintptr_t)&log,
					  .data_len = sizeof(log),
					  .cdw10 = (sizeof(log) / 4 - 1) << 16 | SMART_LOG };
	char path[PATH_MAX];

	TEXT_FORMAT(path, "/dev/%s", nvme->name);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const int status = fd < 0 ? -1 : ioctl(fd, NVME_IOCTL_ADMIN_CMD, &command);

	/* A positive status is the controller's refusal: virtual disks may have no such log. EAGAIN
	 * is a reset that began just now. */
	if (status < 0 && errno != EAGAIN) {
		nvme->warnings = attribute_failure();
		TEXT_COPY(nvme->trouble, strerror(errno));
	} else if (status == 0 && log.critical_warning == UINT8_MAX) {
		nvme->warnings = fact_unreadable();
		TEXT_COPY(nvme->trouble, "it is all ones");
	} else if (status == 0) {
		const uint64_t errors = le64toh(log.media_errors[0]);

		nvme->warnings = fact_of(log.critical_warning);
		nvme->used_percent = fact_of(log.percentage_used);
		if (!log.media_errors[1] && errors <= INT64_MAX)
			tallies_set(&nvme->counters, "nvme_media_errors", fact_of((int64_t)errors));
	}
	if (fd >= 0)
		close(fd);
}

static const char *attribute(const struct reader *reader, const char *name, char text[NAME_MAX])
{
	sysroot_read(reader->source->root, text, NAME_MAX, "sys/class/nvme/%s/%s", reader->path,
		     name);
	return text_trim(text);
}

static void send_nvme(const struct reader *reader, const struct nvme *nvme)
{
	struct facts part = { 0 };

	*LIST_APPEND(&part.disks.controllers) = *nvme;
	reader_send(reader, &part);
}

static void read_nvme(const struct reader *reader)
{
	struct nvme nvme = { 0 };
	char text[NAME_MAX];

	/* What befalls a fabric's controller is the target's doing, or the network's. */
	if (strcmp(attribute(reader, "transport", text), "pcie") != 0)
		return;
	TEXT_COPY(nvme.name, reader->path);
	pci_parse(attribute(reader, "address", text), &nvme.pci);
	TEXT_COPY(nvme.serial, attribute(reader, "serial", text));
	TEXT_COPY(nvme.state, attribute(reader, "state", text));
	send_nvme(reader, &nvme);
	if (reader->source->root->live && strcmp(nvme.state, "live") == 0) {
		read_smart_log(&nvme);
		send_nvme(reader, &nvme);
	}
}

static void nvme_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct nvme *nvme = disks_add_nvme(&reader->source->facts->disks, reader->path);

	if (nvme) {
		fact_missed(&nvme->warnings);
		TEXT_COPY(nvme->trouble, trouble->why.text);
	}
}

struct reader nvme_reader(const char *name)
{
	struct reader reader = { .read = read_nvme, .missed = nvme_missed, .from_no_file = true };

	TEXT_COPY(reader.path, name);
	TEXT_FORMAT(reader.name, "nvme %s", reader.path);
	return reader;
}
