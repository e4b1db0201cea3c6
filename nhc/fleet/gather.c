/* Running the passive checks on many nodes, with an srun for each, so that one cannot spoil the
 * rest.
 */
#include <string.h>

#include "base/hostlist.h"
#include "base/log.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "fleet.h"
#include "load/tool.h"
#include "probe/progress.h"
#include "probe/supervise.h"
#include "report/reason.h"

#define SLURM_MS 150000
#define AT_ONCE 64
/* For the scheduler and the prolog. */
#define START_S 45
#define EPILOG_MS 30000

/* sinfo's words for a node without jobs that can start one, and for one with room for more. */
#define IDLE_STATES "idle planned reserved maint"
#define MIXED_STATES "mixed mixed- mixed$"

struct slurm fleet_slurm(const struct fleet *fleet)
{
	return (struct slurm){ &fleet->setup->catalog, &fleet->setup->config,
			       deadline_in(SLURM_MS) };
}

static void take_seat(void *context, const struct slurm_seat *seat)
{
	struct fleet *fleet = context;
	struct member *member =
		json_object_get(fleet->places, seat->node) ? fleet_member(fleet, seat->node) : NULL;

	if (!fleet->cluster) {
		fleet->cluster = must_allocate(json_object());
		fleet->degraded = must_allocate(json_object());
	}
	if (text_after(seat->state, "drain") && reason_read_marks(seat->reason).degraded)
		json_object_set_new(fleet->degraded, seat->node, json_string(seat->gres));
	if (!strpbrk(seat->state, "~%#"))
		json_object_set_new(fleet->cluster, seat->node, json_string(seat->gres));
	if (!member)
		return;
	TEXT_COPY(member->state, seat->state);
	TEXT_COPY(member->reason, seat->reason);
	TEXT_COPY(member->gres, seat->gres);
	member->slurm_gpus = seat->gpus;
	if (seat->partition_is_up && !words_have(&member->partitions, seat->partition))
		words_add(&member->partitions, "%s", seat->partition);
}

int fleet_read_roll(struct fleet *fleet, struct error *err)
{
	const struct slurm slurm = fleet_slurm(fleet);
	const char *job = getenv("SLURM_JOB_ID");

	if (job && !text_to_integer(job, &fleet->job))
		return error_set(err, "SLURM_JOB_ID is not a job's id");
	if (!slurm_is_configured(slurm.config))
		return error_set(
			err, "slurm.conf was not found; without Slurm, use 'gpu-nhc fleet report'");
	json_object_clear(fleet->degraded);
	return slurm_each_seat(&slurm, take_seat, fleet, err);
}

static bool is_completing(const struct member *member)
{
	return strcmp(member->state, "completing") == 0;
}

/* In a busy cluster some node always is, so those that begin later are not waited for. */
int fleet_await_epilogs(struct fleet *fleet, struct error *err)
{
	const struct deadline deadline = deadline_in(EPILOG_MS);

	LIST_EACH (member, &fleet->members)
		member->wanted = !fleet->job;
	for (int64_t pause_ms = 500; deadline_left(deadline) && !told_to_stop(); pause_ms *= 2) {
		bool any = false;

		LIST_EACH (member, &fleet->members) {
			member->wanted &= is_completing(member);
			any |= member->wanted;
		}
		if (!any)
			break;
		progress_say("fleet: waiting for nodes that are completing a job");
		deadline_sleep_until(deadline_within(deadline, pause_ms));
		progress_end();
		if (fleet_read_roll(fleet, err) < 0)
			return -1;
	}
	return 0;
}

static void take_reservation(void *context, const char *name, const char *nodes)
{
	struct fleet *fleet = context;

	LIST_EACH (member, &fleet->members)
		if (member->wanted && hostlist_has(nodes, member->name))
			TEXT_COPY(member->reservation, name);
}

void fleet_want_nodes_with_room(struct fleet *fleet)
{
	const struct slurm slurm = fleet_slurm(fleet);
	struct error err;

	LIST_EACH (member, &fleet->members) {
		member->wanted = member->partitions.count &&
				 text_has_word(IDLE_STATES " " MIXED_STATES, " ", member->state);
		if (!member->wanted)
			fleet_remark_state(fleet, member);
	}
	if (slurm_each_reservation(&slurm, take_reservation, fleet, &err) < 0)
		log_error("reserved nodes will not be reached: %s", err.text);
}

void fleet_want_own_nodes(struct fleet *fleet)
{
	const char *nodes = getenv("SLURM_JOB_NODELIST");
	struct error ignored;
	const bool listed = nodes && hostlist_validate(nodes, &ignored) == 0;

	LIST_EACH (member, &fleet->members) {
		member->wanted = !listed || hostlist_has(nodes, member->name);
		if (!member->wanted)
			fleet_remark_unreached(fleet, member,
					       "it is not in the current allocation");
	}
}

