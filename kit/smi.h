/* What nvidia-smi says, word for word. This shares nothing with common/parse/, so that a mistake
 * there cannot hide a difference. */
#pragma once

#include "base/deadline.h"
#include "base/list.h"
#include "base/pci_address.h"

struct smi_value {
	struct pci_address gpu; /* unknown for one of the driver's */
	char name[160]; /* after its headings, like "ECC Errors/Volatile/DRAM Correctable" */
	char text[128];
};

struct smi {
	LIST_OF(struct smi_value);
	char *query; /* all that `nvidia-smi -q` printed */
	char *rest;  /* and the other commands, each after its command line */
};

/* `nvidia-smi -q`, then what that lacks: names that start with "NVLink/" and "Query/". Each GPU
 * also gets an "Access". */
void smi_read(struct smi *smi, struct deadline deadline);
void smi_free(struct smi *smi);
