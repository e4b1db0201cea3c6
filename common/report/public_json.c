#include "report/public_json.h"

#include <stdlib.h>

#include "base/text.h"

static json_t *without_nulls(json_t *object)
{
	for (void *at = json_object_iter(object), *next; at; at = next) {
		next = json_object_iter_next(object, at);
		if (json_is_null(json_object_iter_value(at)))
			json_object_del(object, json_object_iter_key(at));
	}
	return object;
}

json_t *public_object(const struct field *fields, const void *record)
{
	json_t *object = without_nulls(codec_encode(json_object(), fields, record));

	without_nulls(json_object_get(object, "counters"));
	return object;
}

void public_set_text(json_t *object, const char *key, const char *text)
{
	if (text && text[0])
		json_object_set_new(object, key, json_string(text));
}

json_t *figure_to_json(double figure)
{
	char text[64];

	TEXT_FORMAT(text, "%.2f", figure);
	return json_real(strtod(text, NULL));
}

void public_set_figures(json_t *object, const struct tallies *figures)
{
	for (enum gpu_figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_known(figures, figure))
			json_object_set_new(object, gpu_figure_keys[figure],
					    figure_to_json(figure_get(figures, figure)));
}
