/* The GPU test, the sweep and the site's probes, which the health program starts by itself. */
#pragma once

#include "policy/schedule.h"
#include "survey/setup.h"

/* It returns at once, and again in each process that has run them. */
void probe_test_in_background(struct setup *setup, enum test_occasion occasion);
