/* The kernel's taint flags. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* One letter for each bit, from bit 0. */
#define TAINT_LETTERS "PFSRMBUDAWCIOELKXTNJ"

/* The mask of `letters`, each of which is in TAINT_LETTERS. */
int64_t taint_mask(const char *letters);

/* Append a description such as "M (machine check), D (oops)". */
void taint_describe(char *text, size_t size, int64_t mask);
