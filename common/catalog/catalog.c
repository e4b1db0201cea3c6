#include "catalog/catalog.h"

#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "config/data_file.h"

static const char *const tier_names[] = { "free", "control", "probe", NULL };

static struct pattern argument_pattern(const json_t *form, size_t index)
{
	return (struct pattern){ .source = json_string_value(json_array_get(form, index)),
				 .anchor = PATTERN_WHOLE };
}

static int validate_form(const json_t *form, struct error *err)
{
	if (!json_array_size(form))
		return error_set(err, "a form is an array of patterns, one for each argument");
	for (size_t i = 0; i < json_array_size(form); i++) {
		struct pattern pattern = argument_pattern(form, i);
		const int rc = pattern.source ? pattern_compile(&pattern, err)
					      : error_set(err, "a pattern is not a string");

		pattern_free(&pattern);
		if (rc < 0)
			return -1;
	}
	return 0;
}

static int validate_entry(json_t *entry, struct error *err)
{
	static const char *const keys[] = { "name", "tier", "purpose", "forms", NULL };
	const char *tier = data_file_string(entry, "tier");
	const json_t *forms = json_object_get(entry, "forms");

	if (data_file_check_keys(entry, keys, err) < 0)
		return -1;
	if (!tier || text_index(tier_names, tier) < 0)
		return error_set(err, "\"tier\" is not free, control or probe");
	if (!json_is_array(forms))
		return error_set(err, "\"forms\" is not an array");
	for (size_t i = 0; i < json_array_size(forms); i++)
		if (validate_form(json_array_get(forms, i), err) < 0)
			return -1;
	return 0;
}

int catalog_load(struct catalog *catalog, const char *site_path, const char *search_path,
		 struct error *err)
{
	*catalog = (struct catalog){
		.entries = data_file_load(builtin_catalog, site_path, err),
		.search_path = search_path,
		.granted[TIER_FREE] = true,
	};
	for (size_t i = 0; site_path[0] && i < json_array_size(catalog->entries); i++) {
		json_t *entry = json_array_get(catalog->entries, i);

		if (validate_entry(entry, err) < 0)
			return error_prefix(err, "%s: %s", site_path,
					    data_file_string(entry, "name"));
	}
	return catalog->entries ? 0 : -1;
}

void catalog_free(struct catalog *catalog)
{
	json_decref(catalog->entries);
	catalog->entries = NULL;
}

static bool form_matches(const json_t *form, const char *const *argv)
{
	const size_t count = json_array_size(form);

	for (size_t i = 0; i < count; i++) {
		struct pattern pattern = argument_pattern(form, i);
		const bool matches = argv[i] && pattern_matches(&pattern, argv[i]);

		pattern_free(&pattern);
		if (!matches)
			return false;
	}
	return argv[count] == NULL;
}

int catalog_allow(const struct catalog *catalog, const char *name, const char *const *argv,
		  struct error *err)
{
	const json_t *entry = NULL;

	for (size_t i = 0; !entry && i < json_array_size(catalog->entries); i++)
		if (strcmp(data_file_string(json_array_get(catalog->entries, i), "name"), name) ==
		    0)
			entry = json_array_get(catalog->entries, i);
	if (!entry)
		return error_set(err, "the catalogue has no entry %s", name);

	const char *tier = data_file_string(entry, "tier");
	const json_t *forms = json_object_get(entry, "forms");

	if (!catalog->granted[text_index(tier_names, tier)])
		return error_set(err, "%s is a %s command, which this run may not use", name, tier);
	for (size_t i = 0; i < json_array_size(forms); i++)
		if (form_matches(json_array_get(forms, i), argv))
			return 0;
	return error_set(err, "the arguments match no form of the catalogue's entry %s", name);
}
