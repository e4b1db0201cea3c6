#include "parse/gres_conf.h"

#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "config/slurm_files.h"
#include "model/facts.h"

struct gres_line {
	const char *node_name;
	const char *name;
	const char *type;
	const char *file;
	const char *multiple_files;
	const char *auto_detect;
	const char *flags;
};

static struct gres_line split(char *rest)
{
	struct gres_line line = { .type = "", .flags = "" };

	for (const char *key, *value; slurm_file_next_pair(&rest, &key, &value);) {
		if (strcasecmp(key, "NodeName") == 0)
			line.node_name = value;
		else if (strcasecmp(key, "Name") == 0)
			line.name = value;
		else if (strcasecmp(key, "Type") == 0)
			line.type = value;
		else if (strcasecmp(key, "File") == 0 || strcasecmp(key, "Files") == 0)
			line.file = value;
		else if (strcasecmp(key, "MultipleFiles") == 0)
			line.multiple_files = value;
		else if (strcasecmp(key, "Flags") == 0)
			line.flags = value;
		/* Slurm ignores it after Name, unless the line is for certain nodes. */
		else if (strcasecmp(key, "AutoDetect") == 0 && (line.node_name || !line.name))
			line.auto_detect = value;
	}
	return line;
}

static enum gres_detection read_detection(const char *value)
{
	static const char *const names[] = { "full", "nvml", "rsmi", "oneapi", "nrt", "nvidia" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcasestr(value, names[i]))
			return (enum gres_detection)(GRES_DETECT_FULL + i);
	return strcasecmp(value, "off") == 0 ? GRES_DETECT_OFF : GRES_DETECT_UNSET;
}

static bool name_device(struct gres_file *file, const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	int64_t minor = 0;

	for (int64_t id = 0; id < VENDOR_COUNT; id++) {
		const char *device_file = vendor_of(fact_of(id))->device_file;
		const char *digits = text_after(name, basename(device_file));

		if (digits && text_to_integer(digits, &minor) && minor >= 0 &&
		    minor <= UINT16_MAX) {
			file->minor = (int)minor;
			file->device_file = device_file;
			return true;
		}
	}
	return false;
}

static bool add_file(void *context, const char *path)
{
	struct gres_conf *conf = context;
	struct gres_file file = { .minor = 0 };

	if (!name_device(&file, path) || conf->files.count == MOST_DEVICES)
		return false;
	TEXT_COPY(file.type, conf->type);
	*LIST_APPEND(&conf->files) = file;
	return true;
}

struct search {
	struct gres_conf *conf;
	size_t tried;
	bool found;
};

/* The others are a MIG instance's capabilities, or the card beside a render node. */
static bool add_first_known_file(void *context, const char *path)
{
	struct search *search = context;

	search->found = add_file(search->conf, path);
	return !search->found && ++search->tried < MOST_DEVICES;
}

static bool add_files(struct gres_conf *conf, const struct gres_line *line)
{
	const char *files = line->multiple_files ? line->multiple_files : line->file;
	struct search search = { .conf = conf };
	struct error ignored;

	if (hostlist_validate(files, &ignored) < 0)
		return false;
	if (!line->multiple_files)
		return hostlist_each(files, add_file, conf);
	hostlist_each(files, add_first_known_file, &search);
	return search.found;
}

void gres_conf_line(struct gres_conf *conf, char *text)
{
	const struct gres_line line = split(text);
	struct error ignored;

	if (line.node_name && hostlist_validate(line.node_name, &ignored) < 0) {
		conf->unmappable = "a NodeName in gres.conf cannot be read";
		return;
	}
	if (line.node_name && !hostlist_has(line.node_name, conf->node))
		return;
	if (line.auto_detect)
		*(line.node_name ? &conf->for_node : &conf->for_all) =
			read_detection(line.auto_detect);
	conf->chooses_variables |= strcasestr(line.flags, "_env") != NULL;
	if (!line.name || strcasecmp(line.name, "gpu") != 0)
		return;
	conf->several_types |= conf->has_gpu_line && strcasecmp(conf->type, line.type) != 0;
	conf->has_gpu_line = true;
	TEXT_COPY(conf->type, line.type);
	if ((line.file || line.multiple_files) && !add_files(conf, &line))
		conf->unmappable =
			"a File in gres.conf is not named like /dev/nvidia0 or /dev/dri/renderD128";
}

enum gres_detection gres_conf_detection(const struct gres_conf *conf)
{
	if (conf->for_node != GRES_DETECT_UNSET)
		return conf->for_node;
	return conf->for_all == GRES_DETECT_UNSET ? GRES_DETECT_OFF : conf->for_all;
}
