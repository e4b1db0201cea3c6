/* What the same small training has given on each GPU. */
#pragma once

#include "model/facts.h"
#include "model/load.h"

struct training_result {
	enum load_end end; /* LOAD_OK if it took every step, whatever the loss */
	bool started;
	bool finite;
	double first_loss;
	double last_loss;
	double tokens_per_s;
	char digest[24];
	char error[MESSAGE_SIZE / 2]; /* unless the end is LOAD_OK */
};

struct training_results {
	LIST_OF(struct training_result);
};

struct trainings {
	struct gpu *const *gpus;         /* NULL for the processor */
	size_t count;                    /* 1 for the processor */
	struct training_result *results; /* the latest of each */
	int starts[MOST_DEVICES];
};

/* The median tokens/s of the other GPUs of this one's model; 0 if none has a rate. */
double trainings_peer_rate(const struct trainings *all, size_t gpu);
