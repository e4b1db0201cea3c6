/* The settings that would expect a node's hardware as it is now. */
#pragma once

#include "model/facts.h"

/* Patterns for all of its keys. */
#define BASELINE_KEYS                                                                             \
	"gpu.count gpu.nvlink pci.*_width pci.*_speed ib.ports ib.rate ib.rate.* eth.ports "      \
	"eth.speed.* host.cpus host.memory gpu.power_limit gpu.ecc_mode ib.pkey host.nvme_count " \
	"host.numa_nodes host.swap host.clock_sync gpu.driver_version gpu.firmware_version "      \
	"ib.firmware_version"

/* An object of strings. */
json_t *baseline_to_json(const struct facts *facts);
