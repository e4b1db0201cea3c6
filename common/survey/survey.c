#include "survey/survey.h"

#include <string.h>

#include "accel/nvidia/cuda.h"
#include "base/duration.h"
#include "base/text.h"
#include "cluster/slurm.h"
#include "model/routes.h"
#include "read/readers.h"
#include "survey/chassis.h"
#include "survey/condition.h"
#include "survey/discover.h"
#include "survey/grace.h"
#include "survey/log_devices.h"
#include "survey/scope.h"
#include "survey/site_requirements.h"
#include "survey/tool_plan.h"

#define CONFIRM_AFTER_MS 1000
/* The driver repeats an unanswered fabric probe every five seconds. */
#define FABRIC_PROBE_MS 12000
#define FABRIC_POLL_MS 500

/* Shares of the time that is left, so that one hung reader cannot starve the steps after it. */
#define DISCOVERY_PERCENT 30
#define TOPOLOGY_PERCENT 30
#define MAPPING_PERCENT 40
#define MOUNTS_PERCENT                                                            \
	50 /* so that the longest deadline.mount fits the default deadline.health \
	    */
#define CHASSIS_PERCENT 30
#define SERVICES_PERCENT 30
#define FIRST_READING_PERCENT 75
#define SECOND_READING_PERCENT 75

#define COLLECT_TOOLS_MS 60000

struct evidence survey_evidence(const struct survey *survey, const struct setup *setup,
				const struct state *state)
{
	struct evidence evidence = setup_evidence(setup, &survey->facts, state);

	/* gres.conf may list more files than Gres= lets Slurm hand out. */
	evidence.slurm_gpus = fact_or(state->slurm_gpus, survey->gres_gpus);
	evidence.paused = survey->paused.globs;
	evidence.whole_node = survey->whole_node;
	evidence.thorough = survey->thorough;
	evidence.uncounted = survey->uncounted;
	evidence.from_file = survey->from_file;
	evidence.driver_asked = survey->driver_asked;
	return evidence;
}

/* A fault that is already active was confirmed when it opened. */
static bool already_stands(const struct finding *finding, const struct state *state)
{
	const struct fault *fault = faults_find(&state->faults, finding);

	return fault && !fault->dormant;
}

static void select_suspect(struct selection *again, const struct finding *suspect,
			   const struct facts *facts)
{
	const struct device *device = &suspect->device;

	again->ports |= device->kind == DEVICE_NIC;
	again->interfaces |= device->kind == DEVICE_INTERFACE;
	again->mounts |= strcmp(suspect->check, "host.mounts") == 0;
	LIST_EACH (gpu, &facts->gpus)
		if (pci_same(gpu->pci, device->pci) || pci_set_has(&suspect->affects, gpu->pci) ||
		    strcmp(suspect->check, "gpu.driver") == 0)
			pci_set_add(&again->gpus, gpu->pci);
}

static void confirm(struct survey *survey, const struct setup *setup, const struct source *source,
		    struct deadline deadline, struct deadline latest)
{
	const struct evidence evidence = survey_evidence(survey, setup, source->earlier);
	struct selection again = { .ports = false };
	bool any_new = false;

	checks_find_suspects(&evidence, &survey->suspects);
	LIST_EACH (suspect, &survey->suspects) {
		if (!already_stands(suspect, source->earlier)) {
			select_suspect(&again, suspect, &survey->facts);
			any_new = true;
		}
	}
	if (!any_new)
		return;
	deadline_sleep_until(deadline_within(deadline_share(deadline, 50), CONFIRM_AFTER_MS));
	if (again.mounts)
		requirements_read_paths(source, deadline_share(deadline, 50));
	condition_read(source, &again, NULL, deadline, latest);
}

static struct pci_set find_probing(const struct facts *facts)
{
	struct pci_set gpus = { 0 };

	LIST_EACH (gpu, &facts->gpus)
		if (fact_is(gpu->health.fabric_state, FABRIC_IN_PROGRESS) &&
		    fact_is(gpu->health.access, ACCESS_OK) && !fact_true(gpu->health.persistence))
			pci_set_add(&gpus, gpu->pci);
	return gpus;
}

/* Without persistence mode our own open starts a GPU, and with it its probe of the fabric. Returns
 * the milliseconds that were spent waiting for that. */
static int64_t await_fabric(const struct source *source, struct deadline latest)
{
	const struct deadline began = deadline_in(0);
	const struct deadline end = deadline_within(deadline_share(latest, 60), FABRIC_PROBE_MS);
	const struct deadline last_reading = deadline_share(latest, 80);

	for (struct selection again = { .gpus = find_probing(source->facts) };
	     again.gpus.count && deadline_left(end); again.gpus = find_probing(source->facts)) {
		deadline_sleep_until(deadline_within(end, FABRIC_POLL_MS));
		condition_read(source, &again, NULL, last_reading, last_reading);
	}
	return deadline_in(0).at_ms - began.at_ms;
}

