/* What each node runs: a check, every probe that applies to it, and a check again for what the
 * loads have brought out. Each probe makes sure by itself that the node has no other job. */
#include <string.h>
#include <unistd.h>

#include "acceptance.h"
#include "base/log.h"
#include "base/text.h"
#include "probe/probe.h"
#include "probe/supervise.h"

/* Indented, as srun keeps only short lines whole. Takes the reference. */
static void send_document(const char *stage, json_t *document)
{
	json_object_set_new(document, "stage", json_string(stage));
	output_json(document);
	fflush(stdout);
}

static void check(const struct setup *setup, const char *stage, struct outcome *outcome)
{
	const struct dmi dmi = dmi_read(&setup->root);

	enforce_inspect(setup, (struct survey_request){ 0 }, outcome);

	json_t *document = report_to_json(
		&(struct report){ setup->config.node, &outcome->survey.facts, &outcome->findings,
				  (const char *const[]){ NULL } });

	json_object_set_new(document, "machine", codec_encode(json_object(), dmi_fields, &dmi));
	send_document(stage, document);
}

static json_t *document_of(const struct findings *findings)
{
	json_t *document = must_allocate(json_object());

	LIST_EACH (finding, findings)
		if (finding->status != STATUS_OK)
			codec_append(document, "findings", report_finding_to_json(finding));
	return document;
}

static void send_probe(const struct probe_run *run, const struct outcome *after,
		       const char *text UNUSED)
{
	json_t *document = document_of(&run->findings);

	json_object_set(document, "probe", run->figures);
	if (run->setup->config.mode == MODE_ENFORCE && after->action &&
	    text_has_word("drain reboot", " ", after->action))
		json_object_set_new(document, "drained", json_string(after->reason.text));
	send_document(run->probe->name, document);
}

static bool can_sweep(const struct facts *facts)
{
	size_t gpus = 0;

	LIST_EACH (gpu, &facts->gpus)
		gpus += !gpu->set_aside;
	return gpus >= 2;
}

/* Unlike the GPUs' tests, this one needs a program that a site may not have. */
static bool can_test_rails(struct setup *setup, const struct outcome *before)
{
	struct probe_run run = { .setup = setup, .probe = &rdma_probe, .look = *before };
	struct error err;

	if (!before->survey.facts.ports.count)
		return false;
	if (rdma_probe.prepare(&run, &err) == 0)
		return true;
	probe_find(&run, STATUS_WARN, NULL, "the rails were not tested: %s", err.text);
	send_document(rdma_probe.name, document_of(&run.findings));
	LIST_FREE(&run.findings);
	return false;
}

/* Returns false in the probe's worker, which has done its part, and if we were told to stop. */
static bool run_probe(struct setup *setup, const struct probe *probe, int64_t burn_s)
{
	struct probe_run run = { setup, probe, send_probe, .options.burn_s = burn_s };
	const pid_t step = getpid();

	/* If its worker is killed, this is all that is said of it. */
	send_document(probe->name, json_pack("{sb}", "begins", true));
	probe_execute(&run);
	return getpid() == step && !told_to_stop();
}

int acceptance_step(struct setup *setup, const char *node, int64_t burn_s)
{
	struct outcome before;
	struct outcome after;

	if (strcmp(node, setup->config.node) != 0) {
		log_error("this is %s, and not %s", setup->config.node, node);
		return EXIT_USAGE;
	}
	if (setup->config.sysroot[0] && !setup->config.nvml_library[0]) {
		log_error("a snapshot cannot be probed");
		return EXIT_USAGE;
	}
	check(setup, STAGE_BEFORE, &before);
	if (run_probe(setup, &cuda_probe, burn_s) &&
	    (!can_sweep(&before.survey.facts) || run_probe(setup, &sweep_probe, 0)) &&
	    (!can_test_rails(setup, &before) || run_probe(setup, &rdma_probe, 0))) {
		check(setup, STAGE_AFTER, &after);
		outcome_free(&after);
	}
	outcome_free(&before);
	return EXIT_HEALTHY;
}
