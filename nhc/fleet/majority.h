/* What most nodes of one kind have. A node's kind is the model of its GPUs. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* `votes` is an object that starts empty. */
void majority_vote(json_t *votes, const char *kind, const char *subject, const char *value);

struct majority {
	const char *value; /* the most common one, or one of them; it lives as long as the votes */
	json_int_t votes;
	bool tied;
};

struct majority majority_of(json_t *votes, const char *kind, const char *subject);
