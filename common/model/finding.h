/* A check's verdict on one device. Passes are findings too: only a pass clears a fault. */
#pragma once

#include "base/list.h"
#include "model/device.h"

#define CHECK_NAME_SIZE 40
#define MESSAGE_SIZE 200
#define SWITCH_CHECK "pci.switch"
#define LEFTOVERS_CHECK "gpu.leftovers"
#define CUDA_CHECK "gpu.cuda"
#define PROBE_PREFIX "probe."
#define SWEEP_CHECK PROBE_PREFIX "sweep"
#define NETWORK_SWEEP_CHECK PROBE_PREFIX "network"
#define GPU_TEST_CHECK PROBE_PREFIX "cuda"
#define RDMA_CHECK PROBE_PREFIX "rdma"
#define TRAIN_CHECK PROBE_PREFIX "train"
/* Those that the health program runs by itself. */
#define AUTOMATIC_CHECKS GPU_TEST_CHECK " " SWEEP_CHECK
#define FLEET_CHECK PROBE_PREFIX "fleet"
#define SITE_PROBE_CHECK "site.probe"

/* From best to worst. */
enum status { STATUS_OK, STATUS_WARN, STATUS_UNKNOWN, STATUS_FAIL };

/* From the least work to the most. */
enum action { ACTION_NONE, ACTION_CONFIGURE, ACTION_RESET_GPU, ACTION_REBOOT, ACTION_REPAIR };

enum severity {
	SEVERITY_DEGRADED, /* drains within the cluster-wide limit, and never kills a job */
	SEVERITY_BROKEN,   /* jobs would fail or compute wrongly */
};

/* What is not in order just after a boot, and may yet come up. */
enum training {
	TRAINING_NONE,
	TRAINING_PERHAPS,  /* a warning: nothing says that it ever will */
	TRAINING_EXPECTED, /* would be a failure later */
};

/* Whose doing it is, when something happens during a job. */
enum blame { BLAME_UNCLEAR, BLAME_APPLICATION, BLAME_HARDWARE };

extern const char *const blame_names[];
extern const char *const status_names[];
extern const char *const action_names[];
extern const char *const severity_names[];

/* One run of a job. A requeue starts another, and a heterogeneous job goes by its first id. */
struct job_run {
	int64_t id; /* 0 for none */
	int64_t restarts;
	int64_t uid;
};

struct finding {
	char check[CHECK_NAME_SIZE];
	enum status status;
	struct device device;
	char message[MESSAGE_SIZE];
	enum action action;
	enum severity severity;
	bool raised;     /* it is broken only because check.NAME says so */
	bool event;      /* happened once, as against a state that can be read again */
	int64_t quiet_s; /* of a rate: it is over when it has not recurred for so long */
	bool on_bus;     /* a failing PCIe switch above the device would look like this */
	bool excused;    /* not the hardware's doing, so a drain for it is no offence */
	bool like_reset; /* a GPU that is being reset looks like this for a moment */
	bool fleeting;   /* counts only if a second reading agrees */
	uint64_t boots;  /* in a saved log, host_boot_bit of each boot that had it; else 0 */
	enum training training;
	struct job_run during;  /* that had the GPU when this befell it */
	struct pci_set affects; /* the GPUs and NICs behind a switch, or the GPUs nearest a NIC */
};

struct findings {
	LIST_OF(struct finding);
};

extern const struct field finding_fields[];

static inline bool finding_needs_confirming(const struct finding *finding)
{
	return finding->status == STATUS_FAIL && finding->fleeting;
}

/* A degraded state, which must last before it drains. */
static inline bool finding_may_flicker(const struct finding *finding)
{
	return !finding->event && finding->severity == SEVERITY_DEGRADED;
}

static inline bool job_run_same(struct job_run a, struct job_run b)
{
	return a.id && a.id == b.id && a.restarts == b.restarts;
}

/* Whether both come from the same check on the same place. */
bool finding_same_subject(const struct finding *a, const struct finding *b);

/* The worst finding on the subject of `like`, or NULL. */
const struct finding *findings_worst_like(const struct findings *findings,
					  const struct finding *like);

/* Or for a reset of its GPU, which a reboot includes. */
bool finding_calls_for_reboot(const struct finding *finding);

/* Make a failure or an `unknown` a mere warning, and append `why` to its message. */
void finding_only_warn(struct finding *finding, const char *why);

enum status findings_status(const struct findings *findings);

/* Whether `cause` blames a switch for `symptom`, which people then see only as a part of it. */
bool finding_explains(const struct finding *cause, const struct finding *symptom);
bool findings_explain(const struct findings *causes, const struct finding *symptom);
