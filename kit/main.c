/* The steps in their order, and the report. kit/run starts this, and makes its folders. */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "loads.h"

#define COMPARE_MS 80000
#define SNAPSHOT_MS 55000
#define TIMING_MS 35000
#define EXIT_FAILS 1
#define EXIT_UNKNOWN 3

/* The site's own config and state play no part, and nothing is changed in Slurm. */
static struct setup *set_up(const struct kit *kit, const char *config, bool beside_slurm,
			    struct error *err)
{
	const char *path = getenv("PATH");
	struct words folders = { 0 };
	struct words lines = { 0 };

	words_split(&folders, path ? path : "", ":");
	words_add(&lines, "mode = observe\nstate_dir = %s/state\n", kit->work);
	words_add(&lines, "catalog.path = ");
	LIST_EACH (folder, &folders)
		if (**folder == '/' && !strpbrk(*folder, "%#\n"))
			words_add(&lines, "%s:", *folder);
	words_add(&lines, "/usr/sbin:/usr/bin:/sbin:/bin\n");
	if (!beside_slurm)
		words_add(&lines, "slurm_conf = %s/slurm.conf\n", kit->work);
	LIST_EACH (setting, &kit->options.settings)
		words_add(&lines, "%s", *setting);

	char *text = words_join(&lines, "");
	const int rc =
		file_replace(kit->work, basename(config), text, &(struct file_manner){ 0600 }, err);

	free(text);
	words_free(&folders);
	words_free(&lines);
	return rc < 0 ? NULL : setup_create(&(struct config_overrides){ .file = config }, err);
}

/* Returns whether the command came to its end and found no fault. */
static bool run_command(const struct kit *kit, const char *label, const char *const *argv,
			struct deadline deadline)
{
	const struct ran ran = kit_run_own(kit, argv, NULL, deadline);
	const char *ending = ran.status == 0              ? "passed"
			     : ran.status == EXIT_FAILS   ? "FAILED, see below"
			     : ran.status == EXIT_UNKNOWN ? "no verdict, see below"
							  : "NOT COMPLETED, see below";

	fprintf(kit->summary, "%s: %s\n", label, ending);
	fprintf(kit->details, "\n== %s\n%s", label, ran.text);
	free(ran.text);
	return ran.status == 0 || ran.status == EXIT_UNKNOWN;
}

static enum result take_steps(struct kit *kit)
{
	const struct deadline end = deadline_in(kit->options.limit_s * 1000);
	struct utsname machine = { .sysname = "" };
	char snapshot[PATH_MAX];

	uname(&machine);
	fprintf(kit->summary, "gpu-nhc " PACKAGE_VERSION " on %s, Linux %s %s, %s root\n",
		kit->setup->config.node, machine.release, machine.machine,
		geteuid() ? "without" : "as");

	const enum result compared = kit_compare(kit, deadline_within(end, COMPARE_MS));

	TEXT_FORMAT(snapshot, "%s/snapshot", kit->report);

	bool sound = run_command(kit, "Check and snapshot", WORDS("gpu-nhc", "collect", snapshot),
				 deadline_within(end, SNAPSHOT_MS));

	if (compared == RESULT_NOT_COMPARED)
		return compared;
	sound &= kit_time_prolog(kit, deadline_within(end, TIMING_MS));
	if (kit->options.no_probes)
		fputs("Loads: not run, as --no-probes was given\n", kit->summary);
	else
		sound &= kit_run_loads(kit, end);
	return sound ? compared : RESULT_DIFFERS;
}

static int write_report(struct kit *kit, struct error *err)
{
	struct {
		char *text;
		size_t size;
	} summary, details;
	char *whole = NULL;

	kit->summary = must_allocate(open_memstream(&summary.text, &summary.size));
	kit->details = must_allocate(open_memstream(&details.text, &details.size));

	int rc = take_steps(kit);

	fclose(kit->summary);
	fclose(kit->details);
	fputs(summary.text, stdout);
	if (asprintf(&whole, "%s%s", summary.text, details.text) < 0)
		abort();
	if (file_replace(kit->report, "report.txt", whole, &(struct file_manner){ 0600 }, err) < 0)
		rc = -1;
	free(whole);
	free(summary.text);
	free(details.text);
	return rc;
}

int main(int argc, char **argv)
{
	struct kit kit = { getenv("KIT_FOLDER"), getenv("KIT_LIBRARY_PATH"), getenv("KIT_WORK"),
			   getenv("KIT_REPORT") };
	struct error err;
	int rc = -1;

	file_reserve_standard_fds();
	if (!kit.folder || !kit.library_path || !kit.work || !kit.report ||
	    !kit_read_options(argc, argv, &kit.options)) {
		words_free(&kit.options.settings);
		fputs(kit_usage, stderr);
		return RESULT_NOT_COMPARED;
	}
	TEXT_FORMAT(kit.config, "%s/gpu-nhc.conf", kit.work);
	TEXT_FORMAT(kit.probe_config, "%s/probe.conf", kit.work);
	kit.setup = set_up(&kit, kit.config, false, &err);
	if (kit.setup)
		kit.beside_slurm = set_up(&kit, kit.probe_config, true, &err);
	if (kit.beside_slurm)
		rc = write_report(&kit, &err);
	if (rc < 0)
		fprintf(stderr, "gpu-kit: %s\n", err.text);
	facts_free(&kit.facts);
	setup_destroy(kit.setup);
	setup_destroy(kit.beside_slurm);
	words_free(&kit.options.settings);
	return rc < 0 ? RESULT_NOT_COMPARED : rc;
}
