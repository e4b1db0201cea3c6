/* The mounts and files that the config requires, and the space that is left. */
#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "base/words.h"
#include "check/judge.h"

/* The ways to lose a mount. */
#define GONE "is not mounted"
#define HUNG "does not answer"
#define FROZEN "has become read-only"

static const struct mount *find_path(const struct judge *judge, const char *path)
{
	LIST_EACH (mount, &judge->evidence->facts->mounts)
		if (strcmp(mount->name, path) == 0)
			return mount;
	return NULL;
}

/* Each adds a finding if the path falls short of one line of the config. It returns whether there
 * was anything to judge. */
typedef bool path_judge(const struct judge *judge, const struct mount *mount,
			const struct requirement *required);

/* A path gets one verdict, that of the first line which it does not meet. */
static void judge_paths(const struct judge *judge, enum requirement_kind kind,
			path_judge *judge_line)
{
	const struct requirements *all = &judge->evidence->config->required[kind];

	LIST_EACH (first, all) {
		const struct mount *mount = find_path(judge, first->name);
		const struct judge part = judge_for_part(judge, first->name);
		const size_t before = judge->findings->count;
		bool judged = false;

		if (!requirement_is_first(all, first))
			continue;
		if (!mount) {
			if (judge->evidence->facts->mounts.count == MOST_DEVICES)
				judge_unknown(&part,
					      "is not checked, as a run examines at most %d paths",
					      MOST_DEVICES);
			continue;
		}
		LIST_EACH (required, all)
			if (strcmp(required->name, first->name) == 0 &&
			    !(required->if_mounted && fact_is(mount->mounted, false)) &&
			    judge->findings->count == before)
				judged |= judge_line(&part, mount, required);
		if (judged && judge->findings->count == before)
			judge_pass(&part);
	}
	if (judge->evidence->thorough)
		judge_pass_vanished(judge);
}

static bool is_loss(const struct finding *finding)
{
	return text_after(finding->message, GONE) || text_after(finding->message, HUNG) ||
	       text_after(finding->message, FROZEN);
}

static bool is_kept_degraded(const struct judge *judge)
{
	const struct config *config = judge->evidence->config;
	const char *check = judge->check->name;

	return config_check_mode(config, check) == CHECK_FAIL &&
	       fact_is(config_for_name(&config->check_modes, check, fact_absent()), CHECK_FAIL);
}

/* Jobs fail on a node that has lost a mount, so the limit must not keep it in service. A server
 * that is slow for a moment must not empty the cluster, so the loss has to last. */
static void weigh_loss(const struct judge *judge, struct finding *failure)
{
	const struct evidence *evidence = judge->evidence;
	const struct fault *open = faults_find(&evidence->earlier->faults, failure);

	if (!open || !is_loss(&open->finding) || is_kept_degraded(judge))
		return;
	if (evidence->uncounted
		    ? open->finding.severity == SEVERITY_BROKEN
		    : !open->sightings || open->sightings + 1 >= evidence->config->degraded_runs)
		failure->severity = SEVERITY_BROKEN;
}

/* A mount that the node never had may be a mistake in the config, and stays degraded. */
static bool judge_loss(const struct judge *judge, const struct mount *mount)
{
	const struct known_device *known =
		inventory_find(&judge->evidence->earlier->inventory, &judge->device);
	struct finding *failure = NULL;

	if (fact_is(mount->mounted, false))
		failure = judge_fail(judge, GONE);
	else if (fact_is(mount->answers, false))
		failure = judge_fail(judge, HUNG ": %s", mount->trouble);
	else if (known && fact_true(known->amount) && mount_has_option(mount, "ro") &&
		 !mount->meant_read_only)
		failure = judge_fail(judge, FROZEN);
	if (failure && known)
		weigh_loss(judge, failure);
	return failure != NULL;
}

static bool matches_an_option(const struct mount *mount, const char *pattern)
{
	struct words options = { 0 };
	bool found = false;

	words_split(&options, mount->options, ",");
	LIST_EACH (option, &options)
		found |= requirement_matches(pattern, *option);
	words_free(&options);
	return found;
}

static void judge_options(const struct judge *judge, const struct mount *mount, const char *wanted)
{
	struct words patterns = { 0 };
	const char *lacking = NULL;

	words_split(&patterns, wanted, " ");
	LIST_EACH (pattern, &patterns)
		if (!lacking && !matches_an_option(mount, *pattern))
			lacking = *pattern;
	if (lacking && strcmp(lacking, "rw") == 0)
		judge_fail(judge, "is read-only, expected writable");
	else if (lacking && strcmp(lacking, "ro") == 0)
		judge_fail(judge, "is writable, expected read-only");
	else if (lacking && mount->entry_cut)
		judge_unknown(judge, "has options too long to compare");
	else if (lacking)
		judge_fail(judge, "lacks the mount option %s", lacking);
	words_free(&patterns);
}

