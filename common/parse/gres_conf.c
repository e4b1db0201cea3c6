#include "parse/gres_conf.h"

#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "model/facts.h"

struct gres_line {
	const char *node_name;
	const char *name;
	const char *type;
	const char *file;
	const char *multiple_files;
	const char *auto_detect;
};

/* Cut the next word off `rest`. Slurm allows space around '=', and quotes around a value. */
static const char *take_word(char **rest, const char *enders)
{
	char *word = *rest + strspn(*rest, " \t=");
	const bool quoted = *word == '"';
	char *end = word + quoted + strcspn(word + quoted, quoted ? "\"" : enders);

	*rest = end + (*end != '\0');
	*end = '\0';
	return word + quoted;
}

static struct gres_line split(char *rest)
{
	struct gres_line line = { .type = "" };

	while (*rest) {
		const char *key = take_word(&rest, " \t=");
		const char *value = take_word(&rest, " \t");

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
		else if (strcasecmp(key, "AutoDetect") == 0)
			line.auto_detect = value;
	}
	return line;
}

static enum gres_detection read_detection(const char *value)
{
	if (strcasecmp(value, "off") == 0)
		return GRES_DETECT_OFF;
	return strcasecmp(value, "nvidia") == 0 ? GRES_DETECT_BY_FILE : GRES_DETECT_BY_ADDRESS;
}

static bool add_file(void *context, const char *path)
{
	struct gres_conf *conf = context;
	const char *slash = strrchr(path, '/');
	const char *digits = text_after(slash ? slash + 1 : path, "nvidia");
	int64_t minor = 0;

	if (!digits || !text_to_integer(digits, &minor) || minor < 0 || minor >= MOST_DEVICES ||
	    conf->minors.count == MOST_DEVICES)
		return false;
	*LIST_APPEND(&conf->minors) = (int)minor;
	return true;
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
	if (!line.name || strcasecmp(line.name, "gpu") != 0)
		return;
	/* Slurm then lists only one type's indexes in SLURM_JOB_GPUS. */
	if (conf->type[0] && strcasecmp(conf->type, line.type) != 0)
		conf->unmappable = "the node has several GPU types";
	TEXT_COPY(conf->type, line.type);
	if (line.multiple_files)
		conf->unmappable = "gres.conf uses MultipleFiles";
	else if (line.file && (hostlist_validate(line.file, &ignored) < 0 ||
			       !hostlist_each(line.file, add_file, conf)))
		conf->unmappable = "a File in gres.conf is not named like /dev/nvidia0";
}

enum gres_detection gres_conf_detection(const struct gres_conf *conf)
{
	if (conf->for_node != GRES_DETECT_UNSET)
		return conf->for_node;
	return conf->for_all == GRES_DETECT_UNSET ? GRES_DETECT_OFF : conf->for_all;
}
