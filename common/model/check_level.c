#include "model/check_level.h"

#include <stddef.h>

const char *const check_level_names[] = { "basic", "deep", "off", NULL };
