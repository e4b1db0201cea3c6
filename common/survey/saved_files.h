/* A survey of saved text in place of a machine. Needs expat and zlib, which only gpu-nhc links. */
#pragma once

#include "model/explanation.h"
#include "survey/setup.h"

/* `names` is NULL-terminated, and "-" is standard input. A file that is not recognised is an error,
 * unless another is a job's log. There is at least one node. Free the explanation whatever the
 * result.
 */
int saved_files_explain(char *const *names, const struct setup *setup,
			struct explanation *explanation, struct error *err);

/* The same, for text that must be of one node. Free the facts and the findings whatever the result.
 */
int saved_files_judge(char *const *names, const struct setup *setup, struct facts *facts,
		      struct findings *findings, struct error *err);
