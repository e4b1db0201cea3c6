#include "policy/policy.h"

#include <string.h>

#include "check/control.h"

#define SMALLEST_SHARE 2
/* Up to so many nodes, each health run past the limit counts again. */
#define SMALL_CLUSTER 100

bool policy_leads(const struct finding *a, const struct finding *b)
{
	const struct check *check_a = check_find(a->check);
	const struct check *check_b = check_find(b->check);

	if (a->severity != b->severity)
		return a->severity > b->severity;
	return check_a && (!check_b || check_a < check_b);
}

static const struct fault *find_lead(const struct faults *faults)
{
	const struct fault *lead = NULL;

	LIST_EACH (fault, faults)
		if (!fault->dormant && (!lead || policy_leads(&fault->finding, &lead->finding)))
			lead = fault;
	return lead;
}

/* Further faults on the lead's own device are most likely its symptoms. */
static size_t count_others(const struct faults *faults, const struct finding *lead)
{
	size_t others = 0;

	LIST_EACH (fault, faults)
		if (!fault->dormant && &fault->finding != lead &&
		    !finding_explains(lead, &fault->finding))
			others += lead->device.kind == DEVICE_NODE ||
				  !device_same_place(&fault->finding.device, &lead->device);
	return others;
}

bool policy_reason_was_overwritten(const struct state *state, const struct slurm_node *node)
{
	return node->drained && state->drain.reason[0] && !state->drain.taken_over &&
	       slurm_node_has_registration_reason(node);
}

bool policy_drain_is_ours(const struct state *state, const struct slurm_node *node)
{
	return node->drained &&
	       (reason_is_ours(node->reason) || node->adopted ||
		policy_reason_was_overwritten(state, node) ||
		(state->drain.adopt_prolog_error && slurm_node_has_prolog_error(node)));
}

bool policy_drain_is_unrecorded(const struct state *state, const struct slurm_node *node)
{
	if (!node->drained || !reason_is_ours(node->reason) || state->drain.reason[0])
		return false;

	/* An open fault with the same wording remembers as much as the reason does. */
	LIST_EACH (fault, &state->faults)
		if (strstr(node->reason, reason_describe(&fault->finding).text))
			return false;
	return true;
}

bool policy_work_is_planned(const struct state *state, const struct slurm_node *node)
{
	return node->in_maintenance || (node->drained && !policy_drain_is_ours(state, node));
}

bool policy_may_be_wedge(const struct finding *failure, const struct config *config)
{
	return config->wedge_limit && failure->during.id && failure->severity == SEVERITY_BROKEN &&
	       !failure->raised;
}

static struct reason_marks marks_of(const struct state *state, const struct config *config)
{
	const bool counted = state->drain.counted || state->drain.hold;

	return (struct reason_marks){ .hold = state->drain.hold,
				      .reboot_asked =
					      state->reboot.reason[0] && !state->reboot.done,
				      .offences = counted ? (int64_t)state->offences.count : 0,
				      .window_s = config->offence_window_s };
}

static struct reason word(const struct state *state, const struct finding *lead,
			  struct reason_marks marks, const struct config *config)
{
	if (policy_may_be_wedge(lead, config))
		marks.during = lead->during;
	marks.degraded = lead->severity == SEVERITY_DEGRADED;
	LIST_EACH (fault, &state->faults)
		if (!marks.awaited.text[0])
			marks.awaited = reason_awaiting(fault->finding.check);
	return reason_format(lead, count_others(&state->faults, lead), marks);
}

static struct node_decision leave(struct node_decision decision, const char *why)
{
	decision.action = NODE_LEAVE;
	decision.why = why;
	return decision;
}

