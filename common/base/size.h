/* Sizes in bytes as nccl-tests spells them: "64M", in binary units. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)

struct size_text {
	char text[24];
};

/* From 1 byte to 1024G. */
bool size_parse(const char *text, int64_t *bytes);

/* To three digits. */
struct size_text size_format(int64_t bytes);

static inline double size_kib_in_gib(int64_t kib)
{
	return (double)kib / (double)MIB;
}
