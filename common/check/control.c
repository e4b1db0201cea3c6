/* The admin's say over single checks: off, warn only, raised, or paused. */
#include "check/control.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "check/judge.h"

#define NEAR_ENOUGH 3
#define OWN_TROUBLE_PREFIX "nhc."

/* Any user's job can set these off. */
#define USERS_DOING                                                                     \
	"gpu.processes gpu.leftovers host.free_space host.space host.inodes host.load " \
	"host.free_memory"

/* Of the checks that only warn, those that a hook can fail. The rest compare a device with all its
 * peers, or would catch a job that is just ending. */
#define JUDGED_IN_HOOKS "gpu.persistence pci.acs pci.iommu host.numa_balancing"

/* What fixes a warning, where that is not a change of settings. */
static const struct {
	const char *check;
	enum action action;
} remedies[] = {
	{ "gpu.processes", ACTION_RESET_GPU },
	{ "gpu.firmware", ACTION_REPAIR },
	{ "ib.firmware", ACTION_REPAIR },
	{ "ib.fabric", ACTION_REPAIR },
};

int checks_require_match(const char *glob, struct error *err)
{
	const char *nearest = checks[0].name;

	for (size_t i = 0; i < check_count; i++) {
		if (text_matches_glob(glob, checks[i].name))
			return 0;
		if (text_distance(glob, checks[i].name) < text_distance(glob, nearest))
			nearest = checks[i].name;
	}
	if (text_after(glob, OWN_TROUBLE_PREFIX))
		return error_set(err,
				 "no check matches '%.80s': nhc.* are errors of gpu-nhc itself, "
				 "which never drain",
				 glob);
	if (text_distance(glob, nearest) <= NEAR_ENOUGH)
		return error_set(err, "no check matches '%s'; did you mean '%s'?", glob, nearest);
	return error_set(err, "no check matches '%.80s'; expected a name or a pattern like 'ib.*'",
			 glob);
}

bool check_is_idle(const struct config *config, const char *paused, const char *name)
{
	return config_check_mode(config, name) == CHECK_OFF || text_matches_glob(paused, name);
}

bool checks_idle(const struct config *config, const char *paused, const char *glob)
{
	for (size_t i = 0; i < check_count; i++)
		if (text_matches_glob(glob, checks[i].name) &&
		    !check_is_idle(config, paused, checks[i].name))
			return false;
	return true;
}

bool check_only_warns(const char *name)
{
	const struct check *check = check_find(name);

	return check && check->traits & CHECK_ONLY_WARNS;
}

/* Whether the line that decides has the check's own name, and no pattern. */
static bool is_set_by_name(const struct config *config, const char *name)
{
	bool by_name = false;

	LIST_EACH (setting, &config->check_modes)
		if (text_matches_glob(setting->name, name))
			by_name = strcasecmp(setting->name, name) == 0;
	return by_name;
}

/* A pattern also matches checks that its author did not think of, so it stops short of what could
 * empty the cluster. A check that is broken by default has a reason for each degraded failure, such
 * as an Xid that a program can raise; and a warning is often the same on every node. */
static enum check_mode effective_mode(const struct config *config, const char *name)
{
	const enum check_mode mode = config_check_mode(config, name);

	if ((mode != CHECK_FAIL && mode != CHECK_BROKEN) || is_set_by_name(config, name))
		return mode;

	const struct check *check = check_find(name);

	if (!check || check->severity == SEVERITY_BROKEN || text_has_word(USERS_DOING, " ", name))
		return CHECK_ON;
	return check->traits & CHECK_ONLY_WARNS ? CHECK_FAIL : mode;
}

bool check_warnings_fail(const struct config *config, const char *name)
{
	const enum check_mode mode = effective_mode(config, name);

	return (mode == CHECK_FAIL || mode == CHECK_BROKEN) && check_only_warns(name);
}

bool check_can_fail(const struct config *config, const char *name)
{
	const enum check_mode mode = config_check_mode(config, name);

	return mode != CHECK_OFF && mode != CHECK_WARN &&
	       (!check_only_warns(name) || check_warnings_fail(config, name));
}

void check_apply_severity(const struct config *config, struct finding *finding)
{
	if (finding->status != STATUS_FAIL ||
	    (finding->severity == SEVERITY_BROKEN && !finding->raised))
		return;
	finding->raised = effective_mode(config, finding->check) == CHECK_BROKEN;
	finding->severity = finding->raised ? SEVERITY_BROKEN : SEVERITY_DEGRADED;
}

static void raise_warning(const struct evidence *evidence, struct finding *finding)
{
	finding->status = STATUS_FAIL;
	finding->action = ACTION_CONFIGURE;
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++)
		if (strcmp(remedies[i].check, finding->check) == 0)
			finding->action = remedies[i].action;
	finding->excused |= finding->action != ACTION_REPAIR;
	/* The services that apply a site's settings may not have started yet. */
	if (checks_in_boot_grace(evidence->config, &evidence->facts->host))
		checks_doubt_failure(finding, evidence->earlier, ", but the node has just booted");
}

/* A hook sees only a job's devices, so it leaves it to a health run to clear such a fault. */
static bool is_left_to_health_run(const struct evidence *evidence, const struct finding *finding)
{
	return !evidence->thorough && !evidence->saved_text &&
	       check_warnings_fail(evidence->config, finding->check) &&
	       (finding->status != STATUS_WARN ||
		!text_has_word(JUDGED_IN_HOOKS, " ", finding->check));
}

void checks_raise_warnings(const struct evidence *evidence, struct findings *findings)
{
	LIST_REMOVE_IF(finding, findings, is_left_to_health_run(evidence, finding));
	LIST_EACH (finding, findings)
		if (finding->status == STATUS_WARN &&
		    check_warnings_fail(evidence->config, finding->check))
			raise_warning(evidence, finding);
}

void checks_apply_controls(const struct evidence *evidence, struct findings *findings)
{
	const struct config *config = evidence->config;

	LIST_REMOVE_IF(finding, findings, check_is_idle(config, evidence->paused, finding->check));
	LIST_EACH (finding, findings) {
		if (config_check_mode(config, finding->check) == CHECK_WARN)
			finding_only_warn(finding, ", set to warn only");
		check_apply_severity(config, finding);
	}
}