static void read_cuda_ordinals(const struct source *source, struct deadline deadline)
{
	struct readers readers = { 0 };
	bool any_cuda = false;

	LIST_EACH (gpu, &source->facts->gpus)
		any_cuda |= gpu_vendor(gpu)->runs_cuda;
	if (any_cuda && !source->idle.gpus && source_asks_driver(source)) {
		*LIST_APPEND(&readers) = cuda_reader();
		readers_run(&readers, source, deadline);
	}
}

static bool is_nvme_idle(const struct config *config, const char *paused)
{
	return check_is_idle(config, paused, "host.nvme") &&
	       check_is_idle(config, paused, "host.nvme_errors") &&
	       (!fact_measured(config->nvme_count) ||
		check_is_idle(config, paused, "host.nvme_count"));
}

/* Leave alone each kind of device whose checks are all off or paused. */
static void stand_back(struct survey *survey, struct source *source)
{
	const struct config *config = source->config;
	const char *paused = survey->paused.globs;

	survey->paused = pauses_in_force(&source->earlier->pauses);
	LIST_EACH (pause, &source->earlier->pauses)
		if (!pause->ended)
			facts_note(source->facts, "paused until %s: %s",
				   moment_format(pause->until).text, pause->checks);
	source->idle = (struct idle){ .gpus = checks_idle(config, paused, "gpu.*"),
				      .ports = checks_idle(config, paused, "ib.*"),
				      .interfaces = checks_idle(config, paused, "eth.*"),
				      .link_losses = checks_idle(config, paused, "eth.flaps"),
				      .filesystems = checks_idle(config, paused, "host.filesystem"),
				      .nvme = is_nvme_idle(config, paused),
				      .ipmi = checks_idle(config, paused, "host.ipmi"),
				      .scripts = checks_idle(config, paused, "site.script") };
	for (size_t i = 0; i < REQUIREMENT_KINDS; i++)
		source->idle.required[i] = check_is_idle(config, paused, requirement_keys[i]);
}

static void put_idle_out_of_scope(const struct source *source)
{
	LIST_EACH (gpu, &source->facts->gpus)
		gpu->out_of_scope |= source->idle.gpus;
	LIST_EACH (port, &source->facts->ports)
		port->out_of_scope |= source->idle.ports;
}

static void read_devices(struct survey *survey, const struct setup *setup,
			 const struct source *source, const struct survey_request *request)
{
	struct deadline deadline = request->deadline;
	const struct deadline latest =
		request->latest.at_ms > deadline.at_ms ? request->latest : deadline;
	struct chassis_reading chassis = { 0 };

	if (survey->thorough) {
		chassis_start(&chassis, source, deadline_share(deadline, CHASSIS_PERCENT));
		requirements_read_paths(source, deadline_share(deadline, MOUNTS_PERCENT));
	}

	int64_t starting_ms =
		condition_read(source, NULL, request->asked,
			       deadline_share(deadline, FIRST_READING_PERCENT), latest);

	if (survey->thorough)
		chassis_finish(&chassis);
	if (!survey->from_file)
		starting_ms += await_fabric(source, latest);
	deadline = deadline_extend(deadline, starting_ms, latest);
	/* A job that is taken to hold every GPU also holds those that only the driver showed. */
	LIST_EACH (gpu, &survey->facts.gpus)
		if (request->job && survey->whole_node)
			pci_set_add(&survey->job_devices.gpus, gpu->pci);
	if (request->job && request->job->stage == JOB_ENDED)
		deadline.at_ms += grace_wait(survey, setup, source, request, deadline);
	if (!survey->from_file)
		confirm(survey, setup, source,
			survey->thorough ? deadline_share(deadline, SECOND_READING_PERCENT)
					 : deadline,
			latest);
	if (request->with_gres_indexes && survey->facts.gpus.count)
		scope_number_gres(source, deadline_share(deadline, MAPPING_PERCENT),
				  &survey->gres_trouble);
	if (request->with_cuda_ordinals)
		read_cuda_ordinals(source, deadline);
	if (survey->thorough) {
		requirements_read_services(source, deadline_share(deadline, SERVICES_PERCENT));
		plan_read_extras(source, request->may_write_cache, deadline);
	}
	if (source->root->mirror)
		plan_save_the_rest(source, deadline_in(COLLECT_TOOLS_MS));
}

/* A health run or another job's hook may have judged some of them since. */
static void read_job_log(struct survey *survey, const struct source *source, struct fact mark,
			 struct deadline deadline)
{
	struct state from_mark = *source->earlier;
	struct source again = *source;
	struct readers readers = { 0 };

