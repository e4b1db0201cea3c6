#include "majority.h"

static json_t *child_of(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

void majority_vote(json_t *votes, const char *kind, const char *subject, const char *value)
{
	json_t *counts = child_of(child_of(votes, kind), subject);

	json_object_set_new(counts, value,
			    json_integer(json_integer_value(json_object_get(counts, value)) + 1));
}

struct majority majority_of(json_t *votes, const char *kind, const char *subject)
{
	json_t *counts = json_object_get(json_object_get(votes, kind), subject);
	struct majority majority = { .value = "" };

	for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
		const json_int_t count = json_integer_value(json_object_iter_value(at));

		majority.tied |= count == majority.votes;
		if (count > majority.votes)
			majority = (struct majority){ json_object_iter_key(at), count, false };
	}
	return majority;
}
