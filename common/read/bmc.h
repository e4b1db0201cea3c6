/* Commands to the node's own BMC, through the kernel's IPMI driver. Only for a reader's child. */
#pragma once

#include <stddef.h>

#include "base/deadline.h"
#include "base/error.h"
#include "model/fact.h"

#define BMC_DEVICE "/dev/ipmi0"

/* Completion codes. */
#define BMC_DONE 0x00
#define BMC_INVALID_COMMAND 0xc1
#define BMC_NOT_PRESENT 0xcb

struct bmc {
	int fd;
	long sequence;
	struct deadline deadline; /* for every answer */
};

struct bmc_request {
	uint8_t netfn;
	uint8_t command;
	uint8_t lun;
	uint8_t data[6];
	uint8_t length;
};

struct bmc_answer {
	uint8_t code;
	uint8_t data[32]; /* what follows the code, padded with zeroes */
	size_t length;
};

/* The fact is true if the device is open, absent if there is none or it is not ours to open, and
 * else unreadable, with `err` filled. It stays open until the child ends. */
struct fact bmc_open(struct bmc *bmc, struct deadline deadline, struct error *err);

/* Returns 0 if the BMC has answered, with whichever code. It is an error if it stays silent, or
 * says that it cannot answer now. */
int bmc_ask(struct bmc *bmc, struct bmc_request request, struct bmc_answer *answer,
	    struct error *err);
