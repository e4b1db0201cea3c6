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

/* Read everything in scope; or, given `again`, only that. The new reading takes the place of the
 * earlier one, but for what it fails to read. `asked` is as in struct survey_request.
 * Returns by how many milliseconds the deadline moved towards `latest`, as GPUs had to be started.
 */
int64_t condition_read(const struct source *source, const struct selection *again,
		       const char *const *asked, struct deadline deadline, struct deadline latest);
