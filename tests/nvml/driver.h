/* A stand-in for NVIDIA's kernel driver, under NVIDIA's real library. It takes the place of the
 * simulated node's libnvidia-ml.so.1, brings the real one in as a dependency, and answers that
 * library's opens and ioctls from the node's knobs. It shows what the library does with a driver's
 * answers, not what a GPU would answer. */
#pragma once

#include <nvtypes.h>

#include "../sim/knobs.h"

struct card {
	char address[sizeof(struct gpu_name)];
	NvU32 id;
	NvU32 minor;
	NvU8 bus;
	NvBool attached;
};

extern struct card cards[MOST_GPUS];
extern unsigned int card_count;

/* Answer one control call. `card` is NULL for a call on the whole driver. Returns its status. */
NvU32 control_answer(struct card *card, NvU32 command, void *parameters);

/* The library's C functions, as the driver would make them behave. */
void driver_find_cards(void);
int driver_open(const char *path, int flags, int mode);
int driver_close(int fd);
int driver_ioctl(int fd, unsigned long request, void *argument);

/* The minor that /dev/nvidiaN or /dev/nvidiactl has, or -1 for any other path. */
int driver_minor(const char *path);
