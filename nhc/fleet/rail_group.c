#include "rail_group.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "load/nccl_tests.h"
#include "probe/progress.h"
#include "probe/supervise.h"
#include "rank.h"

/* Of its link's rate; a sound rail gives over 90%. */
#define LOW_SHARE 0.5

static bool is_same_rail(const struct rail *a, const struct rail *b)
{
	return a->gpu == b->gpu && strcmp(a->nic.name, b->nic.name) == 0;
}

static void join(struct rail_groups *groups, struct member *member, const struct rail *rail)
{
	struct rail_group *found = NULL;

	LIST_EACH (group, groups)
		if (is_same_rail(&group->rail, rail) && strcmp(group->model, member->model) == 0)
			found = group;
	if (!found) {
		found = LIST_APPEND(groups);
		*found = (struct rail_group){ .rail = *rail, .model = member->model };
	}
	*LIST_APPEND(&found->members) = member;
}

void rail_groups_plan(struct rail_groups *groups, const struct fleet *fleet)
{
	LIST_EACH (member, &fleet->members) {
		LIST_EACH (rail, &member->rails)
			join(groups, member, rail);
		/* NCCL then takes whatever network it finds. */
		if (member->model[0] && !member->rails.count)
			join(groups, member, &(struct rail){ .gpu = 0 });
	}
}

static void add_mpirun(struct tool_run *tool, const struct fleet *fleet, const char *a,
		       const char *b)
{
	char pair[2 * HOST_NAME_SIZE];
	struct words exported = { 0 };

	words_split(&tool->argv, "mpirun -np 2 -H", " ");
	words_add(&tool->argv, "%s:1,%s:1", a, b);
	words_split(&tool->argv,
		    geteuid() ? "--bind-to none" : "--bind-to none --allow-run-as-root", " ");
	LIST_EACH (variable, &tool->variables)
		words_add(&exported, "%s", *variable);
	words_split(&exported, fleet->setup->config.probe.environment, " ");
	LIST_EACH (variable, &exported) {
		words_add(&tool->argv, "-x");
		words_add(&tool->argv, "%.*s", (int)strcspn(*variable, "="), *variable);
	}
	words_free(&exported);
	TEXT_FORMAT(pair, "%s,%s", a, b);
	slurm_add_mpirun_variables(&tool->variables, fleet->job, pair);
}

