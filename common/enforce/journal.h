/* Telling the admin what was done: the history, the evidence of a drain, and notify.command. */
#pragma once

#include "enforce/outcome.h"
#include "report/metrics.h"

/* Does nothing for a run without events. Trouble is logged, and changes no verdict. `job` may be
 * NULL. */
void journal_publish(const struct setup *setup, const struct job *job, struct outcome *outcome);

/* After a health run: replace the file that node_exporter reads. */
void journal_write_metrics(const struct config *config, const struct outcome *outcome,
			   const struct run_figures *run);
