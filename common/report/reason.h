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

/* The command whose findings have this check's name; empty for a passive check. */
struct awaited reason_awaiting(const char *check);

/* The reason of a probe's hold. */
struct reason reason_for_probe(const char *probe);

/* What a reason says in brackets at its end. Slurm keeps it when a diskless node forgets all, and
 * every node can count the degraded drains against the cluster-wide limit. */
struct reason_marks {
	struct job_run during; /* so that other nodes can tell a program that wedges GPUs */
	enum hold hold;
	bool reboot_asked;
	int64_t offences; /* shown with a repeat offender's hold, and with a reboot */
	int64_t window_s; /* likewise with that hold; it is not read back */
	bool degraded;
	struct awaited awaited;
	bool probing; /* only read back */
};

/* The reason for a drain that `lead` and so many `others` call for. */
struct reason reason_format(const struct finding *lead, size_t others, struct reason_marks marks);

/* A reason as Slurm shows it, taken apart. One that is not ours has only a body. */
struct reason_parts {
	struct reason body;  /* all before the marks */
	struct reason fault; /* the device's name, if it has one, and the message */
	/* The address is unknown if the reason has none, and the name may then be any first word.
	 */
	struct device device;
	enum action remedy;
	struct reason_marks marks;
};

struct reason_parts reason_parse(const char *reason);
struct reason_marks reason_read_marks(const char *reason);

/* What follows the device's name. */
const char *reason_message(const struct reason_parts *parts);

/* A reason that Slurm shows, with these marks in place of its own and of all that follows them. */
struct reason reason_mark(const char *reason, struct reason_marks marks);

/* Slurm appends what it does later to any reason, as in " : reboot issued". */
struct reason reason_without_slurms_words(const char *reason);

bool reason_is_ours(const char *reason);

bool reason_same_device(const char *a, const char *b);
