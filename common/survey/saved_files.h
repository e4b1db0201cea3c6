/* A survey of saved text in place of a machine: several files, read and judged as one node. Needs
 * expat and zlib, which only gpu-nhc links. */
#pragma once

#include "survey/setup.h"

/* `names` is NULL-terminated, and "-" is standard input. A file that is not recognised is an error.
 * Free the facts and the findings whatever the result. */
int saved_files_judge(char *const *names, const struct setup *setup, struct facts *facts,
		      struct findings *findings, struct error *err);
