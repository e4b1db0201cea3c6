#include "probe/site.h"