void fleet_remark_state(struct fleet *fleet, const struct member *member)
{
	struct note why;

	if (!member->state[0])
		TEXT_FORMAT(why.text, "Slurm has no such node in any partition");
	else if (!member->partitions.count)
		TEXT_FORMAT(why.text, "none of its partitions is up");
	else
		TEXT_FORMAT(why.text, "it is %s%s%s", member->state,
			    member->reason[0] ? ", for: " : "", member->reason);
	fleet_remark_unreached(fleet, member, why.text);
}

struct visit {
	struct member *member;
	struct text_buffer output;
	char complaint[MESSAGE_SIZE]; /* the first, as srun's last word is only that it failed */
};

/* Ours and srun's messages may land inside the report. */
static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct visit *visit = context;

	if (strchr(" {}", line[0]))
		text_buffer_add_line(&visit->output, line);
	else if (!visit->complaint[0] && (strstr(line, "error") || text_after(line, "gpu-nhc: ")))
		TEXT_COPY(visit->complaint, line);
	return 0;
}

struct launch {
	struct self self;
	bool confined; /* a job sees only the GPUs that it has asked for */
};

static void prepare_visit(const struct fleet *fleet, const struct launch *launch,
			  struct visit *visit, struct tool_run *tool)
{
	const struct member *member = visit->member;
	const bool asks_for_gpus =
		launch->confined && text_has_word(IDLE_STATES, " ", member->state);

	*tool = (struct tool_run){ .entry = "srun_fleet_check",
				   .on_line = take_line,
				   .context = visit,
				   .is_launcher = true };
	if (fleet->job)
		slurm_add_step(&tool->argv, fleet->job, member->name, 1);
	else
		slurm_add_visit(&tool->argv,
				&(struct slurm_request){ "gpu-nhc-check",
							 member->partitions.items[0], member->name,
							 asks_for_gpus ? member->slurm_gpus : 0 });
	if (member->reservation[0])
		words_add(&tool->argv, "--reservation=%s", member->reservation);
	words_add(&tool->argv, "%s", launch->self.program);
	words_split(&tool->argv, "check --json", " ");
	if (launch->self.config[0])
		words_add(&tool->argv, "--config=%s", launch->self.config);
	words_add(&tool->variables, "SLURM_MPI_TYPE=none");
}

static void finish_visit(struct fleet *fleet, struct visit *visit, struct tool_run *tool)
{
	struct error err;
	const int reports = fleet_read_reports(fleet, visit->output.text ? visit->output.text : "",
					       visit->member->name, &err);

	if (reports <= 0 && visit->complaint[0])
		fleet_remark_unreached(fleet, visit->member, visit->complaint);
	else if (reports <= 0)
		fleet_remark_unreached(
			fleet, visit->member,
			reports < 0 && tool_succeeded(tool) ? err.text : tool_trouble(tool).text);
	free(visit->output.text);
	tool_free(tool);
}

static int plan_launch(const struct fleet *fleet, struct launch *launch, struct error *err)
{
	const struct slurm slurm = fleet_slurm(fleet);
	const char *config = fleet->invocation->overrides.file;
	json_t *settings = must_allocate(json_object());
	const int rc = slurm_read_settings(&slurm, settings, err);
	const char *confined = json_string_value(json_object_get(settings, "ConstrainDevices"));

	launch->confined = confined && strcmp(confined, "yes") == 0;
	json_decref(settings);
	return rc < 0 ? -1 : self_locate(&launch->self, config, err);
}

void fleet_gather(struct fleet *fleet)
{
	struct tool_run *tools = must_allocate(calloc(AT_ONCE, sizeof(*tools)));
	struct visit visits[AT_ONCE];
	struct launch launch = { .confined = false };
	struct error err;
	const bool planned = plan_launch(fleet, &launch, &err) == 0;

	for (size_t next = 0; next < fleet->members.count;) {
		size_t count = 0;

		for (; count < AT_ONCE && next < fleet->members.count; next++) {
			struct member *member = &fleet->members.items[next];

			if (member->wanted && (!planned || told_to_stop())) {
				fleet_remark_unreached(fleet, member,
						       planned ? "interrupted by a signal"
							       : err.text);
			} else if (member->wanted) {
				visits[count] = (struct visit){ .member = member };
				prepare_visit(fleet, &launch, &visits[count], &tools[count]);
				count++;
			}
		}
		progress_say("fleet: checking nodes, up to %zu of %zu", next, fleet->members.count);
		fleet_run_steps(fleet, tools, count,
				fleet->setup->config.health_deadline_s + START_S);
		for (size_t i = 0; i < count; i++)
			finish_visit(fleet, &visits[i], &tools[i]);
	}
	progress_end();
	free(tools);
}

void fleet_run_steps(const struct fleet *fleet, struct tool_run *tools, size_t count,
		     int64_t seconds)
{
	const struct slurm_variable slurm = slurm_client_variable(&fleet->setup->config);

	for (size_t i = 0; i < count && slurm.text[0]; i++)
		words_add(&tools[i].variables, "%s", slurm.text);
	tools_run_together(tools, count, &fleet->setup->source, seconds);
}
