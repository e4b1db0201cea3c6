/* fleet sweep: get the nodes, search each rail, drain the proven ones, give the nodes back. */
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "allocation.h"
#include "base/log.h"
#include "base/size.h"
#include "base/text.h"
#include "load/nccl_tests.h"
#include "probe/progress.h"
#include "probe/supervise.h"
#include "rail_group.h"
#include "report/public_json.h"
#include "report/table.h"

#define USUAL_BYTES (256 * MIB)

/* By enum launcher_kind. */
static const char *const launcher_names[] = { "srun", "mpirun", "plain", NULL };

struct campaign {
	struct fleet *fleet;
	struct launcher launcher;
	char job_name[64];
	bool owns_allocation;
	struct rail_groups groups;
	json_t *drains;
};

static void give_back(void *context)
{
	const struct campaign *campaign = context;
	const struct slurm slurm = fleet_slurm(campaign->fleet);
	struct error err;

	if (campaign->owns_allocation && slurm_cancel(&slurm, campaign->job_name, &err) < 0)
		log_error("cancel the job %s yourself: %s", campaign->job_name, err.text);
}

/* Each pair's launcher takes up to three descriptors. */
void fleet_allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* Where nccl-tests is installed, it is the default, and probe.fleet_floor is a figure of its. */
static int choose_launcher(struct campaign *campaign, struct error *err)
{
	const struct invocation *given = campaign->fleet->invocation;
	const struct source *source = &campaign->fleet->setup->source;
	struct launcher *launcher = &campaign->launcher;
	const int found = tool_find(source, "all_reduce_perf", NCCL_TESTS_SOURCE ", with MPI=1",
				    launcher->program, err);
	const bool is_installed = launcher->program[0];
	char mpirun[PATH_MAX];

	if (!given->launcher)
		launcher->kind = is_installed ? LAUNCHER_SRUN : LAUNCHER_PLAIN;
	if (launcher->kind != LAUNCHER_PLAIN || !is_installed)
		launcher->floor = (double)source->config->probe.fleet_floor_mb_s.value / 1000;
	if (launcher->kind == LAUNCHER_PLAIN)
		return self_locate(&launcher->self, given->overrides.file, err);
	if (launcher->kind == LAUNCHER_MPIRUN &&
	    tool_find(source, "mpirun", "install Open MPI, or use --launcher srun", mpirun, err) <
		    0)
		return -1;
	return found;
}

static const char *engine_name(const struct campaign *campaign)
{
	return campaign->launcher.kind == LAUNCHER_PLAIN ? NCCL_ENGINE : NCCL_TESTS_ENGINE;
}

/* Empty if no pair gave a figure. */
static const char *engine_version(const struct campaign *campaign)
{
	LIST_EACH (group, &campaign->groups)
		if (group->version.text[0])
			return group->version.text;
	return "";
}

/* A rail that was cut short, or ran beside another job, proves nothing. */
static int search_groups(struct campaign *campaign, struct error *err)
{
	struct fleet *fleet = campaign->fleet;

	if (choose_launcher(campaign, err) < 0 || fleet_read_roll(fleet, err) < 0)
		return -1;
	campaign->owns_allocation = !fleet->job;
	if (allocation_get(fleet, campaign->job_name, err) < 0)
		return -1;
	fleet_gather(fleet);
	/* From here on a member's findings are the sweep's. */
	LIST_EACH (member, &fleet->members) {
		LIST_EACH (finding, &member->findings)
			member->was_blamed |= strcmp(finding->check, FLEET_CHECK) == 0;
		member->findings.count = 0;
	}
	rail_groups_plan(&campaign->groups, fleet);
	LIST_EACH (group, &campaign->groups) {
		rail_group_search(group, fleet, &campaign->launcher);
		progress_end();
		if (told_to_stop())
			return error_set(err, "interrupted by a signal");
		if (allocation_confirm(fleet, err) < 0)
			return -1;
		rail_group_judge(group, fleet);
	}
	return campaign->groups.count ? 0 : error_set(err, "no node with a GPU was reached");
}

