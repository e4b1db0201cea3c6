#include "model/taint.h"

#include <string.h>

#include "base/text.h"

static const char *const meanings[sizeof(TAINT_LETTERS) - 1] = {
	"proprietary module",
	"module force-loaded",
	"out of specification",
	"module force-unloaded",
	"machine check",
	"bad page",
	"set by user space",
	"oops",
	"ACPI table overridden",
	"kernel warning",
	"staging driver",
	"firmware workaround",
	"out-of-tree module",
	"unsigned module",
	"soft lockup",
	"live patch",
	"set by the distribution",
	"randomised structs",
	"in-kernel test",
	"fwctl debug write",
};

int64_t taint_mask(const char *letters)
{
	int64_t mask = 0;

	for (size_t bit = 0; bit < ARRAY_SIZE(meanings); bit++)
		if (strchr(letters, TAINT_LETTERS[bit]))
			mask |= (int64_t)1 << bit;
	return mask;
}

void taint_describe(char *text, size_t size, int64_t mask)
{
	const char *separator = "";

	for (size_t bit = 0; bit < 63; bit++) {
		if (!(mask >> bit & 1))
			continue;
		if (bit < ARRAY_SIZE(meanings))
			text_append(text, size, "%s%c (%s)", separator, TAINT_LETTERS[bit],
				    meanings[bit]);
		else
			text_append(text, size, "%sbit %zu", separator, bit);
		separator = ", ";
	}
}
