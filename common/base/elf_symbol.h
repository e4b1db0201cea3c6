/* Looking into a shared object without loading it. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* The value of a 32-bit constant that the object exports. It must be for this kind of machine. */
int elf_read_constant(const char *path, const char *name, uint32_t *value, struct error *err);
