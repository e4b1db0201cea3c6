/* What a job's own output says of its failure, and what follows from that. */
#pragma once

#include "model/benchmarks.h"

#define JOB_LOG_CHECK "job.log"
#define QUOTE_SIZE 148

enum job_cause { CAUSE_UNKNOWN, CAUSE_PROGRAM, CAUSE_NETWORK, CAUSE_HARDWARE };

/* From the least telling to the most. */
enum error_role {
	ROLE_ENDED,  /* a launcher says that a process has ended */
	ROLE_WAITED, /* for another rank, which was gone or silent */
	ROLE_VAGUE,  /* the rank's own error, unless the rank also waited */
	ROLE_OWN,
};

/* A process of the job, as far as the log shows it. */
struct sender {
	struct fact rank;
	struct fact task;   /* the launcher's number */
	struct fact device; /* its GPU's number, or its rank on its host */
	struct pci_address pci;
	char host[HOST_NAME_SIZE];
};

/* A line of the input. */
struct position {
	const char *file;
	size_t line;
	size_t order; /* among the lines of all files */
};

/* What a rule of conf/job-rules.json makes of a line. */
struct error_meaning {
	enum job_cause cause;
	enum error_role role;
	enum action action;
	const char *text; /* follows the sender's name */
	const char *advice;
};

/* The first line in which one sender matched one rule. */
struct job_error {
	const struct error_meaning *meaning;
	struct sender sender;
	struct position position;
	struct fact time_ms; /* in its year, by the sender's clock */
	char quote[QUOTE_SIZE];
};

struct senders {
	LIST_OF(struct sender);
};

struct job_log {
	struct {
		LIST_OF(struct job_error);
	} errors;
	struct senders ranks;      /* by rank; one that the log does not place has none */
	struct senders tasks;      /* by task; only `host` is set */
	int64_t size;              /* of NCCL's largest communicator, or 0 */
	struct sender first_ended; /* says the launcher */
	bool has_torchrun;         /* so a task is no rank */
	bool recognised;           /* some line bore a rank's marks */
};

struct job_verdict {
	const struct job_error *first; /* NULL if the log shows no error */
	struct sender sender;          /* its own, with what the rest of the log adds */
	bool placed_by_launcher;       /* the error's line names nobody */
	size_t also_failed;            /* other senders with errors of their own */
	size_t waited;                 /* senders that only waited */
	size_t silent;                 /* ranks without any error, where most have one */
	struct sender first_silent;
};

static inline bool sender_is_known(const struct sender *sender)
{
	return fact_measured(sender->rank) || fact_measured(sender->task) ||
	       fact_measured(sender->device) || sender->host[0];
}
