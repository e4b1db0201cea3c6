/* Telling the admin what was done: the history, the evidence of a drain, the record in Slurm, and
 * notify.command. */
#pragma once

#include "enforce/outcome.h"
#include "report/metrics.h"

/* A health run, for which `job` is NULL, also tries again what notify.command has failed on.
 * Errors are logged, and change no verdict. */
void journal_publish(const struct setup *setup, const struct job *job, struct outcome *outcome);

/* After a health run: replace the file that node_exporter reads. */
void journal_write_metrics(const struct config *config, const struct outcome *outcome,
			   const struct run_figures *run);
