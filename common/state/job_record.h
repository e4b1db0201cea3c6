/* What a node knows of one try of one job. */
#pragma once

#include <limits.h>

#include "model/facts.h"
#include "model/job.h"

enum moment { MOMENT_START, MOMENT_DURING, MOMENT_END };

extern const char *const moment_names[];

/* A finding that bears on the job. */
struct incident {
	struct finding finding;
	enum moment when;
	enum blame blame;
	bool lethal;         /* enough to end a job, as against slowing it */
	bool doubtful;       /* the blame is only the likelier one */
	int64_t wedged_runs; /* of its user's jobs that ended so, if that is why they are blamed */
	/* Tells it from others of its check and device: a counter's name, or a kernel rule's text.
	 */
	char source[MESSAGE_SIZE];
	int64_t count;
	int64_t told;   /* what `count` was when the user last heard of it */
	bool reported;  /* as a hit, to the admin */
	bool announced; /* and to the user, while the job ran */
};

/* A GPU, a NIC, or a PCIe function on the way to one. */
struct job_part {
	struct device device;
	char model[MODEL_SIZE];
	struct tallies start; /* its counters in the prolog */
	struct tallies rises;
};

struct job_record {
	struct job job;
	char sluid[16]; /* Slurm's name for this try, from 25.11 on; or empty */
	char node[HOST_NAME_MAX + 1];
	char boot_id[BOOT_ID_SIZE];
	int64_t started; /* wall-clock seconds; 0 if no prolog ran */
	int64_t ended;   /* likewise; 0 while it runs */
	struct fact start_uptime_s;
	struct fact log_mark; /* the first kernel record after the prolog */
	bool refused;
	bool responded; /* job.response has been carried out, or found impossible */
	bool warned_of_corruption;
	struct job_devices devices;
	struct pci_set shared;      /* the GPUs that another job had at the same time */
	struct pci_set cuda_passed; /* in the deep check */
	struct {
		LIST_OF(struct job_part);
	} parts;
	struct {
		LIST_OF(struct incident);
	} incidents;
	struct notes notes;
};

void job_record_free(struct job_record *record);

/* The part in that place, which is added if need be. Adding invalidates pointers to others. */
struct job_part *job_record_part(struct job_record *record, const struct device *device);

json_t *job_record_to_json(const struct job_record *record);

/* err->code is ENOTSUP for a later format. Call job_record_free whatever the result. */
int job_record_from_json(struct job_record *record, const json_t *document, struct error *err);
