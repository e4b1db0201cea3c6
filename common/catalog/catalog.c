#include "catalog/catalog.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "catalog/form.h"
#include "config/data_file.h"

#define PLACE "%s"

static const char *const tier_names[] = { "free", "control", "probe", NULL };

static int validate_choice(const json_t *entry, const char *key, const char *choices,
			   struct error *err)
{
	const char *value = data_file_string(entry, key);

	if (json_object_get(entry, key) && (!value || !text_has_word(choices, ", ", value)))
		return error_set(err, "\"%s\" is not one of %s", key, choices);
	return 0;
}

static int validate_entry(json_t *entry, struct error *err)
{
	static const char *const keys[] = { "name",   "tier",       "purpose",  "forms",
					    "run",    "needs",      "each",     "format",
					    "detail", "on_request", "as_owner", "launcher",
					    NULL };
	const char *tier = data_file_string(entry, "tier");
	const json_t *forms = json_object_get(entry, "forms");
	struct arguments arguments;

	if (data_file_check_keys(entry, keys, err) < 0 ||
	    validate_choice(entry, "needs", "nvidia, amd, intel, habana, rdma, ethernet, slurm",
			    err) < 0 ||
	    validate_choice(entry, "each", "interface, rdma, node", err) < 0)
		return -1;
	if (!tier || text_index(tier_names, tier) < 0)
		return error_set(err, "\"tier\" is not free, control or probe");
	if (!json_is_array(forms))
		return error_set(err, "\"forms\" is not an array");
	for (size_t i = 0; i < json_array_size(forms); i++)
		if (form_validate(json_array_get(forms, i), err) < 0)
			return -1;
	return json_object_get(entry, "run") ? catalog_usual_arguments(entry, "x", &arguments, err)
					     : 0;
}

int catalog_load(struct catalog *catalog, const char *site_path, const char *search_path,
		 struct error *err)
{
	*catalog = (struct catalog){
		.entries = site_path[0] ? data_file_load(builtin_catalog, site_path, err) : NULL,
		.search_path = search_path,
		.granted[TIER_FREE] = true,
	};
	for (size_t i = 0; i < json_array_size(catalog->entries); i++) {
		json_t *entry = json_array_get(catalog->entries, i);

		if (validate_entry(entry, err) < 0)
			return error_prefix(err, "%s: %s", site_path,
					    data_file_string(entry, "name"));
	}
	return catalog->entries || !site_path[0] ? 0 : -1;
}

json_t *catalog_entries(const struct catalog *catalog)
{
	static json_t *builtin;
	struct error never;

	if (!catalog->entries && !builtin)
		builtin = data_file_load(builtin_catalog, "", &never);
	return catalog->entries ? catalog->entries : builtin;
}

void catalog_free(struct catalog *catalog)
{
	json_decref(catalog->entries);
	catalog->entries = NULL;
}

static int add_command(struct catalog *catalog, enum tier tier, const char *name,
		       const char *command_line, struct error *err)
{
	json_t *form = must_allocate(json_array());
	json_t *run = must_allocate(json_array());
	json_t *entry = must_allocate(json_pack("{ss ss ss s[o] so sb}", "name", name, "tier",
						tier_names[tier], "purpose", "A site's own check",
						"forms", form, "run", run, "on_request", true));
	bool valid = true;

	if (!catalog->entries)
		catalog->entries = must_allocate(json_copy(catalog_entries(catalog)));
	json_array_append_new(catalog->entries, entry);
	for (const char *at = command_line; *at; at += strspn(at, " \t")) {
		const size_t length = strcspn(at, " \t");

		valid &= json_array_append_new(form, json_sprintf("\\Q%.*s\\E", (int)length, at)) ==
			 0;
		json_array_append_new(run, json_stringn(at, length));
		at += length;
	}
	if (!valid || catalog_takes_argument(entry) || json_array_size(run) > MOST_USUAL_ARGUMENTS)
		return error_set(err, "%s: expected at most %d words of UTF-8, none with %%s", name,
				 MOST_USUAL_ARGUMENTS);
	return 0;
}

