#include "survey/scope.h"

#include <string.h>
#include <strings.h>

#include "accel/nvidia/cuda.h"
#include "base/text.h"
#include "cluster/job.h"
#include "survey/gres_list.h"

#define MIG_PREFIX "MIG-"

struct mapping {
	struct survey *survey;
	const struct source *source;
	struct slurm slurm;
	struct gres_list list;
	struct job_gres named; /* by the environment */
	struct job_gres shown; /* by the controller, if it was asked */
};

static int read_indexes(struct job_gres *gres, const char *indexes, struct error *err)
{
	for (const char *at = indexes; *at; at += *at == ',') {
		int64_t index = 0;

		if (*at == '-' || !text_leading_integer(at, &index) || index >= MOST_DEVICES)
			return error_set(err, "SLURM_JOB_GPUS is '%.40s', not a list of indexes",
					 indexes);
		*LIST_APPEND(gres) = (struct job_gpu){ .index = index, .whole = true };
		at += strspn(at, "0123456789");
	}
	return 0;
}

static const struct job_gpu *find_index(const struct job_gres *gres, int64_t index)
{
	LIST_EACH (gpu, gres)
		if (gpu->index == index)
			return gpu;
	return NULL;
}

static bool includes(const struct job_gres *all, const struct job_gres *some)
{
	LIST_EACH (wanted, some)
		if (!find_index(all, wanted->index))
			return false;
	return true;
}

/* The environment names all that the job has of one type, and no job has both GPUs and shares. What
 * else is in use may be the job's, or another's. */
static void keep_possible(struct job_gres *used, const struct job_gres *named)
{
	const struct job_gpu first = *find_index(used, named->items[0].index);

	LIST_REMOVE_IF(gpu, used,
		       !find_index(named, gpu->index) &&
			       (!first.whole || !gpu->whole || strcmp(gpu->type, first.type) == 0));
}

/* `why` says what the environment alone does not do for. */
static int ask_controller(struct mapping *mapping, const char *why, struct error *err)
{
	const struct job *job = mapping->source->job;

	if (job->stage != JOB_STARTING)
		return error_set(err, "%s, and no prolog has recorded the job's", why);
	if (slurm_read_job_gres(&mapping->slurm, job->id, &mapping->shown, err) < 0)
		return error_prefix(err, "%s", why);
	if (!mapping->named.count || !includes(&mapping->shown, &mapping->named))
		return error_set(err, "the controller and SLURM_JOB_GPUS disagree");
	if (mapping->shown.of_all_jobs)
		keep_possible(&mapping->shown, &mapping->named);
	return 0;
}

static int pick_indexes(const struct mapping *mapping, const struct job_gres *gres,
			struct error *err)
{
	struct survey *survey = mapping->survey;
	const struct gres_list *list = &mapping->list;

	LIST_EACH (held, gres) {
		if ((size_t)held->index >= list->count) {
			survey->gres_gpus = fact_max(survey->gres_gpus, fact_of(held->index + 1));
			return error_set(err, "the job has GPU %lld, and the node shows %zu",
					 (long long)held->index, list->count);
		}

		const struct gres_slot *slot = &list->items[held->index];

		if (held->type[0] && slot->type[0] && strcasecmp(held->type, slot->type) != 0)
			return error_set(err,
					 "GPU %lld is of type %s to Slurm, and %s by gres.conf",
					 (long long)held->index, held->type, slot->type);
		pci_set_add(&survey->job_devices.gpus, slot->gpu);
		if (!held->whole)
			pci_set_add(&survey->held_in_part, slot->gpu);
	}
	return 0;
}

/* The layout may change between two jobs, so the driver is asked each time. */
static int pick_uuids(struct mapping *mapping, struct error *err)
{
	const struct source *source = mapping->source;
	const char *uuids = source->job->gpu_uuids ? source->job->gpu_uuids : "";
	int64_t found = 0;

	if (ask_controller(mapping, "the node has MIG instances", err) < 0)
		return -1;
	if (!includes(&mapping->named, &mapping->shown))
		return error_set(err, "the node has MIG instances, and %s",
				 mapping->shown.of_all_jobs ? "several types are in use"
							    : "the job has several types");
	if (strstr(uuids, MIG_PREFIX) && !source->idle.gpus)
		read_instances(source, uuids, mapping->slurm.deadline);
	LIST_EACH (gpu, &source->facts->gpus) {
		const int64_t names =
			gpu->named_instances.value + text_has_word(uuids, ",", gpu->uuid);

		if (names && (gpu->uuid[0] || gpu->named_instances.value)) {
			pci_set_add(&mapping->survey->job_devices.gpus, gpu->pci);
			found += names;
		}
	}
	if (found != (int64_t)mapping->named.count)
		return error_set(err, "the node has MIG instances, and the driver does not know "
				      "every device that Slurm names");
	return 0;
}

