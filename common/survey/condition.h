/* Reading the condition of the devices in scope. Private to survey/. */
#pragma once

#include "read/reader.h"

/* What a second reading covers, beside the PCIe links. */
struct selection {
	struct pci_set gpus;
	bool ports;
};

/* Whether GPU facts come from a driver, as against a snapshot's recording. */
bool condition_asks_driver(const struct source *source);

/* Read everything in scope; or, given `again`, only that, in place of its earlier reading. */
void condition_read(const struct source *source, const struct selection *again,
		    struct deadline deadline);
