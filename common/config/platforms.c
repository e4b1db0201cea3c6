#include "config/platforms.h"

#include "base/size.h"
#include "config/data_file.h"

struct floor {
	json_int_t gpus;
	int64_t bytes;
	double busbw;
};

static bool read_floor(const json_t *floors, size_t index, struct floor *floor)
{
	const char *size = NULL;

	return json_unpack(json_array_get(floors, index), "{sI ss sF !}", "gpus", &floor->gpus,
			   "size", &size, "busbw", &floor->busbw) == 0 &&
	       size_parse(size, &floor->bytes);
}

static bool floors_are_valid(const json_t *floors)
{
	struct floor floor;

	for (size_t i = 0; i < json_array_size(floors); i++)
		if (!read_floor(floors, i, &floor))
			return false;
	return !floors || json_is_array(floors);
}

static int read_platform(struct platform *platform, json_t *entry, bool compile, struct error *err)
{
	static const char *const keys[] = {
		"name", "model", "nvlink_board", "host_uses_memory", "mesh_links", "floors", NULL
	};
	const json_t *nvlink_board = json_object_get(entry, "nvlink_board");

	platform->model.source = data_file_string(entry, "model");
	platform->nvlink_board = json_is_true(nvlink_board);
	platform->host_uses_memory = json_is_true(json_object_get(entry, "host_uses_memory"));
	platform->mesh_links = json_integer_value(json_object_get(entry, "mesh_links"));
	platform->floors = json_object_get(entry, "floors");
	if (data_file_check_keys(entry, keys, err) < 0)
		return -1;
	if (!platform->model.source || !json_is_boolean(nvlink_board))
		return error_set(
			err, "expected a \"model\" pattern and \"nvlink_board\": true or false");
	if (compile && !floors_are_valid(platform->floors))
		return error_set(err, "expected \"floors\" like [{\"gpus\": 8, \"size\": \"1G\", "
				      "\"busbw\": 280}]");
	return compile ? pattern_compile(&platform->model, err) : 0;
}

int platforms_load(struct platforms *platforms, const char *site_path, struct error *err)
{
	*platforms =
		(struct platforms){ .entries = data_file_load(builtin_platforms, site_path, err) };
	for (size_t i = 0; i < json_array_size(platforms->entries); i++) {
		json_t *entry = json_array_get(platforms->entries, i);

		if (read_platform(LIST_APPEND(platforms), entry, site_path[0], err) < 0)
			return error_prefix(err, "%s: %s", site_path,
					    data_file_string(entry, "name"));
	}
	return platforms->entries ? 0 : -1;
}

void platforms_free(struct platforms *platforms)
{
	LIST_EACH (platform, platforms)
		pattern_free(&platform->model);
	LIST_FREE(platforms);
	json_decref(platforms->entries);
	platforms->entries = NULL;
}

const struct platform *platforms_find(const struct platforms *platforms, const char *model)
{
	static struct platforms builtin;
	struct error never;

	if (!platforms->entries && !builtin.entries)
		platforms_load(&builtin, "", &never);
	if (!platforms->entries)
		platforms = &builtin;
	LIST_EACH (platform, platforms)
		if (pattern_matches(&platform->model, model))
			return platform;
	return NULL;
}

double platforms_floor(const struct platforms *platforms, const char *model, int64_t gpus,
		       int64_t bytes)
{
	const struct platform *platform = platforms_find(platforms, model);
	struct floor best = { 0 };
	struct floor floor;

	for (size_t i = 0; platform && i < json_array_size(platform->floors); i++)
		if (read_floor(platform->floors, i, &floor) && floor.gpus == gpus &&
		    floor.bytes <= bytes && floor.bytes > best.bytes)
			best = floor;
	return best.busbw;
}

bool platforms_is_board(const struct platforms *platforms, const char *model)
{
	const struct platform *platform = platforms_find(platforms, model);

	return platform && platform->nvlink_board;
}
