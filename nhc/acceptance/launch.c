/* A job for each node, so that one that crashes under load costs no other its result, and each node
 * is given back as soon as it is done. */
#include <string.h>

#include "acceptance.h"
#include "base/text.h"
#include "base/text_buffer.h"
#include "probe/progress.h"
#include "probe/supervise.h"

/* So that the controller is not asked for all the jobs in one instant. */
#define SUBMIT_EVERY_MS 20
/* What a node gets beside the burn, in units of deadline.probe. A sound one needs less than one. */
#define MOST_DEADLINES 10
#define LEAST_MINUTES 5
#define PROLOG_S 120

struct launch {
	struct acceptance *acceptance;
	struct self self;
	int64_t minutes;
	size_t wanted, begun, done;
};

struct visit {
	struct launch *launch;
	struct tested_node *node;
	struct deadline submit_at;
	struct text_buffer document;
	char complaint[MESSAGE_SIZE]; /* the first since the last document */
};

static void show_progress(const struct launch *launch)
{
	progress_say("fleet: %zu of %zu nodes done, %zu under load", launch->done, launch->wanted,
		     launch->begun - launch->done);
}

static bool is_done(const struct tested_node *node)
{
	return strcmp(node->stage, STAGE_AFTER) == 0;
}

static int take_document(struct visit *visit, struct error *err)
{
	struct tested_node *node = visit->node;
	const bool had_begun = node->stage[0];
	json_error_t why;
	json_t *document = json_loads(visit->document.text, 0, &why);

	free(visit->document.text);
	visit->document = (struct text_buffer){ 0 };
	if (!document)
		return error_set(err, "sent a broken report (%s)", why.text);
	if (!is_done(node)) {
		tested_take(node, document);
		visit->complaint[0] = '\0';
		visit->launch->begun += !had_begun && node->stage[0];
		visit->launch->done += is_done(node);
	}
	if (!had_begun || is_done(node))
		show_progress(visit->launch);
	json_decref(document);
	return 0;
}

/* Ours and srun's messages may land inside a document, and a TaskProlog's between them. */
static int take_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	struct visit *visit = context;

	if (visit->document.length ? strchr(" }", line[0]) != NULL : strcmp(line, "{") == 0) {
		text_buffer_add_line(&visit->document, line);
		return strcmp(line, "}") == 0 ? take_document(visit, err) : 0;
	}
	if (!visit->complaint[0] && (strstr(line, "error") || text_after(line, "gpu-nhc: ")))
		TEXT_COPY(visit->complaint, line);
	return 0;
}

static void await_turn(const struct tool_run *tool)
{
	deadline_sleep_until(((const struct visit *)tool->context)->submit_at);
}

static void prepare_visit(struct visit *visit, struct tool_run *tool)
{
	const struct launch *launch = visit->launch;
	const struct acceptance *acceptance = launch->acceptance;
	const struct fleet *fleet = acceptance->fleet;
	const struct member *member = visit->node->member;
	const int64_t least_minutes = acceptance->burn_s / 60 + LEAST_MINUTES;

	*tool = (struct tool_run){ .entry = "srun_fleet_probe",
				   .on_line = take_line,
				   .context = visit,
				   .before_start = await_turn,
				   .is_launcher = true };
	if (fleet->job)
		slurm_add_step(&tool->argv, fleet->job, member->name, 1);
	else
		slurm_add_exclusive_job(&tool->argv,
					&(struct slurm_request){ acceptance->job_name,
								 member->partitions.items[0],
								 member->name, member->slurm_gpus },
					&(struct slurm_lease){ launch->minutes, least_minutes,
							       fleet->invocation->reservation });
	words_add(&tool->argv, "%s", launch->self.program);
	words_split(&tool->argv, "fleet probe --step", " ");
	if (acceptance->burn_s)
		words_add(&tool->argv, "--for=%llds", (long long)acceptance->burn_s);
	if (launch->self.config[0])
		words_add(&tool->argv, "--config=%s", launch->self.config);
	words_add(&tool->argv, "%s", member->name);
	words_add(&tool->variables, "SLURM_MPI_TYPE=none");
}

