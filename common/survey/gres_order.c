#include "survey/gres_order.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "read/gres.h"

static const struct detector {
	const char *plugin;
	int since; /* the first release that knows the value, if that is after 22.05 */
	enum gres_order order;
} detectors[] = {
	[GRES_DETECT_FULL] = { "gpu_nvml.so", 2605, GRES_BY_ADDRESS },
	[GRES_DETECT_NVML] = { "gpu_nvml.so", 0, GRES_BY_ADDRESS },
	[GRES_DETECT_RSMI] = { "gpu_rsmi.so", 0, GRES_BY_ADDRESS },
	[GRES_DETECT_ONEAPI] = { "gpu_oneapi.so", 0, GRES_BY_ADDRESS },
	[GRES_DETECT_NRT] = { "gpu_nrt.so", 2311, GRES_BY_FILE },
	[GRES_DETECT_NVIDIA] = { "gpu_nvidia.so", 2411, GRES_BY_FILE },
};

static bool folders_have(const char *folders, const char *file)
{
	char path[PATH_MAX];

	for (const char *at = folders; *at; at += *at == ':') {
		const size_t length = strcspn(at, ":");

		if (TEXT_FORMAT(path, "%.*s/%s", (int)length, at, file) && access(path, F_OK) == 0)
			return true;
		at += length;
	}
	return false;
}

/* Returns 1, 0, or -1 if that cannot be told. */
static int has_plugin(const struct slurm *slurm, const char *plugin, struct error *err)
{
	json_t *settings = must_allocate(json_object());
	int rc = slurm_read_settings(slurm, settings, err);
	const char *folders = json_string_value(json_object_get(settings, "PluginDir"));

	if (rc == 0 && folders && folders_have(folders, "gres_gpu.so"))
		rc = folders_have(folders, plugin);
	else if (rc == 0)
		rc = error_set(err, "the controller's PluginDir is not this node's");
	json_decref(settings);
	return rc;
}

/* slurmd logs a value that its release does not know, and goes on as if it were not there. */
static int find_detection(enum gres_detection *detection, const struct gres_conf *conf,
			  const struct slurm *slurm, struct error *err)
{
	const enum gres_detection written[] = { conf->for_node, conf->for_all };
	int major = 0;
	int minor = 0;

	for (size_t i = 0; i < ARRAY_SIZE(written); i++) {
		const int since = detectors[written[i]].since;

		if (since && !major && slurm_read_release(slurm, &major, &minor, err) < 0)
			return -1;
		*detection = written[i];
		if (written[i] != GRES_DETECT_UNSET && major * 100 + minor >= since)
			return 0;
	}
	*detection = GRES_DETECT_OFF;
	return 0;
}

/* Whether only one plugin can have detected the GPUs, whatever the release. */
static bool has_one_detector(const struct gres_conf *conf)
{
	const enum gres_detection detection = gres_conf_detection(conf);

	return detection != GRES_DETECT_FULL &&
	       (!detectors[detection].since || conf->for_all == detection ||
		!detectors[conf->for_all].plugin);
}

static bool any_found_by_nvml(const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (strcmp(gpu_vendor(gpu)->autodetect, "nvml") == 0)
			return true;
	return false;
}

/* A GPU that the plugin has missed goes to the end of the list, and moves the others up. */
static int require_all_detected(const struct gres_conf *conf, struct fact all_detected,
				bool in_hook, struct error *err)
{
	if (fact_is(all_detected, false))
		return error_set(err, "slurmd did not detect every File in gres.conf");
	if (fact_true(all_detected) || (!in_hook && !conf->chooses_variables))
		return 0;
	return error_set(err, "%s whether slurmd detected every File in gres.conf",
			 conf->chooses_variables ? "Flags hides" : "no variable shows");
}

static int find(enum gres_order *order, const struct gres_conf *conf, const struct facts *facts,
		bool in_hook, const struct slurm *slurm, struct error *err)
{
	/* Slurm drops a GPU that has no File and is not detected. */
	const struct fact all_detected = !conf->files.count ? fact_of(true)
					 : in_hook          ? read_gres_all_detected(conf)
							    : fact_absent();
	enum gres_detection detection = gres_conf_detection(conf);

	*order = detectors[detection].order;
	if (fact_true(all_detected) && has_one_detector(conf))
		return 0;
	if (find_detection(&detection, conf, slurm, err) < 0)
		return -1;
	if (detection == GRES_DETECT_FULL && !any_found_by_nvml(facts))
		detection = GRES_DETECT_RSMI;
	*order = detectors[detection].order;
	if (detection == GRES_DETECT_OFF ||
	    (fact_true(all_detected) && detection != GRES_DETECT_FULL))
		return 0;

	const int installed = has_plugin(slurm, detectors[detection].plugin, err);

	if (installed < 0)
		return -1;
	/* It tries NVML and then gpu_nvidia.so. Only a job's UUIDs show which one it took. */
	if (detection == GRES_DETECT_FULL && installed && (in_hook || conf->chooses_variables))
		return error_set(err, "AutoDetect=full may or may not have used NVML");
	if (!installed)
		*order = detection == GRES_DETECT_FULL ? GRES_BY_FILE : GRES_AS_WRITTEN;
	return *order == GRES_AS_WRITTEN ? 0
					 : require_all_detected(conf, all_detected, in_hook, err);
}

int gres_order_find(enum gres_order *order, const struct gres_conf *conf, const struct facts *facts,
		    bool in_hook, const struct slurm *slurm, struct error *err)
{
	*order = GRES_AS_WRITTEN;
	if (gres_conf_detection(conf) == GRES_DETECT_OFF ||
	    find(order, conf, facts, in_hook, slurm, err) == 0)
		return 0;
	return error_prefix(err, GRES_ORDER_UNKNOWN);
}