static bool judge_mount(const struct judge *judge, const struct mount *mount,
			const struct requirement *required)
{
	char source[MESSAGE_SIZE / 2];

	TEXT_QUOTE(source, mount->source);
	if (judge_loss(judge, mount))
		return true;
	if (!judge_has(judge, mount->mounted, "the list of mounts"))
		return false;
	/* A snapshot of an earlier release says only that it was mounted. */
	if (!mount->type[0])
		return !required->type[0] && !required->source[0] && !required->options[0];
	if (required->type[0] && !requirement_matches(required->type, mount->type))
		judge_fail(judge, "is of type %s, expected %s", mount->type, required->type);
	else if (!required->source[0] || requirement_matches(required->source, mount->source))
		judge_options(judge, mount, required->options);
	else if (mount->entry_cut)
		judge_unknown(judge, "has a source too long to compare");
	else
		judge_fail(judge, "is mounted from %s, expected %s", source, required->source);
	return true;
}

void check_host_mounts(const struct judge *judge)
{
	judge_paths(judge, REQUIRE_MOUNT, judge_mount);
}

static bool judge_file(const struct judge *judge, const struct mount *file,
		       const struct requirement *required)
{
	const int64_t lacking = required->traits & ~file->traits;

	if (fact_is(file->answers, false))
		judge_fail(judge, HUNG ": %s", file->trouble);
	else if (file->exists.state == FACT_UNREADABLE)
		judge_unknown(judge, "cannot be examined: %s", file->trouble);
	else if (fact_is(file->exists, false))
		judge_fail(judge, "does not exist");
	else if (fact_true(file->exists) && lacking)
		judge_fail(judge, "%s",
			   file_trait_words[__builtin_ctzll((uint64_t)lacking)].lacking);
	return fact_measured(file->exists);
}

void check_host_files(const struct judge *judge)
{
	judge_paths(judge, REQUIRE_FILE, judge_file);
}

static int64_t least_of(struct portion least, struct fact whole)
{
	return least.percent ? (int64_t)((double)whole.value / 100 * (double)least.amount)
			     : least.amount;
}

/* Whether a path is there and answers is for host.mounts and host.files to say. */
static bool has_figure(const struct judge *judge, const struct mount *mount, struct fact figure)
{
	if (fact_is(mount->exists, false))
		judge_warn(judge, "does not exist, so its limit is not checked");
	else if (!fact_true(figure) && mount->trouble[0])
		judge_unknown(judge, "cannot be measured: %s", mount->trouble);
	else if (fact_true(mount->answers) && !fact_measured(mount->size_kib))
		judge_warn(judge, "is read-only, so its limit is not checked");
	return fact_true(figure);
}

static bool judge_space(const struct judge *judge, const struct mount *mount,
			const struct requirement *required)
{
	/* As df reckons its percentage. */
	const int64_t least_kib =
		least_of(required->least, fact_of(mount->size_kib.value - mount->reserved_kib));

	if (!has_figure(judge, mount, mount->size_kib))
		return false;
	if (mount->free_kib.value < least_kib)
		judge_fail(judge, "has %s free, expected at least %s",
			   size_format(mount->free_kib.value * KIB).text,
			   size_format(least_kib * KIB).text);
	return true;
}

void check_host_space(const struct judge *judge)
{
	judge_paths(judge, REQUIRE_SPACE, judge_space);
}

static bool judge_inodes(const struct judge *judge, const struct mount *mount,
			 const struct requirement *required)
{
	const int64_t least = least_of(required->least, mount->inodes);

	if (!has_figure(judge, mount, mount->inodes))
		return false;
	if (mount->free_inodes.value < least)
		judge_fail(judge, "has %lld inodes free, expected at least %lld",
			   (long long)mount->free_inodes.value, (long long)least);
	return true;
}

void check_host_inodes(const struct judge *judge)
{
	judge_paths(judge, REQUIRE_INODES, judge_inodes);
}

static bool has_own_limit(const struct config *config, enum requirement_kind kind, const char *path)
{
	LIST_EACH (required, &config->required[kind])
		if (strcmp(required->name, path) == 0)
			return true;
	return false;
}

/* Only a warning: any user can fill a disk. */
void check_host_free_space(const struct judge *judge)
{
	const struct config *config = judge->evidence->config;

	LIST_EACH (mount, &judge->evidence->facts->mounts) {
		const struct judge part = judge_for_part(judge, mount->name);

		if (!fact_true(mount->size_kib) || fact_is(mount->mounted, false))
			continue;
		if (mount->free_kib.value < least_of(config->free_space, mount->size_kib) &&
		    !has_own_limit(config, REQUIRE_SPACE, mount->name))
			judge_warn(&part, "has %.1f of %.1f GiB free",
				   size_kib_in_gib(mount->free_kib.value),
				   size_kib_in_gib(mount->size_kib.value));
		else if (fact_is(mount->free_inodes, 0) &&
			 !has_own_limit(config, REQUIRE_INODES, mount->name))
			judge_warn(&part, "has no inodes free");
		else
			judge_pass(&part);
	}
	if (judge->evidence->thorough)
		judge_pass_vanished(judge);
}
