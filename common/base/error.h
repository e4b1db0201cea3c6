/* Functions that can fail return -1 (or NULL) and describe the failure here. Whoever gives up
 * logs it, once. */
#pragma once

#include "base/macros.h"

struct error {
	int code; /* an errno value, or 0 when the failure has none */
	char text[768];
};

/* Each of these returns -1, so that a caller can `return error_set(...)`. */
int error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Like error_set, followed by errno's description. */
int error_from_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Put "CONTEXT: " in front of the error that `err` holds. */
int error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);