int catalog_add_script(struct catalog *catalog, const char *name, const char *command_line,
		       struct error *err)
{
	return add_command(catalog, TIER_FREE, name, command_line, err);
}

int catalog_add_probe(struct catalog *catalog, const char *name, const char *command_line,
		      struct error *err)
{
	return add_command(catalog, TIER_PROBE, name, command_line, err);
}

const json_t *catalog_find(const struct catalog *catalog, const char *name)
{
	for (size_t i = 0; i < json_array_size(catalog_entries(catalog)); i++)
		if (strcmp(data_file_string(json_array_get(catalog_entries(catalog), i), "name"),
			   name) == 0)
			return json_array_get(catalog_entries(catalog), i);
	return NULL;
}

static bool entry_matches(const json_t *entry, const char *const *argv)
{
	const json_t *forms = json_object_get(entry, "forms");

	for (size_t i = 0; i < json_array_size(forms); i++)
		if (form_matches(json_array_get(forms, i), argv))
			return true;
	return false;
}

const json_t *catalog_match(const struct catalog *catalog, const char *const *argv)
{
	for (size_t i = 0; i < json_array_size(catalog_entries(catalog)); i++)
		if (entry_matches(json_array_get(catalog_entries(catalog), i), argv))
			return json_array_get(catalog_entries(catalog), i);
	return NULL;
}

enum tier catalog_tier(const json_t *entry)
{
	return (enum tier)text_index(tier_names, data_file_string(entry, "tier"));
}

bool catalog_takes_argument(const json_t *entry)
{
	const json_t *run = json_object_get(entry, "run");

	for (size_t i = 0; i < json_array_size(run); i++) {
		const char *word = json_string_value(json_array_get(run, i));

		if (word && strstr(word, PLACE))
			return true;
	}
	return false;
}

int catalog_usual_arguments(const json_t *entry, const char *argument, struct arguments *arguments,
			    struct error *err)
{
	const char *name = data_file_string(entry, "name");
	const json_t *run = json_object_get(entry, "run");
	const size_t count = json_array_size(run);
	size_t used = 0;

	*arguments = (struct arguments){ .text = "" };
	if (!count || count > MOST_USUAL_ARGUMENTS)
		return error_set(err, "%s has no usual command line in \"run\"", name);
	if (!argument[0] && catalog_takes_argument(entry))
		return error_set(err, "%s needs a name, such as an interface's or a device's",
				 name);
	for (size_t i = 0; i < count; i++) {
		const char *word = json_string_value(json_array_get(run, i));
		const char *place = word ? strstr(word, PLACE) : NULL;
		char *to = arguments->text + used;

		if (!word || used >= sizeof(arguments->text) ||
		    !text_append(to, sizeof(arguments->text) - used, "%.*s%s%s",
				 (int)(place ? (size_t)(place - word) : strlen(word)), word,
				 place ? argument : "", place ? place + strlen(PLACE) : ""))
			return error_set(err, "\"run\" of %s is too long, or not all strings",
					 name);
		arguments->argv[i] = to;
		used += strlen(to) + 1;
	}
	return 0;
}

int catalog_allow(const struct catalog *catalog, const char *name, const char *const *argv,
		  struct error *err)
{
	const json_t *entry = catalog_find(catalog, name);

	if (!entry)
		return error_set(err, "the catalogue has no entry %s", name);
	if (!catalog->granted[catalog_tier(entry)])
		return error_set(err, "%s is a %s command, which this run may not use", name,
				 tier_names[catalog_tier(entry)]);
	if (!entry_matches(entry, argv))
		return error_set(err, "the arguments match no form of the catalogue's entry %s",
				 name);
	return 0;
}
