/* Telling the admin what was done: the history, the evidence of a drain, and notify.command. */
#pragma once

#include "enforce/outcome.h"

/* Does nothing for a run without events. Trouble is logged, and changes no verdict. `job` may be
 * NULL. */
void journal_publish(const struct setup *setup, const struct job *job, struct outcome *outcome);
