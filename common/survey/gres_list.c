#include "survey/gres_list.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "read/gres.h"
#include "survey/gres_order.h"

static bool has_file(const struct gpu *gpu, const struct gres_file *file)
{
	if (strcmp(gpu_vendor(gpu)->device_file, file->device_file) != 0)
		return false;
	for (size_t i = 0; i < gpu->render_minors.count; i++)
		if (fact_is(gpu->render_minors.items[i].value, file->minor))
			return true;
	return fact_is(gpu->minor, file->minor);
}

static const struct gpu *find_by_file(const struct facts *facts, const struct gres_file *file)
{
	const struct gpu *found = NULL;

	/* A missing GPU's remembered minor may have gone to another since. */
	LIST_EACH (gpu, &facts->gpus)
		if (has_file(gpu, file) && (!found || gpu_is_present(gpu)))
			found = gpu;
	return found;
}

static int by_minor(const void *a, const void *b)
{
	const int64_t minor_a = ((const struct gres_slot *)a)->minor;
	const int64_t minor_b = ((const struct gres_slot *)b)->minor;

	return (minor_a > minor_b) - (minor_a < minor_b);
}

static int by_address(const void *a, const void *b)
{
	const int order =
		pci_compare(((const struct gres_slot *)a)->gpu, ((const struct gres_slot *)b)->gpu);

	return order ? order : by_minor(a, b);
}

static int by_rank(const void *a, const void *b)
{
	const size_t rank_a = ((const struct gres_slot *)a)->rank;
	const size_t rank_b = ((const struct gres_slot *)b)->rank;

	return (rank_a > rank_b) - (rank_a < rank_b);
}

/* MIG instances share a file, and AMD's partitions have one each. */
static struct fact count_implied_gpus(const struct gres_conf *conf)
{
	int64_t count = 0;

	LIST_EACH (file, &conf->files) {
		const struct gres_file *first = conf->files.items;

		while (first->minor != file->minor)
			first++;
		count += first == file;
	}
	return count ? fact_of(count) : fact_absent();
}

static int list_files(struct gres_list *list, const struct gres_conf *conf, enum gres_order order,
		      const struct facts *facts, struct error *err)
{
	LIST_EACH (file, &conf->files) {
		const struct gpu *gpu = find_by_file(facts, file);

		if (!gpu)
			return error_set(err, "no GPU has the minor of %s%d in gres.conf",
					 basename(file->device_file), file->minor);

		struct gres_slot *slot = LIST_APPEND(list);

		*slot = (struct gres_slot){ .gpu = gpu->pci, .minor = file->minor };
		if (order == GRES_AS_WRITTEN)
			TEXT_COPY(slot->type, file->type);
	}
	return 0;
}

static void list_detected(struct gres_list *list, const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus) {
		/* The vendor's library, and so Slurm, does not see these. */
		if (gpu->set_aside && !gpu->render_minors.count &&
		    (!fact_true(gpu->in_procfs) || fact_true(gpu->excluded)))
			continue;
		if (!gpu->render_minors.count)
			*LIST_APPEND(list) = (struct gres_slot){ gpu->pci, gpu->minor.value };
		for (size_t i = 0; i < gpu->render_minors.count; i++)
			*LIST_APPEND(list) =
				(struct gres_slot){ gpu->pci,
						    gpu->render_minors.items[i].value.value };
	}
}

/* Slurm detects a GPU's type from its model. */
static bool has_several_models(const struct gres_list *list, const struct facts *facts)
{
	const char *first = "";

	LIST_EACH (slot, list) {
		const char *model = facts_find_gpu(facts, slot->gpu)->model;

		if (first[0] && model[0] && strcmp(first, model) != 0)
			return true;
		if (model[0])
			first = model;
	}
	return false;
}

/* AMD's library has listed GPUs by address in some releases, and by their files in others. */
static int order_as_detected(struct gres_list *list, enum gres_order order,
			     const struct facts *facts, struct error *err)
{
	LIST_SORT(list, order == GRES_BY_FILE ? by_minor : by_address);
	for (size_t i = 1; i < list->count; i++)
		if (gpu_vendor(facts_find_gpu(facts, list->items[i].gpu))->detection_order_varies &&
		    list->items[i].minor <= list->items[i - 1].minor)
			return error_set(
				err, "AutoDetect makes the order of these AMD GPUs ambiguous, as "
				     "their render nodes are not in PCI order");
	list->several_types |= has_several_models(list, facts);
	return 0;
}

static int find_type(const char *types, const char *type)
{
	const size_t length = strlen(type);

	for (const char *at = types; *at; at += *at == ' ') {
		if (strncasecmp(at, type, length) == 0 && at[length] == ' ')
			return (int)(at - types);
		at += strcspn(at, " ");
	}
	return -1;
}

