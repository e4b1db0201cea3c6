/* Reading the condition of the devices in scope. Private to survey/. */
#pragma once

#include "read/reader.h"

/* What a second reading covers, beside the PCIe links. */
struct selection {
	struct pci_set gpus;
	bool ports;
	bool interfaces;
	bool mounts;
};

/* Read everything in scope; or, given `again`, only that, in place of its earlier reading.
 * `asked` is as in struct survey_request. */
void condition_read(const struct source *source, const struct selection *again,
		    const char *const *asked, struct deadline deadline);

/* Apart from the rest, so that a hung device cannot make a mount look dead for want of time. */
void condition_read_mounts(const struct source *source, struct deadline deadline);
