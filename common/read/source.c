#include "read/source.h"

bool source_asks_driver(const struct source *source)
{
	return source->root->live || source->config->nvml_library[0];
}

bool source_has_driver_facts(const struct source *source)
{
	return source_asks_driver(source) ||
	       json_is_true(recording_replayed(source->recording, "driver_asked"));
}

bool source_is_machine(const struct source *source)
{
	return source->root->live || json_is_true(recording_replayed(source->recording, "live"));
}

bool source_may_cache(const struct source *source)
{
	return !source->recording->document;
}

bool source_wants_setting(const struct source *source, bool key_is_set)
{
	return source->depth == DEPTH_NODE && (key_is_set || source->for_baseline);
}

bool source_wants_holders(const struct source *source, struct pci_address gpu)
{
	const struct job *job = source->job;
	const struct finding open = { .check = LEFTOVERS_CHECK,
				      .device = { .kind = DEVICE_GPU, .pci = gpu } };

	if (job && job->stage != JOB_STARTING)
		return job->stage != JOB_FAILING;
	return (job && job->level == LEVEL_DEEP) || faults_find(&source->earlier->faults, &open);
}
