/* The job that a hook runs for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/pci_address.h"

struct job {
	int64_t id;
	const char *gres_indexes; /* SLURM_JOB_GPUS, such as "0,3"; NULL without GPUs */
	bool multi_node;
};

/* What a survey found the job to hold. */
struct job_devices {
	struct pci_set gpus;
	struct pci_set nics; /* nearest to those GPUs */
};
