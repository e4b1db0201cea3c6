/* The steps of probe_execute, which the automatic tests take too. Private to probe/. */
#pragma once

#include "probe/probe.h"

/* For a run whose setup and probe are set. It must then stay in its place until it is closed. */
void probe_run_open(struct probe_run *run);
void probe_run_close(struct probe_run *run);

/* With the node reserved: read it afresh, and fail if it cannot be loaded now. */
int probe_run_get_ready(struct probe_run *run, struct error *err);

/* Returns whether the findings are valid; if not, run->stop says why. */
bool probe_run_load(struct probe_run *run);