static void finish_visit(struct visit *visit, struct tool_run *tool)
{
	struct tested_node *node = visit->node;
	const struct note trouble = tool_trouble(tool);
	const char *why = told_to_stop() ? "interrupted by a signal"
			  : visit->complaint[0] && tool->child.end == CHILD_EXITED
				  ? visit->complaint
			  : tool_succeeded(tool) ? "it ended without a report"
						 : trouble.text;

	if (!node->stage[0]) {
		fleet_remark_unreached(visit->launch->acceptance->fleet, node->member, why);
	} else if (!is_done(node)) {
		tested_lose(node, why);
		visit->launch->begun--;
	}
	free(visit->document.text);
	tool_free(tool);
}

/* Returns the place of the first node that is left for the next wave. */
static size_t run_wave(struct launch *launch, size_t next)
{
	struct acceptance *acceptance = launch->acceptance;
	const size_t most = (size_t)acceptance->at_once < launch->wanted
				    ? (size_t)acceptance->at_once
				    : launch->wanted;
	struct tool_run *tools = must_allocate(calloc(most + 1, sizeof(*tools)));
	struct visit *visits = must_allocate(calloc(most + 1, sizeof(*visits)));
	size_t count = 0;

	for (; count < most && next < acceptance->nodes.count; next++) {
		struct tested_node *node = &acceptance->nodes.items[next];

		if (!node->member->wanted)
			continue;
		visits[count] = (struct visit){ launch, node,
						deadline_in((int64_t)count * SUBMIT_EVERY_MS) };
		prepare_visit(&visits[count], &tools[count]);
		count++;
	}
	show_progress(launch);
	if (!told_to_stop())
		fleet_run_steps(acceptance->fleet, tools, count,
				(int64_t)count * SUBMIT_EVERY_MS / 1000 + SLURM_LEASE_WAIT_S +
					PROLOG_S + launch->minutes * 60);
	for (size_t i = 0; i < count; i++)
		finish_visit(&visits[i], &tools[i]);
	free(visits);
	free(tools);
	return next;
}

/* Slurm has the last word, when the job is asked for. It waits for a node that is completing. */
static void choose(struct fleet *fleet, struct member *member)
{
	const bool reserved =
		member->state[0] && text_has_word("reserved maint", " ", member->state);
	const bool idle = member->state[0] &&
			  text_has_word("idle planned completing completing$", " ", member->state);

	if (reserved && !fleet->invocation->reservation)
		fleet_remark_unreached(fleet, member,
				       "it is reserved; name the reservation with --reservation");
	else if ((!reserved && !idle) || !member->partitions.count)
		fleet_remark_state(fleet, member);
	else if (!member->slurm_gpus)
		fleet_remark_unreached(fleet, member, "Slurm knows of no GPU on it");
	else
		member->wanted = true;
}

void acceptance_launch(struct acceptance *acceptance)
{
	struct fleet *fleet = acceptance->fleet;
	const int64_t seconds =
		acceptance->burn_s + MOST_DEADLINES * fleet->setup->config.probe.deadline_s;
	struct launch launch = { acceptance, .minutes = seconds / 60 + LEAST_MINUTES };
	struct error err;

	if (self_locate(&launch.self, fleet->invocation->overrides.file, &err) < 0 ||
	    fleet_read_roll(fleet, &err) < 0) {
		LIST_EACH (member, &fleet->members)
			fleet_remark_unreached(fleet, member, err.text);
		return;
	}
	if (fleet->job)
		fleet_want_own_nodes(fleet);
	LIST_EACH (member, &fleet->members) {
		if (!fleet->job)
			choose(fleet, member);
		launch.wanted += member->wanted;
	}
	fleet_allow_many_files();
	for (size_t next = 0; launch.wanted && next < acceptance->nodes.count;)
		next = run_wave(&launch, next);
	progress_end();
}
