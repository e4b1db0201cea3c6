/* What a site requires by name: services, processes, modules, mounts, files and free space. Lines
 * with different labels add up, so that a section can add to what all nodes need. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "model/device.h"
#include "model/host.h"

#define PATTERN_SIZE 256

/* A number, or a share of some whole. */
struct portion {
	int64_t amount;
	bool percent;
};

/* The key of each kind, which is also the name of its check. */
extern const char *const requirement_keys[REQUIREMENT_KINDS];

/* One name or path of one line. Several lines may have the same, and all of them hold. */
struct requirement {
	char label[DEVICE_NAME_SIZE]; /* of its line; empty for the plain key */
	char name[DEVICE_NAME_SIZE];

	/* Of a mount. Each word of `options` must match one of the mount's. */
	char type[PATTERN_SIZE];
	char source[PATTERN_SIZE];
	char options[PATTERN_SIZE];

	int64_t traits;       /* of a file: enum file_trait */
	struct portion least; /* KiB, or inodes */
	bool if_mounted;      /* that limit holds only where the path is a mount point */
};

struct requirements {
	LIST_OF(struct requirement);
};

/* Whether `text` matches a shell pattern, or any of several that '|' or spaces divide. */
bool requirement_matches(const char *patterns, const char *text);

/* Whether no earlier requirement has this one's name. */
bool requirement_is_first(const struct requirements *all, const struct requirement *requirement);
