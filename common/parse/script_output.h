/* What a site's script has printed, to the one line that says what is wrong. */
#pragma once

#include "model/facts.h"

/* For a script that has exited. LBNL NHC and dcgmi have exit statuses and output of their own,
 * which are translated to those of any other script. */
void script_take_exit(struct script *script, const char *output, int exit_status);

/* For one that has not. `why` is the message, unless NHC has named the check that hung. */
void script_take_trouble(struct script *script, const char *output, const char *why,
			 bool timed_out);
