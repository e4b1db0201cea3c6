/* How values appear in the JSON that users read. */
#pragma once

#include "model/codec.h"
#include "model/load.h"

/* A record as a public object, in which a value that is not known is left out, whatever the cause.
 */
json_t *public_object(const struct field *fields, const void *record);

/* Text that is NULL or empty is left out too. */
void public_set_text(json_t *object, const char *key, const char *text);

/* A measured figure, to two decimals. */
json_t *figure_to_json(double figure);

/* Add each of a GPU's figures that is known, under its key. */
void public_set_figures(json_t *object, const struct tallies *figures);
