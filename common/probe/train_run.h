/* Running train_step.py, and reading what it says. */
#pragma once

#include "probe/probe.h"

#define PYTHON "python3"
#define PYTORCH_SOURCE "install PyTorch, and set probe.path to the folder of its python3"

struct training_result {
	bool started;
	bool done;
	bool stuck; /* it hung on this device, and cannot be killed */
	bool finite;
	double first_loss;
	double last_loss;
	double tokens_per_s;
	char digest[24];
	char error[MESSAGE_SIZE / 2]; /* why it is not done */
};

/* Train on each of the GPUs, or on the processor if there are none, and fill in as many `results`.
 * Fails if PyTorch is not there, or does not see the GPUs. */
int training_run(struct probe_run *run, struct gpu *const *gpus, size_t count,
		 struct training_result *results, struct error *err);