/* Slurm sets CUDA_VISIBLE_DEVICES itself, so nccl-tests' own variable chooses the GPU. */
static void prepare(struct tool_run *tool, const struct rail_group *group,
		    const struct pair_test *pair_test, const struct fleet *fleet,
		    const struct launcher *launcher)
{
	const char *a = group->members.items[pair_test->members[0]]->name;
	const char *b = group->members.items[pair_test->members[1]]->name;
	char pair[2 * HOST_NAME_SIZE];

	tool->entry = launcher->kind == LAUNCHER_MPIRUN ? "mpirun_fleet_sweep" : "srun_fleet_sweep";
	tool->is_launcher = true;
	words_add(&tool->variables, "NCCL_TESTS_DEVICE=%lld", (long long)group->rail.gpu);
	words_add(&tool->variables, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
	/* Between two nodes of one NVLink domain, NCCL would leave the NIC out. */
	words_add(&tool->variables, "NCCL_MNNVL_ENABLE=0");
	if (group->rail.hca[0])
		words_add(&tool->variables, "NCCL_IB_HCA==%s:%lld", group->rail.hca,
			  (long long)rail_port(&group->rail));
	TEXT_FORMAT(pair, "%s,%s", a, b);
	if (launcher->kind == LAUNCHER_MPIRUN) {
		add_mpirun(tool, fleet, a, b);
	} else {
		slurm_add_step(&tool->argv, fleet->job, pair, 2);
		words_add(&tool->defaults, "SLURM_MPI_TYPE=pmix");
	}
	words_add(&tool->argv, "%s", launcher->program);
	collective_add_short_sweep(tool, launcher->bytes, 1);
}

/* A launcher that has chosen other nodes gives a sound figure of the wrong ones. */
static struct measurement read_pair_test(const struct rail_group *group,
					 const struct pair_test *pair_test,
					 const struct tool_run *tool,
					 const struct collective_output *output)
{
	LIST_EACH (run, &output->benchmarks.collectives)
		LIST_EACH (host, &run->hosts)
			for (size_t i = 0; i < group->members.count; i++)
				if (i != pair_test->members[0] && i != pair_test->members[1] &&
				    strcmp(group->members.items[i]->name, host->name) == 0)
					return measurement_without_figure(LOAD_NOT_RUN,
									  ON_OTHER_NODES);
	return collective_read(tool, output, 2);
}

static void record(struct rail_group *group, struct pair_test *pair_test,
		   struct measurement measured)
{
	struct note *trouble = LIST_APPEND(&group->troubles);

	measurement_to_pair_test(&measured, pair_test);
	TEXT_COPY(trouble->text, measured.why);
}

static void run_nccl_tests(struct rail_group *group, struct tool_run *tools, size_t planned,
			   const struct fleet *fleet, const struct launcher *launcher)
{
	struct pair_test *pair_tests = search_round(&group->search, planned);
	struct collective_output *outputs = must_allocate(calloc(planned, sizeof(*outputs)));

	for (size_t i = 0; i < planned; i++) {
		collective_expect(&tools[i], &outputs[i]);
		prepare(&tools[i], group, &pair_tests[i], fleet, launcher);
	}
	fleet_run_steps(fleet, tools, planned, fleet->setup->config.probe.deadline_s);
	for (size_t i = 0; i < planned; i++) {
		record(group, &pair_tests[i],
		       read_pair_test(group, &pair_tests[i], &tools[i], &outputs[i]));
		LIST_EACH (run, &outputs[i].benchmarks.collectives)
			if (pair_tests[i].end == PAIR_TEST_MEASURED)
				TEXT_COPY(group->version.text, run->version);
		benchmarks_free(&outputs[i].benchmarks);
	}
	free(outputs);
}

static void run_own_ranks(struct rail_group *group, struct tool_run *tools, size_t planned,
			  const struct fleet *fleet, const struct launcher *launcher)
{
	struct pair_test *pair_tests = search_round(&group->search, planned);
	struct rank_step *steps = must_allocate(calloc(planned, sizeof(*steps)));

	for (size_t i = 0; i < planned; i++) {
		steps[i] = (struct rank_step){ .rail = &group->rail, .bytes = launcher->bytes };
		for (size_t end = 0; end < PAIR; end++)
			steps[i].nodes[end] =
				group->members.items[pair_tests[i].members[end]]->name;
		rank_step_prepare(&steps[i], fleet, &launcher->self, &tools[i]);
	}
	fleet_run_steps(fleet, tools, planned,
			fleet->setup->config.probe.deadline_s + RANK_MARGIN_S);
	for (size_t i = 0; i < planned; i++)
		record(group, &pair_tests[i],
		       rank_step_finish(&steps[i], &tools[i], &group->version));
	free(steps);
}

static void run_round(struct rail_group *group, size_t planned, const struct fleet *fleet,
		      const struct launcher *launcher)
{
	struct tool_run *tools = must_allocate(calloc(planned, sizeof(*tools)));

	progress_say("fleet: gpu%lld %s, round %zu, %zu pairs", (long long)group->rail.gpu,
		     group->rail.nic.name, group->search.rounds, planned);
	if (launcher->kind == LAUNCHER_PLAIN)
		run_own_ranks(group, tools, planned, fleet, launcher);
	else
		run_nccl_tests(group, tools, planned, fleet, launcher);
	for (size_t i = 0; i < planned; i++)
		tool_free(&tools[i]);
	free(tools);
}

void rail_group_search(struct rail_group *group, const struct fleet *fleet,
		       const struct launcher *launcher)
{
	group->search = (struct search){ group->members.count, PROOF_FOR_NODES, launcher->floor,
					 SHARE_FOR_NODES };
	for (size_t planned; !told_to_stop() && (planned = search_plan_round(&group->search));)
		run_round(group, planned, fleet, launcher);
}

static struct note describe(const struct rail_group *group, const struct pair_test *pair_test)
{
	struct note words;

	if (pair_test->end != PAIR_TEST_MEASURED)
		TEXT_FORMAT(words.text, "%s",
			    group->troubles.items[pair_test - group->search.pair_tests.items].text);
	else if (pair_test->figure < group->search.floor)
		TEXT_FORMAT(words.text, "reaches %.1f GB/s, floor %g", pair_test->figure,
			    group->search.floor);
	else
		TEXT_FORMAT(words.text, "reaches %.1f GB/s where others reach %.1f",
			    pair_test->figure, group->search.typical);
	return words;
}

/* The address is the node's own, as like nodes need not have the same. */
static struct device nic_of(const struct rail_group *group, const struct member *member)
{
	LIST_EACH (rail, &member->rails)
		if (is_same_rail(rail, &group->rail))
			return rail->nic;
	return group->rail.nic;
}

static void judge_member(const struct rail_group *group, size_t index, struct fleet *fleet)
{
	struct member *member = group->members.items[index];
	const struct pair_test *best = search_best(&group->search, index);
	const enum member_verdict verdict = search_verdict(&group->search, index);
	struct finding finding;

	member->passed_a_rail |= verdict == MEMBER_GOOD;
	member->left_in_doubt |= verdict != MEMBER_GOOD;
	if (verdict == MEMBER_GOOD)
		return;
	if (verdict == MEMBER_BAD) {
		finding = fleet_finding(FLEET_CHECK, STATUS_FAIL,
					"is bad with each of %zu good nodes: all-reduce %s",
					search_good_partners(&group->search, index),
					describe(group, best).text);
		finding.action = ACTION_REPAIR;
		finding.device = nic_of(group, member);
		*LIST_APPEND(&member->findings) = finding;
	} else if (best && best->end == PAIR_TEST_VOID) {
		finding = fleet_finding(FLEET_CHECK, STATUS_UNKNOWN, "not tested: all-reduce %s",
					describe(group, best).text);
	} else {
		finding = fleet_finding(
			FLEET_CHECK, STATUS_UNKNOWN, "%s",
			best ? "has no verdict, as there are too few good partners"
			     : "not tested: no other node has that rail with the same GPUs");
		TEXT_COPY(finding.device.name, group->rail.nic.name);
	}
	fleet_remark(fleet, member->name, &finding);
}

static void judge_path(const struct rail_group *group, const struct pair_test *pair_test,
		       struct fleet *fleet)
{
	struct finding finding = fleet_finding(
		"fleet.path", STATUS_WARN, "between %s and %s: all-reduce %s",
		group->members.items[pair_test->members[0]]->name,
		group->members.items[pair_test->members[1]]->name, describe(group, pair_test).text);

	TEXT_COPY(finding.device.name, group->rail.nic.name);
	fleet_remark(fleet, NULL, &finding);
}

void rail_group_judge(const struct rail_group *group, struct fleet *fleet)
{
	const double link_gb_s = (double)group->rail.rate_mbps / 8000;
	struct finding low = fleet_finding("fleet.rail", STATUS_WARN,
					   "typically reaches %.1f GB/s, and its link carries %.0f",
					   group->search.typical, link_gb_s);

	for (size_t i = 0; i < group->members.count; i++)
		judge_member(group, i, fleet);
	LIST_EACH (pair_test, &group->search.pair_tests)
		if (search_is_bad_path(&group->search, pair_test))
			judge_path(group, pair_test, fleet);
	TEXT_COPY(low.device.name, group->rail.nic.name);
	if (group->search.typical > 0 && group->search.typical < LOW_SHARE * link_gb_s)
		fleet_remark(fleet, NULL, &low);
}

void rail_groups_free(struct rail_groups *groups)
{
	LIST_EACH (group, groups) {
		LIST_FREE(&group->members);
		LIST_FREE(&group->troubles);
		search_free(&group->search);
	}
	LIST_FREE(groups);
}