static struct node_decision decide_on_our_drain(struct node_decision decision,
						const struct state *state,
						const struct slurm_node *node,
						const struct config *config, bool may_undrain)
{
	struct reason_marks marks = marks_of(state, config);
	const struct reason_marks shown = reason_read_marks(node->reason);

	/* The reason is then the only memory of the fault, and must not be reworded. */
	if (policy_drain_is_unrecorded(state, node) && !marks.hold)
		return leave(decision,
			     shown.awaited.text[0]
				     ? "stays drained until the probe in its reason passes"
				     : "stays drained until the device in its reason passes, and "
				       "has had its remedy");
	marks.degraded = shown.degraded;
	marks.awaited = shown.awaited;
	marks.during = shown.during;
	if (policy_drain_is_unrecorded(state, node))
		decision.reason.text[0] = '\0';
	if (!decision.reason.text[0] && marks.hold && !shown.hold && reason_is_ours(node->reason))
		decision.reason = reason_mark(node->reason, marks);
	if (!decision.reason.text[0] && marks.hold && policy_reason_was_overwritten(state, node))
		decision.reason = reason_mark(state->drain.reason, marks);
	if (decision.reason.text[0] && strcmp(decision.reason.text, node->reason) != 0) {
		decision.action = NODE_REWORD;
		return decision;
	}
	if (marks.hold)
		return leave(decision, "is held until an admin resumes it or runs 'gpu-nhc clear'");
	if (decision.reason.text[0])
		return leave(decision, "stays drained");
	if (node->reboot_pending)
		return leave(decision, "stays drained for its pending reboot");
	if (pauses_in_force(&state->pauses).globs[0])
		return leave(decision, "stays drained while checks are paused");
	if (!may_undrain || state->faults.count || state->clean_runs < config->clean_runs)
		return leave(decision,
			     "stays drained until it has passed enough health runs in a row");
	decision.action = NODE_UNDRAIN;
	return decision;
}

static bool any_unconfirmed(const struct faults *faults)
{
	LIST_EACH (fault, faults)
		if (fault->sightings)
			return true;
	return false;
}

struct node_decision policy_for_node(const struct state *state, const struct slurm_node *node,
				     const struct config *config, bool may_undrain)
{
	struct node_decision decision = { .action = NODE_LEAVE };
	const struct fault *lead = find_lead(&state->faults);

	if (lead)
		decision.reason = word(state, &lead->finding, marks_of(state, config), config);
	if (!node->known)
		return leave(decision, "left unchanged, as its state in Slurm is not known");
	if (node->down || node->in_transition)
		return leave(
			decision,
			"left unchanged, as it is down, rebooting or changing its power state");
	if (policy_drain_is_ours(state, node))
		return decide_on_our_drain(decision, state, node, config, may_undrain);
	/* Any other reason is a leftover: Slurm 24.11 keeps it after a resume. */
	if (node->drained ||
	    (node->reboot_pending && node->reason[0] && !reason_is_ours(node->reason)))
		return leave(decision,
			     "left unchanged, as its reason in Slurm is not from gpu-nhc");
	if (!lead && node->probing)
		return leave(decision, "stays drained for a load test");
	if (!lead)
		return leave(
			decision,
			any_unconfirmed(&state->faults)
				? "stays in service until enough health runs in a row see its fault"
				: "stays in service");
	decision.action =
		lead->finding.severity == SEVERITY_BROKEN ? NODE_DRAIN : NODE_DRAIN_WITHIN_LIMIT;
	return decision;
}

/* The lead of a drain of ours that nothing else is happening to; or NULL. */
static const struct fault *lead_at_rest(const struct state *state, const struct slurm_node *node)
{
	if (!node->drained || !reason_is_ours(node->reason) || node->down || node->in_transition ||
	    node->reboot_pending || policy_drain_is_unrecorded(state, node))
		return NULL;
	return find_lead(&state->faults);
}

bool policy_may_withdraw(const struct state *state, const struct slurm_node *node)
{
	const struct fault *lead = lead_at_rest(state, node);

	/* A dormant broken fault may yet prove not to be repaired. */
	LIST_EACH (fault, &state->faults)
		if (fault->finding.severity == SEVERITY_BROKEN && state->drain.reason[0])
			return false;
	return lead && lead->finding.severity == SEVERITY_DEGRADED &&
	       reason_read_marks(node->reason).degraded;
}

struct reason policy_for_reboot(const struct state *state, const struct slurm_node *node,
				const struct config *config)
{
	const struct fault *lead = lead_at_rest(state, node);
	const bool asked_before =
		state->reboot.reason[0] && !(state->reboot.done && state->reboot.returned);
	struct reason_marks marks = marks_of(state, config);

	if (!config->reboot || !lead || lead->stale || fact_measured(lead->brief_since_s) ||
	    !finding_calls_for_reboot(&lead->finding) || marks.hold || asked_before ||
	    node->in_maintenance || pauses_in_force(&state->pauses).globs[0])
		return (struct reason){ "" };
	marks.reboot_asked = true;
	return word(state, &lead->finding, marks, config);
}

/* A NIC has no name of its own while it has no driver, so then its address alone counts. */
static bool is_named(const struct device *device, const struct device *named)
{
	if (named->pci.known && device->pci.known && !pci_same(device->pci, named->pci))
		return false;
	return strcmp(device->name, named->name) == 0 ||
	       (device->pci.known && named->pci.known &&
		strcmp(named->name, device_kind_names[DEVICE_NIC]) == 0);
}

