/* gpu-kit: holds gpu-nhc against nvidia-smi and PyTorch on a machine that has a real GPU. */
#pragma once

#include <stdio.h>

#include "base/child.h"
#include "base/text_buffer.h"
#include "base/words.h"
#include "model/facts.h"
#include "options.h"
#include "survey/setup.h"

/* Also the exit status. */
enum result { RESULT_SAME, RESULT_DIFFERS, RESULT_NOT_COMPARED };

struct kit {
	const char *folder;       /* that the kit was unpacked to */
	const char *library_path; /* for the kit's own loader */
	const char *work;         /* private: the config and the state */
	const char *report;       /* the folder of everything that is sent */
	struct kit_options options;
	/* Only a probe's config lets it see Slurm, and so the node's jobs. */
	char config[PATH_MAX], probe_config[PATH_MAX];
	struct setup *setup, *beside_slurm;
	struct facts facts; /* as the comparison read them */
	FILE *summary;
	FILE *details;
};

/* A program that has been run. The caller frees `text`. */
struct ran {
	char *text; /* standard output and error; never NULL */
	int status; /* -1 if it crashed or ran out of time, which `text` then ends with */
	double ms;
};

/* `variables` are more "NAME=value" for its environment, or NULL. Each list ends with NULL. */
struct ran kit_run_program(const char *const *argv, const char *const *variables,
			   struct deadline deadline);

/* The same for one of the kit's own, which is given the kit's config. */
struct ran kit_run_own(const struct kit *kit, const char *const *argv, const char *const *variables,
		       struct deadline deadline);

/* The steps of kit_run_own, for what must be done while it runs. The program must not move. */
struct program {
	const char *const *argv;
	const char *const *variables;
	struct child child;
	struct text_buffer output;
	double began_ms;
};

void kit_start_own(const struct kit *kit, struct program *program, const char *const *argv,
		   const char *const *variables);
bool kit_await(struct program *program, struct deadline deadline); /* whether it has ended */
struct ran kit_finish(struct program *program, struct deadline deadline);

/* On a terminal only. */
void kit_show_progress(const char *format, ...) PRINTF_LIKE(1);

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The steps. Each writes to the summary and the details. */
enum result kit_compare(struct kit *kit, struct deadline deadline);
bool kit_time_prolog(const struct kit *kit, struct deadline deadline);