/* The types go in the order of the node's Gres=, and the files of one as gres.conf has them. */
static int order_by_type(struct gres_list *list, const struct slurm *slurm, struct error *err)
{
	struct slurm_node node;

	if (slurm_read_node(slurm, &node, err) < 0)
		return error_prefix(err, "the node has several GPU types");
	LIST_EACH (slot, list) {
		const int place = find_type(node.gpu_types, slot->type);

		if (place < 0)
			return error_set(err,
					 "the type '%s' in gres.conf is not in the node's Gres",
					 slot->type);
		slot->rank = (size_t)place * MOST_DEVICES + (size_t)(slot - list->items);
	}
	LIST_SORT(list, by_rank);
	return 0;
}

static const struct gpu *find_by_uuid(const struct facts *facts, const char *uuid, size_t length)
{
	LIST_EACH (gpu, &facts->gpus)
		if (length && strlen(gpu->uuid) == length && strncmp(gpu->uuid, uuid, length) == 0)
			return gpu;
	return NULL;
}

/* Later releases give a hook the UUID of each GPU that they have detected, which needs no order.
 * That does not do for several types, of which a hook hears of one. */
static bool list_uuids(struct gres_list *list, const struct source *source,
		       const struct job_gres *named)
{
	const char *uuid = source->job->gpu_uuids ? source->job->gpu_uuids : "";
	bool usable = named->count && !list->several_types;

	list_detected(list, source->facts);
	usable &= !has_several_models(list, source->facts);
	list->count = 0;
	for (size_t i = 0; usable && i < named->count; i++) {
		const size_t length = strcspn(uuid, ",");
		const size_t index = (size_t)named->items[i].index;
		const struct gpu *gpu = find_by_uuid(source->facts, uuid, length);

		while (list->count <= index)
			*LIST_APPEND(list) = (struct gres_slot){ .minor = 0 };
		if (gpu)
			list->items[index].gpu = gpu->pci;
		usable = gpu != NULL;
		uuid += length + (uuid[length] == ',');
	}
	if (!usable)
		list->count = 0;
	return usable;
}

static int fill(struct gres_list *list, const struct gres_conf *conf, const struct source *source,
		const struct job_gres *named, const struct slurm *slurm, struct error *err)
{
	const enum gres_detection detection = gres_conf_detection(conf);
	const struct fact counted = source->earlier->slurm_gpus;
	const struct facts *facts = source->facts;
	enum gres_order order;

	list->several_types = conf->several_types;
	list->fewest_gpus = count_implied_gpus(conf);
	LIST_EACH (gpu, &facts->gpus)
		list->by_uuid |= fact_true(gpu->mig_instances) && detection != GRES_DETECT_OFF;
	if (list->by_uuid || (named && list_uuids(list, source, named)))
		return 0;
	if (conf->unmappable)
		return error_set(err, "%s", conf->unmappable);
	if (gres_order_find(&order, conf, facts, named != NULL, slurm, err) < 0)
		return -1;
	if (!conf->files.count && order == GRES_AS_WRITTEN)
		return error_set(
			err, "gres.conf has neither AutoDetect nor a File for this node's GPUs");
	if (!conf->files.count)
		list_detected(list, facts);
	if (list_files(list, conf, order, facts, err) < 0)
		return -1;
	/* With a GPU gone that we never saw, the ones after it have moved up in our list alone. */
	if (fact_measured(counted) && (int64_t)list->count < counted.value)
		return error_set(err, "Slurm counts more GPUs than the node shows");
	if (fact_measured(counted) && (int64_t)list->count > counted.value &&
	    (order != GRES_AS_WRITTEN || conf->several_types))
		return error_set(err, "Slurm hands out only some of the node's GPUs");
	if (order != GRES_AS_WRITTEN)
		return order_as_detected(list, order, facts, err);
	return conf->several_types ? order_by_type(list, slurm, err) : 0;
}

int gres_list_make(struct gres_list *list, const struct source *source,
		   const struct job_gres *named, const struct slurm *slurm, struct error *err)
{
	const char *slurm_conf = slurm_conf_path(source->config);
	struct gres_conf conf = { .node = source->config->node };
	int rc = slurm_conf ? read_gres_conf(slurm_conf, &conf, err)
			    : error_set(err, "slurm.conf was not found");

	*list = (struct gres_list){ .by_uuid = false };
	if (rc == 0)
		rc = fill(list, &conf, source, named, slurm, err);
	LIST_FREE(&conf.files);
	return rc;
}
