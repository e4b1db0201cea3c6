/* Can the next job use the GPU: is it free? */
#include "base/text.h"
#include "check/judge.h"

struct group {
	long long count;
	long long first_pid;
};

static struct group group_of(const struct facts *facts, const struct gpu *gpu,
			     enum holder_kind kind)
{
	struct group group = { 0 };

	LIST_EACH (holder, &facts->holders) {
		if (holder->kind != kind || !pci_same(holder->gpu, gpu->pci))
			continue;
		if (!group.count++)
			group.first_pid = holder->pid;
	}
	return group;
}

/* A process's name is its user's text, so only its pid is given. */
static struct note describe(struct group group)
{
	struct note out;

	TEXT_FORMAT(out.text, "pid %lld", group.first_pid);
	if (group.count > 1)
		TEXT_APPEND(out.text, " and %lld more", group.count - 1);
	return out;
}

static bool host_uses_memory(const struct judge *judge, const struct gpu *gpu)
{
	const struct platform *platform = platforms_find(judge->evidence->platforms, gpu->model);

	return platform && platform->host_uses_memory;
}

void check_gpu_leftovers(const struct judge *judge, const struct gpu *gpu)
{
	const struct facts *facts = judge->evidence->facts;
	const struct gpu_health *health = &gpu->health;

	if (!judge_has(judge, health->holders_read, "the owners of the GPU's processes"))
		return;

	const struct group unkillable = group_of(facts, gpu, HOLDER_UNKILLABLE);
	const struct group left = group_of(facts, gpu, HOLDER_LEFT);
	const struct group exiting = group_of(facts, gpu, HOLDER_EXITING);
	const struct group killed = group_of(facts, gpu, HOLDER_KILLED);
	const bool expected = !group_of(facts, gpu, HOLDER_ENDED).count &&
			      fact_true(health->unowned_mib) && host_uses_memory(judge, gpu);
	const long long unowned = expected ? 0 : health->unowned_mib.value;
	const bool freeing = fact_measured(gpu->earlier_memory_mib) &&
			     health->memory_used_mib.value < gpu->earlier_memory_mib.value;

	if (freeing && (unkillable.count || unowned))
		judge_warn(judge, "is still freeing the memory of an ended job");
	else if (unkillable.count)
		judge_fail(judge, "held by an unkillable process, %s", describe(unkillable).text)
			->action = ACTION_REBOOT;
	else if (left.count)
		judge_warn(judge, "held by a process of an ended job, %s", describe(left).text);
	else if (exiting.count)
		judge_warn(judge, "held by a process that is still exiting, %s",
			   describe(exiting).text);
	else if (unowned)
		judge_fail(judge, "holds %lld MiB that no process owns", unowned);
	else if (killed.count)
		judge_warn(judge, "was held by a process of an ended job, %s, now killed",
			   describe(killed).text);
	else
		judge_pass(judge);
}

/* Running processes are a job's own business, and the driver takes a moment to forget one. */
void check_gpu_processes(const struct judge *judge, const struct gpu *gpu)
{
	if (fact_true(gpu->health.ended_processes))
		judge_warn(judge, "holds memory for processes that have ended: %lld",
			   (long long)gpu->health.ended_processes.value);
	else if (fact_measured(gpu->health.ended_processes))
		judge_pass(judge);
}
