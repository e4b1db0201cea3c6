#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"

#define USES_THAT_REPAY_JIT 500

int pattern_compile(struct pattern *pattern, struct error *err)
{
	static const uint32_t options[] = {
		[PATTERN_ANYWHERE] = 0,
		[PATTERN_AT_START] = PCRE2_ANCHORED,
		[PATTERN_AT_END] = PCRE2_ENDANCHORED,
		[PATTERN_WHOLE] = PCRE2_ANCHORED | PCRE2_ENDANCHORED,
	};
	PCRE2_UCHAR why[128];
	PCRE2_SIZE offset = 0;
	int code = 0;

	if (pattern->code)
		return 0;
	pattern->code = pcre2_compile((PCRE2_SPTR)pattern->source, PCRE2_ZERO_TERMINATED,
				      options[pattern->anchor], &code, &offset, NULL);
	if (!pattern->code) {
		pcre2_get_error_message(code, why, sizeof(why));
		return error_set(err, "bad pattern '%s': %s at character %zu", pattern->source,
				 (const char *)why, offset);
	}
	pattern->match = must_allocate(pcre2_match_data_create_from_pattern(pattern->code, NULL));
	return 0;
}

/* Compiling also succeeds where there is nothing to compile, as after (*NO_JIT). */
static bool has_jit_code(const struct pattern *pattern)
{
	size_t size = 0;

	return pcre2_pattern_info(pattern->code, PCRE2_INFO_JITSIZE, &size) == 0 && size > 0;
}

bool pattern_find(struct pattern *pattern, const char *subject, size_t length, size_t from)
{
	struct error ignored;

	if (from > length || (!pattern->code && pattern_compile(pattern, &ignored) < 0))
		return false;
	if (++pattern->uses == USES_THAT_REPAY_JIT)
		pattern->has_jit = pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE) == 0 &&
				   has_jit_code(pattern);

	int found = (pattern->has_jit ? pcre2_jit_match : pcre2_match)(
		pattern->code, (PCRE2_SPTR)subject, length, from, 0, pattern->match, NULL);

	if (found == PCRE2_ERROR_JIT_STACKLIMIT)
		found = pcre2_match(pattern->code, (PCRE2_SPTR)subject, length, from, PCRE2_NO_JIT,
				    pattern->match, NULL);
	return found > 0;
}

bool pattern_matches(struct pattern *pattern, const char *subject)
{
	return pattern_find(pattern, subject, strlen(subject), 0);
}

size_t pattern_match_start(const struct pattern *pattern)
{
	return pcre2_get_ovector_pointer(pattern->match)[0];
}

size_t pattern_match_end(const struct pattern *pattern)
{
	return pcre2_get_ovector_pointer(pattern->match)[1];
}

bool pattern_group(const struct pattern *pattern, const char *name, char *text, size_t size)
{
	return pcre2_substring_copy_byname(pattern->match, (PCRE2_SPTR)name, (PCRE2_UCHAR *)text,
					   &size) == 0;
}

struct capture pattern_capture(const struct pattern *pattern, const char *name)
{
	struct capture capture = { "" };
	PCRE2_UCHAR *whole = NULL;
	PCRE2_SIZE length = 0;

	if (pcre2_substring_get_byname(pattern->match, (PCRE2_SPTR)name, &whole, &length) == 0)
		TEXT_COPY(capture.text, (const char *)whole);
	pcre2_substring_free(whole);
	return capture;
}

void pattern_free(struct pattern *pattern)
{
	pcre2_match_data_free(pattern->match);
	pcre2_code_free(pattern->code);
	pattern->match = pattern->code = NULL;
	pattern->has_jit = false;
}
