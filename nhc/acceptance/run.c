/* The course of `fleet probe`: options, jobs, comparison, reports. */
#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "acceptance.h"
#include "base/log.h"
#include "base/text.h"
#include "probe/supervise.h"

#define USUAL_AT_ONCE 1000

/* srun ends its job when it is told to stop, but not when it is killed. */
static void cancel_jobs(const struct acceptance *acceptance)
{
	const struct slurm slurm = fleet_slurm(acceptance->fleet);
	struct error err;

	if (!getenv("SLURM_JOB_ID") && slurm_cancel(&slurm, acceptance->job_name, &err) < 0)
		log_error("cancel any jobs named %s yourself: %s", acceptance->job_name, err.text);
}

static void clean_up(void *context)
{
	const struct acceptance *acceptance = context;

	cancel_jobs(acceptance);
	if (acceptance->page)
		unlink(acceptance->fleet->invocation->html);
}

/* A finding that many nodes share is said once, and so without one node's part. */
static void remark_findings(struct acceptance *acceptance)
{
	LIST_EACH (node, &acceptance->nodes) {
		LIST_EACH (finding, &node->findings) {
			struct finding shared = *finding;

			shared.device = (struct device){ .pci = finding->device.pci };
			TEXT_COPY(shared.device.name, finding->device.name);
			fleet_remark(acceptance->fleet, node->member->name, &shared);
		}
	}
}

static bool save_page(const struct acceptance *acceptance)
{
	const char *path = acceptance->fleet->invocation->html;

	acceptance_write_page(acceptance, acceptance->page);
	if (fflush(acceptance->page) == 0 && !ferror(acceptance->page) &&
	    fsync(fileno(acceptance->page)) == 0)
		return true;
	log_error("cannot write %s: %s", path, strerror(errno));
	unlink(path);
	return false;
}

static int work(void *context)
{
	struct acceptance *acceptance = context;
	struct fleet *fleet = acceptance->fleet;
	bool any_lost = false;

	LIST_EACH (member, &fleet->members)
		*LIST_APPEND(&acceptance->nodes) =
			(struct tested_node){ member, (size_t)(member - fleet->members.items) };
	acceptance_launch(acceptance);
	acceptance->ended = time(NULL);
	LIST_EACH (node, &acceptance->nodes)
		any_lost |= node->member->wanted && strcmp(node->stage, STAGE_AFTER) != 0;
	if (any_lost)
		cancel_jobs(acceptance);
	acceptance_compare(acceptance);
	remark_findings(acceptance);

	const bool saved = !acceptance->page || save_page(acceptance);

	if (fleet->invocation->json)
		output_json(acceptance_to_json(acceptance));
	else
		acceptance_print_table(acceptance);
	LIST_EACH (series, &acceptance->series)
		LIST_FREE(series);
	LIST_EACH (node, &acceptance->nodes) {
		LIST_FREE(&node->findings);
		LIST_FREE(&node->parts);
	}
	LIST_FREE(&acceptance->series);
	LIST_FREE(&acceptance->nodes);
	return saved ? report_exit_status(fleet_status(fleet)) : EXIT_USAGE;
}

static int parse_options(const struct invocation *given, struct acceptance *acceptance,
			 struct error *err)
{
	if (burn_parse(given->duration, &acceptance->burn_s, err) < 0)
		return -1;
	if (given->at_once &&
	    (!text_to_integer(given->at_once, &acceptance->at_once) || acceptance->at_once < 1))
		return error_set(err, "--at-once %s: expected a number of nodes", given->at_once);
	if (given->reservation && !given->reservation[0])
		return error_set(err, "--reservation needs a name");
	if (given->reservation && getenv("SLURM_JOB_ID"))
		return error_set(
			err,
			"--reservation cannot be used inside an allocation, and this is job %s",
			getenv("SLURM_JOB_ID"));
	if (given->step)
		return options_require_among(given, "ft", err);
	/* Now, and not when the nodes have been loaded for hours. */
	if (given->html && !(acceptance->page = fopen(given->html, "wxe")))
		return error_from_errno(err, "cannot create %s", given->html);
	return 0;
}

int fleet_probe(struct fleet *fleet)
{
	const struct invocation *given = fleet->invocation;
	struct acceptance acceptance = { fleet, .at_once = USUAL_AT_ONCE, .started = time(NULL) };
	struct error err;

	if (parse_options(given, &acceptance, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}
	if (given->step)
		return acceptance_step(fleet->setup, given->operands[1], acceptance.burn_s);
	TEXT_FORMAT(acceptance.job_name, "gpu-nhc-probe.%lld.%d", (long long)acceptance.started,
		    (int)getpid());
	fleet->setup->catalog.granted[TIER_PROBE] = true;

	const int status = supervise(work, clean_up, &acceptance);

	if (acceptance.page)
		fclose(acceptance.page);
	return status;
}
