/* What the parsers of ethtool's output share. */
#pragma once

#include "parse/format.h"

/* Choose the name for output that gives none: the one that the tool was given, or a new one. */
void ethtool_name_interface(struct parse_context *context, char name[FORMAT_ARGUMENT_SIZE]);
