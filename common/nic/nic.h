/* Reading the fabric's NICs, of every family. */
#pragma once

#include "read/reader.h"

/* Which ports there are. That is cheap. */
struct reader nic_list_reader(void);

/* The condition of those in scope. That takes firmware commands, which can hang. */
struct reader nic_ports_reader(void);
