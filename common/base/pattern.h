/* PCRE2 patterns, compiled when first used: a healthy run needs almost none of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum pattern_anchor {
	PATTERN_ANYWHERE,
	PATTERN_AT_START,
	PATTERN_AT_END,
	PATTERN_WHOLE, /* unlike "$", does not forgive a trailing newline */
};

struct pattern {
	const char *source; /* borrowed */
	enum pattern_anchor anchor;
	void *code;
	void *match;
	size_t uses;
	bool has_jit;
};

/* Compile now, to learn whether the source is valid. */
int pattern_compile(struct pattern *pattern, struct error *err);

/* An invalid pattern matches nothing. */
bool pattern_matches(struct pattern *pattern, const char *subject);

/* Like pattern_matches, from an offset into a subject whose length is known. */
bool pattern_find(struct pattern *pattern, const char *subject, size_t length, size_t from);

/* After a match: the offsets at which it started and ended. */
size_t pattern_match_start(const struct pattern *pattern);
size_t pattern_match_end(const struct pattern *pattern);

/* After a match: copy a named group. Returns false if it is unset or does not fit. */
bool pattern_group(const struct pattern *pattern, const char *name, char *text, size_t size);

/* After a match: a named group, or "". It is cut to fit. */
struct capture {
	char text[200];
};
struct capture pattern_capture(const struct pattern *pattern, const char *name);

void pattern_free(struct pattern *pattern);
