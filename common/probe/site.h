/* The site's long scripts, run as a probe. */
#pragma once

#include "probe/probe.h"

extern const struct probe site_probe;
