/* Turning what tools have printed into facts. */
#pragma once

#include "read/tool.h"

/* Parse a tool that has exited into `told`. Returns whether its output was recognised, and
 * otherwise fills tool->trouble. */
bool tool_parse(struct tool *tool, const struct source *source, struct facts *told);

/* Add from `told` what the node's facts lack. A device that a direct reader would have listed, and
 * did not, is left out. */
void tool_facts_adopt(struct facts *facts, struct facts *told);

/* Add the runs of an entry: one, or one for each device that its "each" names. */
void tools_add_each(struct tools *tools, const struct source *source, const json_t *entry);

/* Whether the node has what the entry's "needs" names. */
bool tool_applies(const struct source *source, const json_t *entry);
