/* Judging what saved text has told of its hosts and of a job. */
#pragma once

#include "model/explanation.h"
#include "survey/setup.h"

/* Drops the nodes of which nothing is known, but leaves one. */
void saved_nodes_judge(struct explanation *explanation, const struct setup *setup);
