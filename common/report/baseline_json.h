/* The settings that would expect a node's hardware as it is now. */
#pragma once

#include "model/facts.h"

/* Patterns for all of its keys. */
#define BASELINE_KEYS                                                                        \
	"gpu.count gpu.nvlink pci.*_width pci.*_speed ib.ports ib.rate ib.rate.* eth.ports " \
	"eth.speed.* host.cpus host.memory"

/* An object of strings. */
json_t *baseline_to_json(const struct facts *facts);
