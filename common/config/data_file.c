#include "config/data_file.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "base/trust.h"

const char *data_file_string(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

int data_file_check_keys(json_t *object, const char *const *keys, struct error *err)
{
	if (!json_is_object(object))
		return error_set(err, "expected a JSON object");
	for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
		if (text_index(keys, json_object_iter_key(at)) < 0)
			return error_set(err, "unknown key \"%s\"", json_object_iter_key(at));
	return 0;
}

/* Takes the reference to `document`, which is NULL if parsing failed for the reason `why`. */
static json_t *take_entries(json_t *document, const json_error_t *why, const char *origin,
			    struct error *err)
{
	json_t *entries = json_object_get(document, "entries");
	int rc = 0;

	if (!document)
		rc = error_set(err, "%s:%d: %s", origin, why->line, why->text);
	else if (json_integer_value(json_object_get(document, "schema")) != 1 ||
		 !json_is_array(entries))
		rc = error_set(err, "%s: expected \"schema\": 1 and an array of \"entries\"",
			       origin);
	for (size_t i = 0; rc == 0 && i < json_array_size(entries); i++)
		if (!data_file_string(json_array_get(entries, i), "name"))
			rc = error_set(err, "%s: entry %zu has no \"name\"", origin, i + 1);
	entries = rc == 0 ? json_incref(entries) : NULL;
	json_decref(document);
	return entries;
}

static bool only_validating;

void data_file_only_validate(bool on)
{
	only_validating = on;
}

static json_t *load_site_entries(const char *path, struct error *err)
{
	const int fd =
		!only_validating && trust_path(path, err) < 0 ? -1 : file_open_regular(path, err);
	json_error_t why;

	if (fd < 0)
		return NULL;

	const struct file_text text = file_read_and_close(fd, path, err);

	if (!text.bytes)
		return NULL;

	json_t *document = json_loadb(text.bytes, text.length, JSON_REJECT_DUPLICATES, &why);

	free(text.bytes);
	return take_entries(document, &why, path, err);
}

static json_t *find_namesake(const json_t *entries, const json_t *entry)
{
	for (size_t i = 0; i < json_array_size(entries); i++)
		if (json_equal(json_object_get(json_array_get(entries, i), "name"),
			       json_object_get(entry, "name")))
			return json_array_get(entries, i);
	return NULL;
}

json_t *data_file_load(const char *builtin, const char *site_path, struct error *err)
{
	json_error_t why;
	json_t *entries = take_entries(json_loads(builtin, 0, &why), &why, "built-in table", err);

	if (!entries || !site_path[0])
		return entries;

	json_t *site = load_site_entries(site_path, err);

	for (size_t i = 0; site && i < json_array_size(entries); i++) {
		json_t *entry = json_array_get(entries, i);
		json_t *namesake = find_namesake(site, entry);

		if (namesake) {
			json_array_extend(json_object_get(namesake, "rules"),
					  json_object_get(entry, "rules"));
			json_object_update_missing(namesake, entry);
		} else {
			json_array_append(site, entry);
		}
	}
	json_decref(entries);
	return site;
}
