#include "survey/saved_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/gzip_lines.h"
#include "base/text.h"
#include "check/benchmarks.h"
#include "check/check.h"
#include "model/gpu_records.h"
#include "model/routes.h"
#include "parse/saved_text.h"
#include "read/topology_xml.h"

/* A file that `collect` saved is named for its interface: ethtool_dom.eth0.txt. */
static void take_argument(struct parse_context *context, const char *path)
{
	const char *name = basename(path);
	const char *first = strchr(name, '.');
	const char *last = strrchr(name, '.');

	if (text_after(name, "ethtool") && first != last)
		TEXT_FORMAT(context->argument, "%.*s", (int)(last - first - 1), first + 1);
}

static int read_file(const char *path, const struct setup *setup, struct facts *facts,
		     struct error *err)
{
	const char *name = NULL;
	const int fd = file_open_input(path, &name, err);
	struct parse_context context = { facts, &setup->rules, &setup->counter_rules };
	struct saved_text text;

	if (fd < 0)
		return -1;
	take_argument(&context, path);
	saved_text_init(&text, &context);

	bool cut_short = false;
	int rc = gzip_lines_read(fd, name, saved_text_line, &text, &cut_short, err);

	if (cut_short)
		facts_note(facts, "%s is cut short, and was read as far as it goes", name);
	if (!saved_text_finish(&text) && rc == 0)
		rc = error_set(err, "%.150s is not recognised; explain reads %s", name,
			       SAVED_TEXT_KINDS);
	else if (rc == 0 && text.topology.length &&
		 topology_xml_read(&text.topology, facts, err) < 0)
		rc = error_prefix(err, "%s", name);
	/* nvidia-smi -q is recognised by its first lines, which tell nothing yet. */
	else if (rc == 0 && !text.context.recognised && !text.log.recognised &&
		 !text.topology.length && !facts->gpus.count &&
		 facts->host.driver_fault.state == FACT_ABSENT)
		rc = error_set(err, "%s: the text ends before it shows any GPU", name);
	free(text.topology.text);
	return rc;
}

/* Set lspci's list beside the driver's, as a survey of a machine does. */
static void compare_lists(struct facts *facts)
{
	int64_t answered = 0;

	LIST_EACH (gpu, &facts->gpus)
		answered += gpu_vendor(gpu)->has_library && fact_measured(gpu->health.access);
	LIST_EACH (gpu, &facts->gpus) {
		gpu->set_aside = gpu->out_of_scope =
			text_has_word(PASSTHROUGH_DRIVERS " nouveau", " ", gpu->kernel_driver);
		if (gpu_wants_driver(gpu) && fact_true(gpu->answers_on_bus) &&
		    gpu->health.access.state == FACT_ABSENT &&
		    fact_is(facts->host.driver_gpus, answered))
			gpu->health.access = fact_of(ACCESS_NOT_LISTED);
	}
}

static void complete(struct facts *facts)
{
	const struct fact attached = facts->host.driver_gpus;

	LIST_REMOVE_IF(port, &facts->ports, nic_name_is_of_planes(port->nic));
	gpu_records_join(facts);
	compare_lists(facts);
	routes_plan(facts);
	completions_advise(facts);
	/* An excerpt, or nvidia-smi -i, does not show which index its GPUs have. */
	facts_order_gpus(facts, facts->host.gpus_enumerated ||
					fact_is(attached, (int64_t)facts->gpus.count));
	if (fact_measured(attached) && attached.value > (int64_t)facts->gpus.count)
		facts_note(facts, "the text shows %zu of the node's %lld GPUs", facts->gpus.count,
			   (long long)attached.value);
}

int saved_files_judge(char *const *names, const struct setup *setup, struct facts *facts,
		      struct findings *findings, struct error *err)
{
	const struct state no_history = { 0 };
	struct evidence evidence = setup_evidence(setup, facts, &no_history);

	for (; *names; names++)
		if (read_file(*names, setup, facts, err) < 0)
			return -1;
	complete(facts);
	evidence.from_file = true;
	checks_run(&evidence, findings);
	checks_correlate(&evidence, findings);
	return 0;
}