static int map_gpus(struct mapping *mapping, struct error *err)
{
	const struct job *job = mapping->source->job;
	struct gres_list *list = &mapping->list;
	struct error ignored;

	if (read_indexes(&mapping->named, job->gres_indexes, err) < 0)
		return -1;

	const int listed =
		gres_list_make(list, mapping->source, &mapping->named, &mapping->slurm, err);

	mapping->survey->gres_gpus = list->fewest_gpus;
	if (list->by_uuid || (job->gpu_uuids && strstr(job->gpu_uuids, MIG_PREFIX)))
		return pick_uuids(mapping, err);
	if (listed < 0 || (list->several_types &&
			   ask_controller(mapping, "the node has several GPU types", err) < 0))
		return -1;

	/* The environment does not tell a shard from a whole GPU, which the deep check needs. */
	const bool asked = list->several_types ||
			   (job->level == LEVEL_DEEP && ask_controller(mapping, "", &ignored) == 0);

	if (asked && mapping->shown.of_all_jobs && !includes(&mapping->named, &mapping->shown))
		TEXT_COPY(mapping->survey->job_devices.doubt,
			  "several types are in use, and this Slurm does not say by which job");
	return pick_indexes(mapping, asked ? &mapping->shown : &mapping->named, err);
}

static void find_gpus(struct survey *survey, const struct source *source, struct deadline deadline)
{
	struct mapping mapping = { survey, source, { source->catalog, source->config, deadline } };
	struct error why;

	if (map_gpus(&mapping, &why) < 0) {
		survey->job_devices.gpus = (struct pci_set){ 0 };
		TEXT_COPY(survey->job_devices.doubt, why.text);
	}
	LIST_FREE(&mapping.list);
	LIST_FREE(&mapping.named);
	LIST_FREE(&mapping.shown);
}

void scope_number_gres(const struct source *source, struct deadline deadline, struct error *why)
{
	const struct slurm slurm = { source->catalog, source->config, deadline };
	struct gres_list list;

	if (!slurm_conf_path(source->config))
		return;
	if (gres_list_make(&list, source, NULL, &slurm, why) < 0) {
		facts_note(source->facts, "Slurm's GRES indexes cannot be determined: %s",
			   why->text);
		list.count = 0;
	} else if (list.by_uuid) {
		facts_note(source->facts,
			   "Slurm's GRES indexes cannot be determined: the node has MIG instances");
	}
	for (size_t i = list.count; i > 0; i--)
		facts_find_gpu(source->facts, list.items[i - 1].gpu)->gres_index =
			fact_of((int64_t)i - 1);
	LIST_FREE(&list);
}

static void add_all(struct pci_set *set, const struct pci_set *more)
{
	for (size_t i = 0; i < more->count; i++)
		pci_set_add(set, more->members[i]);
}

/* A NIC that has vanished is no longer nearest, so the inventory has a say too. */
static void add_nearest_nics(struct pci_set *nics, const struct source *source,
			     const struct gpu *gpu)
{
	const struct device device = gpu_device(gpu);
	const struct known_device *known = inventory_find(&source->earlier->inventory, &device);

	add_all(nics, &gpu->nics);
	if (known)
		add_all(nics, &known->nics);
	LIST_EACH (port, &source->facts->ports)
		if (!source->facts->host.topology_read)
			pci_set_add(nics, port->pci);
}

/* A job whose GPUs are in doubt holds all that they could be: with none picked, every one. */
static void widen(struct survey *survey, struct facts *facts)
{
	struct job_devices *devices = &survey->job_devices;
	const bool none_picked = !devices->gpus.count;

	survey->whole_node = true;
	LIST_EACH (gpu, &facts->gpus) {
		if (none_picked)
			pci_set_add(&devices->gpus, gpu->pci);
		survey->whole_node &= pci_set_has(&devices->gpus, gpu->pci);
	}
	facts_note(facts, "every GPU %swas checked, as the job's cannot be determined: %s",
		   survey->whole_node ? "" : "that may be the job's ", devices->doubt);
}

void scope_to_job(struct survey *survey, const struct source *source,
		  const struct job_record *record, struct deadline deadline)
{
	struct job_devices *devices = &survey->job_devices;
	struct facts *facts = source->facts;

	if (record)
		*devices = record->devices;
	else if (source->job->has_gpus)
		find_gpus(survey, source, deadline);
	if (devices->doubt[0])
		widen(survey, facts);
	LIST_EACH (gpu, &facts->gpus) {
		gpu->out_of_scope |= !pci_set_has(&devices->gpus, gpu->pci);
		if (!gpu->out_of_scope)
			add_nearest_nics(&devices->nics, source, gpu);
	}
	LIST_EACH (port, &facts->ports)
		port->out_of_scope |= !pci_set_has(&devices->nics, port->pci);
}
