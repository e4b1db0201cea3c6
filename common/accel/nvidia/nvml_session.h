/* Reading GPUs through NVML. A session is a child that has started the library, and reads one GPU
 * for each request. Starting it opens its GPUs, which takes seconds without persistence mode; so
 * all GPUs share one session, and it lasts from the first reading of a run to the last.
 *
 * A session that stalls is left running, and each GPU that it still owes gets a session of its own.
 * The first answer counts. So a hung GPU is named and hides no other, and a slow one loses nothing.
 */
#pragma once

#include "read/reader.h"

struct nvml_session;

/* All zeroes is the empty set. It must not move while a session is open. */
struct nvml_sessions {
	LIST_OF(struct nvml_session *);
	const struct source *source; /* of the reading in progress */
	struct pci_set owed;
	struct deadline asked;
	int64_t starting_ms; /* the longest that a session took to start GPUs, in this reading */
};

/* Begin to read these GPUs into source->facts. Other readers may run meanwhile. */
void nvml_sessions_ask(struct nvml_sessions *sessions, const struct source *source,
		       const struct pci_set *gpus);

/* Wait for the answers; a GPU without one becomes unreadable. For as long as the driver is seen to
 * start GPUs, the deadline moves on, but not past `latest`. Returns by how many milliseconds. */
int64_t nvml_sessions_await(struct nvml_sessions *sessions, struct deadline deadline,
			    struct deadline latest);

/* Whether this process is one of them, and so has GPUs open on our behalf. */
bool nvml_sessions_include(const struct nvml_sessions *sessions, pid_t pid);

/* End them all. One that is stuck is added to source->earlier. */
void nvml_sessions_close(struct nvml_sessions *sessions, const struct source *source);

/* nvml.c: the session's child. It sends the driver's facts once the library has started, and then a
 * GPU's for each struct pci_address that it receives, until the other end hangs up. */
void nvml_serve(const struct reader *reader, const struct pci_set *gpus);
