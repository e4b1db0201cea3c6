/* What is done to a running job when one of its devices breaks: --gpu-fault. The plugin links
 * this, so it needs only libc. */
#pragma once

#include <stdbool.h>

enum response_kind { RESPONSE_TELL, RESPONSE_REQUEUE, RESPONSE_CANCEL, RESPONSE_SIGNAL };

extern const char *const response_names[];

/* Those that a program can catch, and that Slurm gives no meaning of its own. */
#define RESPONSE_SIGNALS "USR1 USR2 TERM INT HUP QUIT ABRT ALRM URG XCPU"

struct response {
	enum response_kind kind;
	char signal[8]; /* one of RESPONSE_SIGNALS, or empty */
};

#define MOST_MOVES 3

/* Why a job is only told, though it asked for more. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_DOUBT,       /* the device may be another job's */
	OBSTACLE_NOT_MOVABLE, /* srun, salloc or --no-requeue */
	OBSTACLE_CRON,        /* Slurm would skip the run, or switch the crontab's entry off */
	OBSTACLE_MOVES,       /* it has had MOST_MOVES */
};

struct response_text {
	char text[16];
};

/* As in "requeue" or "signal:USR1". The signal may be in lower case, and may start with SIG. */
bool response_parse(const char *text, struct response *response);
struct response_text response_format(const struct response *response);
