#include "cluster/node.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "report/reason.h"

/* Fields start at this depth, and the later lines of a reason lie deeper. */
#define INDENT "   "

static bool has_any(const char *flags, const char *const *wanted)
{
	for (; *wanted; wanted++)
		if (text_has_word(flags, "+*", *wanted))
			return true;
	return false;
}

#define HAS_ANY(flags, ...) has_any(flags, (const char *const[]){ __VA_ARGS__, NULL })

static void parse_state(struct slurm_node *node, char *flags)
{
	flags[strcspn(flags, " ")] = '\0';
	node->known = true;
	node->drained = HAS_ANY(flags, "DRAIN", "DRAINED", "DRAINING");
	node->down = HAS_ANY(flags, "DOWN", "FAIL", "FAILING", "ERROR", "FUTURE", "INVALID_REG");
	node->in_transition = HAS_ANY(flags, "POWER_UP", "POWERING_UP", "POWER_DOWN",
				      "POWERING_DOWN", "POWERED_DOWN", "REBOOT_ISSUED");
	node->powered_down =
		HAS_ANY(flags, "POWERING_UP", "POWERING_DOWN", "POWERED_DOWN", "FUTURE");
	node->reboot_pending = HAS_ANY(flags, "REBOOT_REQUESTED");
	node->rebooting = HAS_ANY(flags, "REBOOT_ISSUED");
	node->without_jobs = HAS_ANY(flags, "IDLE") && !HAS_ANY(flags, "COMPLETING");
	node->in_maintenance = HAS_ANY(flags, "MAINTENANCE", "MAINT");
	node->reserved = HAS_ANY(flags, "RESERVED");
	node->planned = HAS_ANY(flags, "PLANNED");
	node->not_responding = HAS_ANY(flags, "NOT_RESPONDING");
}

/* Like "gpu:a100:2(S:0,1),gpu:h100:2,shard:8". */
void slurm_node_parse_gres(struct slurm_node *node, char *gres)
{
	for (char *open; (open = strchr(gres, '('));) {
		const char *after = open + strcspn(open, ")");

		after += *after == ')';
		memmove(open, after, strlen(after) + 1);
	}
	TEXT_COPY(node->gres, gres);
	for (const char *item; (item = strsep(&gres, ","));) {
		int64_t count = 0;

		if (strcmp(item, "gpu") != 0 && !text_after(item, "gpu:"))
			continue;
		if (!strchr(item, ':') || !text_to_integer(strrchr(item, ':') + 1, &count) ||
		    count < 0 || count > MOST_DEVICES)
			count = 1;
		node->gpus = fact_of(node->gpus.value + count);
		if (strchr(item, ':') != strrchr(item, ':'))
			TEXT_APPEND(node->gpu_types, "%.*s ",
				    (int)strcspn(item + strlen("gpu:"), ":"),
				    item + strlen("gpu:"));
	}
}

static void set_reason(struct slurm_node *node, const char *reason)
{
	const char *stamp = strrchr(node->reason_by, '@');
	struct tm local = { .tm_isdst = -1 };

	if (stamp && strptime(stamp + 1, "%Y-%m-%dT%H:%M:%S", &local))
		node->reason_time = mktime(&local);
	TEXT_COPY(node->reason, reason);
	node->probing = node->drained && reason_read_marks(node->reason).probing;
	node->drained &= !node->probing;
}

/* scontrol appends " [user@time]". */
static void parse_reason(struct slurm_node *node, char *reason)
{
	char *stamp = strrchr(reason, '[');

	if (stamp && stamp > reason && strchr(stamp, '@')) {
		stamp[-1] = stamp[strcspn(stamp, "]")] = '\0';
		TEXT_COPY(node->reason_by, stamp + 1);
	}
	set_reason(node, reason);
}

void slurm_node_parse_line(struct slurm_node *node, char *line)
{
	char *value = strchr(line, '=');

	/* The first of each counts: a comment further down is free text. */
	if (text_after(line, INDENT "State=") && !node->known)
		parse_state(node, value + 1);
	else if (text_after(line, INDENT "Gres=") && !node->known)
		slurm_node_parse_gres(node, text_trim(value + 1));
	else if (text_after(line, INDENT "Reason=") && !node->reason[0])
		parse_reason(node, value + 1);
}

void slurm_node_parse_row(struct slurm_node *node, char *row)
{
	char *flags = strsep(&row, "|");
	char *gres = strsep(&row, "|");
	const char *user = strsep(&row, "|");
	const char *time = strsep(&row, "|");
	char author[MESSAGE_SIZE];

	if (!row)
		return;
	for (char *at = flags; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	parse_state(node, flags);
	node->may_be_stale = HAS_ANY(flags, "MIXED");
	slurm_node_parse_gres(node, gres);
	if (strcmp(row, "none") == 0)
		return;
	/* Later releases add the uid, as in "root(0)". */
	TEXT_FORMAT(author, "%.*s@%s", (int)strcspn(user, "("), user, time);
	TEXT_COPY(node->reason_by, author);
	set_reason(node, row);
}

static bool is_registration_complaint(const char *text)
{
	static const char *const complaints[] = {
		"gres/+([! ]) count reported lower than configured (+([0-9]) < +([0-9]))",
		"gres/+([! ]) count too low (+([0-9]) < +([0-9]))",
		"gres/+([! ]) count changed and jobs are using them (+([0-9]) != +([0-9]))",
		"Low socket[*]core[*]thread count",
		"Low CPUs",
		"Low RealMemory",
		"Low RealMemory (reported:+([0-9]) < +([0-9.])% of configured:+([0-9]))",
		"Low TmpDisk",
	};

	for (size_t i = 0; i < ARRAY_SIZE(complaints); i++)
		if (fnmatch(complaints[i], text, FNM_EXTMATCH) == 0)
			return true;
	return false;
}

/* Slurm joins its complaints with commas. Words that an admin has added make the reason theirs. */
bool slurm_node_has_registration_reason(const struct slurm_node *node)
{
	struct reason reason = reason_without_slurms_words(node->reason);
	char *rest = reason.text;

	for (char *complaint; (complaint = strsep(&rest, ","));)
		if (!is_registration_complaint(text_trim(complaint)))
			return false;
	return true;
}

bool slurm_node_may_be_down(const struct slurm_node *node)
{
	return node->may_be_stale && node->reason[0];
}

bool slurm_node_has_prolog_error(const struct slurm_node *node)
{
	return node->drained && strcmp(node->reason, "Prolog error") == 0;
}

bool slurm_node_in_service(const struct slurm_node *node)
{
	return node->known && !node->drained && !node->down && !node->in_transition &&
	       !slurm_node_may_be_down(node);
}