	if (fact_is(source->earlier->log_cursor, mark.value)) {
		survey->job_log.host = survey->facts.host;
		LIST_EACH (event, &survey->facts.events)
			*LIST_APPEND(&survey->job_log.events) = *event;
		return;
	}
	from_mark.log_cursor = mark;
	again.earlier = &from_mark;
	again.facts = &survey->job_log;
	*LIST_APPEND(&readers) = kmsg_reader();
	readers_run(&readers, &again, deadline);
	log_devices_weigh(source, &survey->job_log);
	source->earlier->stuck = from_mark.stuck;
}

struct source survey_source(struct survey *survey, const struct setup *setup, struct state *earlier)
{
	struct source source = setup->source;

	source.earlier = earlier;
	source.facts = &survey->facts;
	return source;
}

void survey_read(struct survey *survey, const struct setup *setup, struct state *earlier,
		 const struct survey_request *request)
{
	const struct job *job = request->job;
	const struct job_record *record = request->record;
	const char *slurm_conf = job ? NULL : slurm_conf_path(&setup->config);
	const bool wants_devices = !job || job->has_gpus;
	char slurm_variable[PATH_MAX + sizeof("SLURM_CONF=")];
	struct source source = survey_source(survey, setup, earlier);
	struct nvml_sessions own_sessions = { 0 };

	source.job = job;
	source.sessions = request->sessions ? request->sessions : &own_sessions;
	source.depth = job ? DEPTH_JOB : request->devices_only ? DEPTH_DEVICES : DEPTH_NODE;
	source.for_baseline = request->for_baseline;
	source.has_slurm = slurm_conf != NULL;
	source.tool_variables[0] = slurm_conf ? slurm_variable : NULL;
	TEXT_FORMAT(slurm_variable, "SLURM_CONF=%s", slurm_conf ? slurm_conf : "");
	*survey = (struct survey){
		.whole_node = !job,
		.thorough = source.depth == DEPTH_NODE,
		.from_file = !source_asks_driver(&source),
		.driver_asked = source_has_driver_facts(&source),
	};
	survey->other_machine = discover_node(&source, wants_devices,
					      deadline_share(request->deadline, DISCOVERY_PERCENT));
	if (wants_devices)
		discover_topology(&source, request->may_write_cache,
				  deadline_share(request->deadline, TOPOLOGY_PERCENT));
	if (record && fact_measured(record->log_mark))
		read_job_log(survey, &source, record->log_mark,
			     deadline_share(request->deadline, DISCOVERY_PERCENT));
	stand_back(survey, &source);
	if (job)
		scope_to_job(survey, &source, record,
			     deadline_share(request->deadline, MAPPING_PERCENT));
	put_idle_out_of_scope(&source);
	if (wants_devices)
		read_devices(survey, setup, &source, request);
	else
		routes_plan(&survey->facts);
	nvml_sessions_close(&own_sessions, &source);
}

void survey_close_sessions(struct survey *survey, const struct setup *setup, struct state *earlier,
			   struct nvml_sessions *sessions)
{
	const struct source source = survey_source(survey, setup, earlier);

	nvml_sessions_close(sessions, &source);
}

/* A GPU that could not be reached showed nothing else, and seldom fails twice in the same way. */
static bool was_suspected(const struct findings *suspects, const struct finding *finding)
{
	LIST_EACH (suspect, suspects)
		if (finding->severity == SEVERITY_BROKEN &&
		    text_has_word("gpu.lost gpu.count", " ", suspect->check) &&
		    device_same_place(&suspect->device, &finding->device))
			return true;
	return findings_worst_like(suspects, finding) != NULL;
}

void survey_judge(const struct survey *survey, const struct setup *setup, const struct state *state,
		  struct findings *findings)
{
	const struct evidence evidence = survey_evidence(survey, setup, state);

	checks_run(&evidence, findings);
	LIST_EACH (finding, findings) {
		/* Only the second reading showed it, so nothing has confirmed it. */
		if (!survey->from_file && finding_needs_confirming(finding) &&
		    !already_stands(finding, state) && !was_suspected(&survey->suspects, finding))
			checks_doubt_failure(finding, state, ", in one reading only");
	}
	checks_correlate(&evidence, findings);
}

void survey_remember_counters(const struct survey *survey, const struct setup *setup,
			      struct state *state)
{
	const struct evidence evidence = survey_evidence(survey, setup, state);

	checks_remember_counters(&evidence, state);
}

void survey_free(struct survey *survey)
{
	facts_free(&survey->facts);
	facts_free(&survey->job_log);
	LIST_FREE(&survey->suspects);
}
