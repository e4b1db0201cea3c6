/* Growable arrays and allocation. Running out of memory aborts: the programs are short-lived,
 * and the plugin, which must never exit, does not use these. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

/* The members of a list of `type`. All zeroes is the empty list. */
#define LIST_OF(type) \
	type *items;  \
	size_t count; \
	size_t capacity

/* Append a zeroed item and return it. Pointers to earlier items become invalid. */
#define LIST_APPEND(list)                                                           \
	((list)->items = list_grow((list)->items, (list)->count, &(list)->capacity, \
				   sizeof(*(list)->items)),                         \
	 &(list)->items[(list)->count++])

#define LIST_EACH(item, list)                                  \
	for (__typeof__(*(list)->items) *item = (list)->items; \
	     item && item < (list)->items + (list)->count; item++)

/* Remove each `item` for which `condition` holds, keeping the order of the rest. */
#define LIST_REMOVE_IF(item, list, condition)                   \
	do {                                                    \
		size_t kept_ = 0;                               \
		LIST_EACH (item, list)                          \
			if (!(condition))                       \
				(list)->items[kept_++] = *item; \
		(list)->count = kept_;                          \
	} while (0)

#define LIST_SORT(list, compare)                                                              \
	do {                                                                                  \
		if ((list)->count > 1)                                                        \
			qsort((list)->items, (list)->count, sizeof(*(list)->items), compare); \
	} while (0)

#define LIST_FREE(list) \
	(free((list)->items), (list)->items = NULL, (list)->count = (list)->capacity = 0)

/* Make room for item number `count` and zero it. Use LIST_APPEND. */
void *list_grow(void *items, size_t count, size_t *capacity, size_t item_size)
	__attribute__((returns_nonnull));

/* Return `pointer`, fresh from an allocator, or abort if it is NULL. */
void *must_allocate(void *pointer) __attribute__((returns_nonnull));
