/* Host names to Slurm's short form: n1, n2, n3 and n7 become "n[1-3,7]". */
#pragma once

#include "base/words.h"

/* Sorts `names`, which must all differ. The caller frees the result. */
char *hosts_fold(struct words *names);

/* The list on lines of about `width`, each of which is a host list itself: "n[1-3],\nn[7]". The
 * caller frees the result. */
char *hosts_wrap(const char *list, size_t width);
