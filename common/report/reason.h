/* Drain reasons: "gpu-nhc: gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot". */
#pragma once

#include "state/state.h"

struct reason {
	char text[REASON_SIZE];
};

/* A finding in one line. The device and the fault come first, as sinfo -R shows 20 characters. */
struct reason reason_describe(const struct finding *finding);

/* A command that must pass, like "probe sweep"; or empty. */
struct awaited {
	char text[24];
};

/* The command whose findings have this check's name; empty for a free check. */
struct awaited reason_awaiting(const char *check);

/* The reason of a probe's hold. */
struct reason reason_for_probe(const char *probe);

/* What a reason says in brackets at its end. Slurm keeps it when a diskless node forgets all, and
 * every node can count the degraded drains against the cluster-wide limit. */
struct reason_marks {
	enum hold hold;
	bool reboot_asked;
	int64_t offences; /* shown with a repeat offender's hold, and with a reboot */
	int64_t window_s; /* likewise with that hold; it is not read back */
	bool degraded;
	struct awaited awaited;
	bool probing; /* only read back */
};

/* The reason, without marks, for a drain that `lead` and so many `others` call for. */
struct reason reason_format(const struct finding *lead, size_t others);

/* `reason` with these marks in place of its own, and of whatever Slurm has appended to it. */
struct reason reason_mark(const char *reason, struct reason_marks marks);

/* A reason that is not ours has none. */
struct reason_marks reason_read_marks(const char *reason);

bool reason_is_ours(const char *reason);

/* Read back the name and the address of the device that a reason of ours starts with. The address
 * is unknown if the reason has none, and the name may then be any first word. */
struct device reason_device(const char *reason);

bool reason_same_device(const char *a, const char *b);
