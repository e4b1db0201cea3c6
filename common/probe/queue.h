/* The node's place among the cluster's nodes, from slurm.conf and with no call to the controller.
 */
#pragma once

#include <jansson.h>

#include "policy/schedule.h"

/* `settings` are the controller's. */
struct test_queue queue_find_place(const struct config *config, const json_t *settings);
