#include "catalog/form.h"

#include "base/pattern.h"

/* Bounds the depth of the search below. */
#define MOST_ARGUMENTS 256

static struct pattern argument_pattern(const json_t *item)
{
	return (struct pattern){ .source = json_string_value(item), .anchor = PATTERN_WHOLE };
}

static const json_t *run_of(const json_t *item)
{
	const json_t *optional = json_object_get(item, "optional");

	return optional ? optional : json_object_get(item, "repeated");
}

static int validate_pattern(const json_t *item, struct error *err)
{
	struct pattern pattern = argument_pattern(item);
	const int rc = pattern.source ? pattern_compile(&pattern, err)
				      : error_set(err, "a pattern is not a string");

	pattern_free(&pattern);
	return rc;
}

int form_validate(const json_t *form, struct error *err)
{
	if (!json_is_string(json_array_get(form, 0)))
		return error_set(err, "a form is an array of patterns, one for each argument");
	for (size_t i = 0; i < json_array_size(form); i++) {
		const json_t *item = json_array_get(form, i);
		const json_t *run = run_of(item);

		if (!json_is_object(item) && validate_pattern(item, err) < 0)
			return -1;
		if (json_is_object(item) && (json_object_size(item) != 1 || !json_array_size(run)))
			return error_set(err,
					 "expected \"optional\" or \"repeated\", with patterns");
		for (size_t j = 0; j < json_array_size(run); j++)
			if (validate_pattern(json_array_get(run, j), err) < 0)
				return -1;
	}
	return 0;
}

static bool argument_matches(const json_t *item, const char *argument)
{
	struct pattern pattern = argument_pattern(item);
	const bool matches = argument && pattern_matches(&pattern, argument);

	pattern_free(&pattern);
	return matches;
}

static bool run_matches(const json_t *run, const char *const *argv)
{
	for (size_t i = 0; i < json_array_size(run); i++)
		if (!argument_matches(json_array_get(run, i), argv[i]))
			return false;
	return true;
}

static bool matches_from(const json_t *form, size_t index, const char *const *argv)
{
	const json_t *item = json_array_get(form, index);
	const json_t *run = run_of(item);

	if (!item)
		return argv[0] == NULL;
	if (!run)
		return argument_matches(item, argv[0]) && matches_from(form, index + 1, argv + 1);

	const size_t next = json_object_get(item, "repeated") ? index : index + 1;

	return (run_matches(run, argv) && matches_from(form, next, argv + json_array_size(run))) ||
	       matches_from(form, index + 1, argv);
}

bool form_matches(const json_t *form, const char *const *argv)
{
	for (size_t count = 0; argv[count]; count++)
		if (count == MOST_ARGUMENTS)
			return false;
	return matches_from(form, 0, argv);
}
