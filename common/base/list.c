#include "base/list.h"

#include <stdio.h>
#include <string.h>

void *must_allocate(void *pointer)
{
	if (!pointer) {
		fputs("gpu-nhc: out of memory\n", stderr);
		abort();
	}
	return pointer;
}

void *list_grow(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count == *capacity) {
		*capacity = count ? count * 2 : 8;
		items = must_allocate(reallocarray(items, *capacity, item_size));
	}
	memset((char *)items + count * item_size, 0, item_size);
	return items;
}
