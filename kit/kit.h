/* gpu-kit: holds gpu-nhc against nvidia-smi on a machine that has a real GPU. */
#pragma once

#include <stdio.h>

#include "base/deadline.h"
#include "base/words.h"
#include "model/facts.h"
#include "survey/setup.h"

/* Also the exit status. */
enum result { RESULT_SAME, RESULT_DIFFERS, RESULT_NOT_COMPARED };

struct kit {
	const char *folder;       /* that the kit was unpacked to */
	const char *library_path; /* for the kit's own loader */
	const char *work;         /* private: the config and the state */
	const char *report;       /* the folder of everything that is sent */
	char config[PATH_MAX];
	struct setup *setup;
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

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The steps. Each writes to the summary and the details. */
enum result kit_compare(struct kit *kit, struct deadline deadline);
bool kit_time_prolog(const struct kit *kit, struct deadline deadline);
