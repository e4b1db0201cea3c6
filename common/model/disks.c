#include "model/disks.h"

#include <string.h>

#include "base/text.h"
#include "model/facts.h"

static const struct field disks_fields[] = {
	FIELD(struct disks, filesystems_listed, "filesystems_listed", FIELD_FACT),
	FIELD(struct disks, filesystems_trouble, "filesystems_trouble", FIELD_TEXT),
	FIELD(struct disks, controllers_listed, "nvme_listed", FIELD_FACT),
	{ 0 },
};

#define FILESYSTEM(member, type) FIELD(struct filesystem, member, #member, type)
static const struct field filesystem_fields[] = {
	FILESYSTEM(name, FIELD_TEXT),      FILESYSTEM(type, FIELD_TEXT),
	FILESYSTEM(device, FIELD_TEXT),    FILESYSTEM(disk_gone, FIELD_BOOL),
	FILESYSTEM(shut_down, FIELD_FACT), FILESYSTEM(forced_read_only, FIELD_BOOL),
	FILESYSTEM(errors, FIELD_FACT),    { 0 },
};

#define NVME(member, type) FIELD(struct nvme, member, #member, type)
static const struct field nvme_fields[] = {
	NVME(name, FIELD_TEXT),        NVME(pci, FIELD_PCI),       NVME(serial, FIELD_TEXT),
	NVME(state, FIELD_TEXT),       NVME(warnings, FIELD_FACT), NVME(used_percent, FIELD_FACT),
	NVME(counters, FIELD_TALLIES), NVME(trouble, FIELD_TEXT),  { 0 },
};

void disks_free(struct disks *disks)
{
	LIST_FREE(&disks->filesystems);
	LIST_FREE(&disks->controllers);
}

struct filesystem *disks_add_filesystem(struct disks *disks, const char *device)
{
	LIST_EACH (known, &disks->filesystems)
		if (strcmp(known->device, device) == 0)
			return known;
	if (disks->filesystems.count == MOST_DEVICES)
		return NULL;

	struct filesystem *filesystem = LIST_APPEND(&disks->filesystems);

	TEXT_COPY(filesystem->device, device);
	return filesystem;
}

struct nvme *disks_add_nvme(struct disks *disks, const char *name)
{
	LIST_EACH (known, &disks->controllers)
		if (strcmp(known->name, name) == 0)
			return known;
	if (disks->controllers.count == MOST_DEVICES)
		return NULL;

	struct nvme *nvme = LIST_APPEND(&disks->controllers);

	TEXT_COPY(nvme->name, name);
	return nvme;
}

struct device nvme_device(const struct nvme *nvme)
{
	struct device device = host_device(nvme->name);

	device.pci = nvme->pci;
	TEXT_COPY(device.part, nvme->serial);
	TEXT_COPY(device.serial, nvme->serial);
	return device;
}

/* One of a fabric has no state here, and neither has one whose reader hung at once. */
struct fact disks_count_nvme(const struct disks *disks)
{
	int64_t count = 0;

	if (!fact_measured(disks->controllers_listed))
		return disks->controllers_listed;
	LIST_EACH (nvme, &disks->controllers) {
		if (!nvme->state[0] && nvme->warnings.state == FACT_UNREADABLE)
			return fact_unreadable();
		count += nvme->state[0] && !text_matches_glob("dead deleting*", nvme->state);
	}
	return fact_of(count);
}

void disks_encode(json_t *document, const struct disks *disks)
{
	codec_encode(document, disks_fields, disks);
	LIST_EACH (filesystem, &disks->filesystems)
		codec_append(document, "filesystems",
			     codec_encode(json_object(), filesystem_fields, filesystem));
	LIST_EACH (nvme, &disks->controllers)
		codec_append(document, "nvme", codec_encode(json_object(), nvme_fields, nvme));
}

static int decode_record(const json_t *object, const struct field *fields, void *record,
			 struct error *err)
{
	if (!record)
		return error_set(err, "more than %d devices of one kind", MOST_DEVICES);
	return codec_decode(object, fields, record, err);
}

static int merge_filesystem(void *disks, const json_t *object, struct error *err)
{
	struct filesystem key = { 0 };

	if (codec_decode(object, filesystem_fields, &key, err) < 0)
		return -1;
	return decode_record(object, filesystem_fields, disks_add_filesystem(disks, key.device),
			     err);
}

static int merge_nvme(void *disks, const json_t *object, struct error *err)
{
	struct nvme key = { 0 };

	if (codec_decode(object, nvme_fields, &key, err) < 0)
		return -1;
	return decode_record(object, nvme_fields, disks_add_nvme(disks, key.name), err);
}

int disks_merge(struct disks *disks, const json_t *document, struct error *err)
{
	if (codec_decode(document, disks_fields, disks, err) < 0 ||
	    codec_each(document, "filesystems", merge_filesystem, disks, err) < 0)
		return -1;
	return codec_each(document, "nvme", merge_nvme, disks, err);
}
