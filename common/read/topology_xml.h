/* A topology that lstopo saved. */
#pragma once

#include "base/text_buffer.h"
#include "model/facts.h"

/* Add its GPUs and fabric NICs, placed. hwloc runs in a child, as bad XML can crash it. */
int topology_xml_read(struct text_buffer *xml, struct facts *facts, struct error *err);
