/* Turning what tools have printed into facts. */
#pragma once

#include "read/tool.h"

#define SMI_QUERY_ENTRY "nvidia_smi_q"

/* Parse a tool that has exited into `told`. Returns whether its output was recognised, and
 * otherwise fills tool->trouble. */
bool tool_parse(struct tool *tool, const struct source *source, struct facts *told);

/* Add from `told` what the node's facts lack. A device that a direct reader would have listed, and
 * did not, is left out. */
void tool_facts_adopt(struct facts *facts, struct facts *told);
