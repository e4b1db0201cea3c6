/* Drain reasons: "gpu-nhc: gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot". */
#pragma once

#include "state/state.h"

struct reason {
	char text[REASON_SIZE];
};

/* A finding in one line. The device and the fault come first, as sinfo -R shows 20 characters. */
struct reason reason_describe(const struct finding *finding);

/* The reason for a drain that `lead` and so many `others` call for. A degraded lead is marked,
 * so that every node can count such drains against the cluster-wide limit. */
struct reason reason_format(const struct finding *lead, size_t others);

bool reason_is_ours(const char *reason);
bool reason_is_degraded(const char *reason);

/* Read back the name and the address of the device that a reason of ours starts with. The address
 * is unknown if the reason has none, and the name may then be any first word. */
struct device reason_device(const char *reason);
