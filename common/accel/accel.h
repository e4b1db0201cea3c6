/* Reading the GPUs of every maker. */
#pragma once

#include "base/words.h"
#include "read/reader.h"

/* Add the readers that list the GPUs: that of the PCI bus, and those of the drivers' own lists. */
void accel_add_list_readers(struct readers *readers);

/* Once they have run: a GPU that one complete list lacks is missing from it, whatever the others
 * say. */
void accel_compare_lists(struct facts *facts);

/* Why the GPU's own driver shows it to be none of our business, or NULL. */
const char *accel_why_set_aside(const struct source *source, const struct gpu *gpu);

/* One reading of the GPUs' health. */
struct accel_reading {
	const struct source *source;
	struct readers *readers; /* gains theirs, which the caller runs */
	struct pci_set gpus;
	bool explore; /* no GPU is known, but a container or a snapshot may show some to a library
		       */
};

/* Its three steps: before the readers start, while they run, and after they have ended. The second
 * returns by how many milliseconds the deadline has moved, toward `latest`, as GPUs were started.
 */
void accel_start_reading(const struct accel_reading *reading);
int64_t accel_await_reading(const struct accel_reading *reading, struct deadline deadline,
			    struct deadline latest);
void accel_finish_reading(const struct accel_reading *reading, struct deadline deadline);

/* Put the GPU as it now is into a snapshot that is being made, so that the snapshot is judged
 * as the node was. */
void accel_update_recording(const struct source *source, struct gpu *gpu);

/* Add the catalogue entries whose tools must say what could not be read directly. */
void accel_name_tools(const struct facts *facts, struct words *entries);

/* Whether the tools of the maker with this name have GPUs to ask, and may open them. */
bool accel_tools_apply(const struct source *source, const char *vendor_name);

/* Append how its maker's `visible_variable` names the GPU. */
void accel_name_visible(const struct facts *facts, const struct gpu *gpu, struct words *names);

/* In the child that loads the GPU, and as often as it likes. What cannot be read is absent. */
struct gpu_sample accel_sample(const struct source *source, const struct gpu *gpu);

/* Whose the processes are, on each GPU for which that is due. */
bool gpu_processes_are_due(const struct source *source, const struct gpu *gpu);
struct reader gpu_processes_reader(void);