static void print_json(const struct campaign *campaign)
{
	json_t *document = fleet_to_json(campaign->fleet);

	json_object_set_new(document, "engine", json_string(engine_name(campaign)));
	public_set_text(document, "engine_version", engine_version(campaign));
	json_object_set(document, "drained", campaign->drains);
	json_object_set_new(document, "rails", json_array());
	LIST_EACH (group, &campaign->groups)
		codec_append(document, "rails",
			     json_pack("{ss ss sI sI sI sI so}", "model", group->model, "nic",
				       group->rail.nic.name, "gpu", (json_int_t)group->rail.gpu,
				       "nodes", (json_int_t)group->members.count, "rounds",
				       (json_int_t)group->search.rounds, "pairs",
				       (json_int_t)group->search.pair_tests.count,
				       "typical_busbw_gb_s",
				       figure_to_json(group->search.typical)));
	output_json(document);
}

static void print_text(const struct campaign *campaign)
{
	static const char *const headings[] = { "NIC",   "GPU",          "NODES", "ROUNDS",
						"PAIRS", "TYPICAL GB/S", NULL };

	fleet_print(campaign->fleet);
	if (!campaign->groups.count)
		return;

	struct libscols_table *table = table_create(headings, "  ", false, stdout);

	LIST_EACH (group, &campaign->groups) {
		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, group->rail.nic.name);
		table_set_number(line, 1, fact_of(group->rail.gpu));
		table_set_number(line, 2, fact_of((int64_t)group->members.count));
		table_set_number(line, 3, fact_of((int64_t)group->search.rounds));
		table_set_number(line, 4, fact_of((int64_t)group->search.pair_tests.count));
		table_set_figure(line, 5, group->search.typical > 0 ? group->search.typical : -1);
	}
	putchar('\n');
	table_finish(table);
	printf("engine: %s%s%s\n", engine_name(campaign), engine_version(campaign)[0] ? ", " : "",
	       engine_version(campaign));
}

static int work(void *context)
{
	struct campaign *campaign = context;
	struct fleet *fleet = campaign->fleet;
	struct error err;

	fleet_allow_many_files();
	campaign->owns_allocation = false;
	campaign->drains = must_allocate(json_array());
	if (search_groups(campaign, &err) < 0) {
		const struct finding cut =
			fleet_finding(FLEET_CHECK, STATUS_UNKNOWN, "not completed: %s", err.text);

		fleet_remark(fleet, NULL, &cut);
		LIST_EACH (member, &fleet->members)
			member->left_in_doubt = true;
	}
	/* While we still have the nodes, so that no job gets in between. */
	if (fleet->invocation->drain && !told_to_stop())
		fleet_drain(fleet, campaign->drains);
	give_back(campaign);
	if (fleet->invocation->json)
		print_json(campaign);
	else
		print_text(campaign);
	rail_groups_free(&campaign->groups);
	json_decref(campaign->drains);
	return report_exit_status(fleet_status(fleet));
}

int fleet_sweep(struct fleet *fleet)
{
	const struct invocation *given = fleet->invocation;
	struct campaign campaign = { fleet, { .bytes = USUAL_BYTES }, .owns_allocation = true };
	const int kind = given->launcher ? text_index(launcher_names, given->launcher) : 0;

	if (kind < 0) {
		log_error("--launcher %s: expected srun, mpirun or plain", given->launcher);
		return EXIT_USAGE;
	}
	if (given->size &&
	    (!size_parse(given->size, &campaign.launcher.bytes) || campaign.launcher.bytes < MIB)) {
		log_error("--size %s: expected a size from 1M on, like 256M", given->size);
		return EXIT_USAGE;
	}
	campaign.launcher.kind = (enum launcher_kind)kind;
	TEXT_FORMAT(campaign.job_name, "gpu-nhc-sweep.%lld.%d", (long long)time(NULL),
		    (int)getpid());
	fleet->setup->catalog.granted[TIER_PROBE] = true;
	return supervise(work, give_back, &campaign);
}
