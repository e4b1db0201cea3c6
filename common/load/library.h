/* Finding a shared library that root may load, without loading it. */
#pragma once

#include "read/source.h"

struct library {
	const char *key;        /* of the config, which names it outright */
	const char *configured; /* that key's value */
	const char *sonames;    /* separated by spaces, the newest first */
};

/* Look in probe.environment's LD_LIBRARY_PATH, and then where packages install. Under a sysroot
 * only the config counts, as this machine's libraries know nothing of those GPUs. */
int library_find(const struct source *source, const struct library *library, char path[PATH_MAX],
		 struct error *err);

/* Whether dlopen may find a library of this name, as far as that can be told without loading it. */
bool library_is_known_to_loader(const char *soname);