bool policy_named_device_passes(const char *reason, const struct findings *findings)
{
	const struct device named = reason_parse(reason).device;
	/* These are known only from the kernel's log, so they can give no sign of life. */
	bool present = !named.pci.known ||
		       strcmp(named.name, device_kind_names[DEVICE_NVSWITCH]) == 0 ||
		       strcmp(named.name, device_kind_names[DEVICE_PCI]) == 0;

	LIST_EACH (finding, findings) {
		if (!is_named(&finding->device, &named))
			continue;

		/* With the inventory gone, a port that is still down only warns. */
		const bool may_warn = finding->event || check_only_warns(finding->check);

		if (finding->status > (may_warn ? STATUS_WARN : STATUS_OK))
			return false;
		present = true;
	}
	return present;
}

static bool touches(const struct finding *finding, const struct pci_set *devices)
{
	for (size_t i = 0; i < finding->affects.count; i++)
		if (pci_set_has(devices, finding->affects.members[i]))
			return true;
	return pci_set_has(devices, finding->device.pci);
}

bool policy_concerns_job(const struct finding *finding, const struct job *job,
			 const struct job_devices *devices)
{
	/* The faults that it sums up are open too, and know their own devices and severities. */
	if (strcmp(finding->check, SWITCH_CHECK) == 0)
		return false;
	switch (finding->device.kind) {
	case DEVICE_NODE:
	case DEVICE_HOST:
		return true;
	case DEVICE_NIC:
	case DEVICE_INTERFACE:
		return job->multi_node && touches(finding, &devices->nics);
	case DEVICE_NVSWITCH:
		return job->has_gpus;
	default:
		return touches(finding, &devices->gpus) ||
		       (job->multi_node && touches(finding, &devices->nics));
	}
}

struct job_decision policy_for_job(const struct faults *faults, const struct job *job,
				   const struct job_devices *devices)
{
	const struct finding *lead = NULL;

	LIST_EACH (fault, faults)
		if (!fault->dormant && policy_concerns_job(&fault->finding, job, devices) &&
		    (!lead || policy_leads(&fault->finding, lead)))
			lead = &fault->finding;
	if (!lead)
		return (struct job_decision){ .action = JOB_RUN };
	return (struct job_decision){
		.action = lead->severity == SEVERITY_BROKEN ? JOB_REFUSE : JOB_MOVE_IF_POSSIBLE,
		.fault = reason_describe(lead),
	};
}

const struct finding *policy_awaited_link(const struct findings *findings, const struct job *job,
					  const struct job_devices *devices)
{
	const struct finding *awaited = NULL;

	LIST_EACH (finding, findings)
		if (finding->training > (awaited ? awaited->training : TRAINING_NONE) &&
		    policy_concerns_job(finding, job, devices))
			awaited = finding;
	return awaited;
}

int64_t policy_drain_limit(struct portion limit, int64_t nodes)
{
	if (!limit.percent)
		return limit.amount;

	const int64_t share = nodes * limit.amount / 100;

	return share < SMALLEST_SHARE ? SMALLEST_SHARE : share;
}

static bool census_has_room(const struct drain_census *census, struct portion limit)
{
	return census->ahead < policy_drain_limit(limit, census->peers);
}

bool policy_counted_within_limit(const struct state *state, const struct config *config)
{
	return fact_measured(state->drain.census.at_s) &&
	       reason_read_marks(state->drain.reason).degraded &&
	       census_has_room(&state->drain.census, config->drain_limit);
}

bool policy_census_says_wait(const struct drain_census *census, struct portion limit,
			     bool health_run, struct fact uptime_s)
{
	if (!fact_measured(census->at_s) || census_has_room(census, limit))
		return false;
	/* A second for each node: all of them together then count once a second at most. */
	return !health_run || (census->nodes > SMALL_CLUSTER && fact_measured(uptime_s) &&
			       uptime_s.value - census->nodes < census->at_s.value);
}

bool policy_counted_past_limit(const struct state *state, const struct config *config,
			       bool health_run, struct fact uptime_s)
{
	LIST_EACH (fault, &state->faults)
		if (!fault->dormant && fault->withheld != WITHHELD_BY_LIMIT)
			return false;
	return policy_census_says_wait(&state->drain.census, config->drain_limit, health_run,
				       uptime_s);
}
