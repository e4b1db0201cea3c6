#include "survey/scope.h"

#include <string.h>

#include "base/text.h"
#include "cluster/slurm.h"
#include "read/gres.h"

/* Slurm's list of the node's GPUs: a GRES index is a position in it. */
struct gres_list {
	LIST_OF(struct gpu *);
};

static struct gpu *find_by_minor(const struct facts *facts, int minor)
{
	struct gpu *found = NULL;

	/* A missing GPU's remembered minor may have gone to another since. */
	LIST_EACH (gpu, &facts->gpus)
		if (fact_is(gpu->minor, minor) && (!found || gpu_is_present(gpu)))
			found = gpu;
	return found;
}

static int by_address(const void *a, const void *b)
{
	return pci_compare((*(struct gpu *const *)a)->pci, (*(struct gpu *const *)b)->pci);
}

static int by_minor(const void *a, const void *b)
{
	const int64_t minor_a = (*(struct gpu *const *)a)->minor.value;
	const int64_t minor_b = (*(struct gpu *const *)b)->minor.value;

	return (minor_a > minor_b) - (minor_a < minor_b);
}

static int list_files(struct gres_list *list, const struct gres_conf *conf,
		      const struct facts *facts, struct error *err)
{
	LIST_EACH (minor, &conf->minors) {
		struct gpu *gpu = find_by_minor(facts, *minor);

		if (!gpu)
			return error_set(err, "no GPU has the minor of nvidia%d in gres.conf",
					 *minor);
		*LIST_APPEND(list) = gpu;
	}
	return 0;
}

static int list_detected(struct gres_list *list, const struct facts *facts, struct error *err)
{
	const char *model = "";

	LIST_EACH (gpu, &facts->gpus) {
		/* NVML, and so Slurm, does not see these. */
		if (gpu->set_aside && (!fact_true(gpu->in_procfs) || fact_true(gpu->excluded)))
			continue;
		if (!gpu_is_nvidia(gpu))
			return error_set(err, "the node has AMD GPUs");
		/* Slurm then lists only one type's indexes in SLURM_JOB_GPUS. */
		if (model[0] && gpu->model[0] && strcmp(model, gpu->model) != 0)
			return error_set(err, "the node has several GPU types");
		if (gpu->model[0])
			model = gpu->model;
		*LIST_APPEND(list) = gpu;
	}
	return 0;
}

static int list_gres(struct gres_list *list, const struct gres_conf *conf,
		     const struct facts *facts, struct error *err)
{
	const enum gres_detection detection = gres_conf_detection(conf);

	if (conf->unmappable)
		return error_set(err, "%s", conf->unmappable);
	LIST_EACH (gpu, &facts->gpus)
		if (fact_true(gpu->mig_instances))
			return error_set(err, "the node has MIG instances");
	if (!conf->minors.count && detection == GRES_DETECT_OFF)
		return error_set(
			err, "gres.conf has neither AutoDetect nor a File for this node's GPUs");
	if ((conf->minors.count ? list_files(list, conf, facts, err)
				: list_detected(list, facts, err)) < 0)
		return -1;
	if (detection == GRES_DETECT_BY_ADDRESS)
		LIST_SORT(list, by_address);
	if (detection == GRES_DETECT_BY_FILE)
		LIST_SORT(list, by_minor);
	return 0;
}

static int pick_indexes(struct survey *survey, const struct gres_list *list, const char *indexes,
			struct error *err)
{
	for (const char *at = indexes; *at; at += *at == ',') {
		int64_t index = 0;

		if (*at == '-' || !text_leading_integer(at, &index) || index >= MOST_DEVICES)
			return error_set(err, "SLURM_JOB_GPUS is '%.40s', not a list of indexes",
					 indexes);
		if ((size_t)index >= list->count) {
			survey->gres_gpus = fact_max(survey->gres_gpus, fact_of(index + 1));
			return error_set(err, "the job has GPU %lld, and the node shows %zu",
					 (long long)index, list->count);
		}
		pci_set_add(&survey->job_devices.gpus, list->items[index]->pci);
		at += strspn(at, "0123456789");
	}
	return 0;
}

static int map_gpus(struct survey *survey, const struct source *source, const char *indexes,
		    struct error *err)
{
	const char *slurm_conf = slurm_conf_path(source->config);
	struct gres_conf conf = { .node = source->config->node };
	struct gres_list list = { 0 };
	int rc = slurm_conf ? read_gres_conf(slurm_conf, &conf, err)
			    : error_set(err, "slurm.conf was not found");

	if (rc == 0 && conf.minors.count)
		survey->gres_gpus = fact_of((int64_t)conf.minors.count);
	if (rc == 0)
		rc = list_gres(&list, &conf, source->facts, err);
	/* With a GPU gone that we never saw, the ones after it have moved up in our list alone. */
	if (rc == 0 && fact_measured(source->earlier->slurm_gpus) &&
	    (int64_t)list.count < source->earlier->slurm_gpus.value)
		rc = error_set(err, "Slurm counts more GPUs than the node shows");
	if (rc == 0)
		rc = pick_indexes(survey, &list, indexes, err);
	LIST_FREE(&list);
	LIST_FREE(&conf.minors);
	return rc;
}

void scope_number_gres(const struct source *source, struct error *why)
{
	const char *slurm_conf = slurm_conf_path(source->config);
	struct gres_conf conf = { .node = source->config->node };
	struct gres_list list = { 0 };

	if (!slurm_conf)
		return;
	if (read_gres_conf(slurm_conf, &conf, why) < 0 ||
	    list_gres(&list, &conf, source->facts, why) < 0)
		facts_note(source->facts, "Slurm's GRES indexes cannot be told: %s", why->text);
	else
		for (size_t i = 0; i < list.count; i++)
			list.items[i]->gres_index = fact_of((int64_t)i);
	LIST_FREE(&list);
	LIST_FREE(&conf.minors);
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

void scope_to_job(struct survey *survey, const struct source *source, const struct job *job)
{
	struct job_devices *devices = &survey->job_devices;
	struct facts *facts = source->facts;
	struct error why;

	if (job->gres_indexes && map_gpus(survey, source, job->gres_indexes, &why) < 0) {
		facts_note(facts, "every GPU was checked, as the job's cannot be told: %s",
			   why.text);
		survey->whole_node = true;
		LIST_EACH (gpu, &facts->gpus)
			pci_set_add(&devices->gpus, gpu->pci);
	}
	LIST_EACH (gpu, &facts->gpus) {
		gpu->out_of_scope |= !pci_set_has(&devices->gpus, gpu->pci);
		if (!gpu->out_of_scope)
			add_nearest_nics(&devices->nics, source, gpu);
	}
	LIST_EACH (port, &facts->ports)
		port->out_of_scope |= !pci_set_has(&devices->nics, port->pci);
}
