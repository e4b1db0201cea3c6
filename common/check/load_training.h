/* The verdicts of `probe train`. Sound GPUs of one model agree in every bit. */
#pragma once

#include "check/check.h"
#include "model/trainings.h"

/* A failed test counts only if it recurs. */
#define STARTS_TO_JUDGE 2

/* Whether its latest result, set beside those of the others, is a pass. */
bool training_has_passed(const struct trainings *all, size_t gpu);

void load_judge_trainings(const struct evidence *evidence, const struct trainings *all,
			  struct findings *findings);
