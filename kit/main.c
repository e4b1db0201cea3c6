/* The steps in their order, and the report. kit/run starts this, and makes its folders. */
#include <getopt.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "enforce/enforce.h"
#include "kit.h"

/* The probes have what the other steps leave, and ending a program takes a moment more. */
#define WHOLE_MS 275000
#define COMPARE_MS 80000
#define SNAPSHOT_MS 55000
#define TIMING_MS 35000
#define IDLE_LOOK_MS 12000
#define PROBE_PERCENT 80
#define EXIT_FAILS 1
#define EXIT_UNKNOWN 3

/* No CUDA context is this small. A container's NVML may not list another's processes. */
#define IDLE_MIB 64

static const char usage[] =
	"Usage: run [OPTION]...\n"
	"Compare gpu-nhc with nvidia-smi on this machine, and write a report in this folder.\n\n"
	"  --no-probes      put no load on any GPU\n"
	"  --nvml FILE      libnvidia-ml.so.1, if it is not found\n"
	"  --cuda FILE      libcuda.so.1, likewise\n"
	"  --sysroot DIR    read /sys and /proc under this folder\n";

struct options {
	struct words settings; /* lines of the config */
	bool no_probes;
};

static bool read_options(int argc, char **argv, struct options *options)
{
	static const char *const keys[] = { "gpu.nvml_library", "gpu.cuda_library", "sysroot" };
	static const struct option known[] = {
		{ "nvml", required_argument, NULL, 0 },    { "cuda", required_argument, NULL, 1 },
		{ "sysroot", required_argument, NULL, 2 }, { "no-probes", no_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },        { 0 }
	};
	char path[PATH_MAX];

	for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) >= 0;) {
		if (option == 'h') {
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		} else if (option == 'n') {
			options->no_probes = true;
		} else if (option == '?') {
			return false;
		} else if (realpath(optarg, path)) {
			words_add(&options->settings, "%s = %s\n", keys[option], path);
		} else {
			perror(optarg);
			return false;
		}
	}
	return optind == argc;
}

/* The site's own config and state play no part, and nothing is changed in Slurm. Only a probe is
 * `beside_slurm`, so that it can see the node's jobs. */
static int write_config(const struct kit *kit, const struct options *options, bool beside_slurm,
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
	LIST_EACH (setting, &options->settings)
		words_add(&lines, "%s", *setting);

	char *text = words_join(&lines, "");
	const int rc = file_replace(kit->work, basename(kit->config), text,
				    &(struct file_manner){ 0600 }, err);

	free(text);
	words_free(&folders);
	words_free(&lines);
	return rc;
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

/* Read anew, as work may have come since the comparison. The probes refuse beside a process or a
 * job too. */
static bool is_idle(const struct kit *kit, const char *label)
{
	struct outcome now;
	bool idle = true;

	enforce_inspect(kit->setup,
			(struct survey_request){ .devices_only = true,
						 .deadline = deadline_in(IDLE_LOOK_MS) },
			&now);
	LIST_EACH (gpu, &now.survey.facts.gpus) {
		const struct gpu_health *health = &gpu->health;

		if (idle && (health->processes.count || health->utilization.value ||
			     health->memory_used_mib.value > IDLE_MIB ||
			     health->access.state == FACT_UNREADABLE)) {
			fprintf(kit->summary, "%s: not run, as %s may be in use\n", label,
				pci_format(gpu->pci).text);
			idle = false;
		}
	}
	outcome_free(&now);
	return idle;
}

static bool run_probes(const struct kit *kit, const struct options *options,
		       struct deadline deadline)
{
	static const char *const probes[] = { "cuda", "train" };
	struct error err = { .text = "--no-probes was given" };
	bool passed = true;
	char label[32];

	if (options->no_probes || write_config(kit, options, true, &err) < 0) {
		fprintf(kit->summary, "Probes: not run, as %s\n", err.text);
		return options->no_probes;
	}
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		TEXT_FORMAT(label, "Probe %s", probes[i]);
		if (is_idle(kit, label))
			passed &= run_command(kit, label, WORDS("gpu-nhc", "probe", probes[i]),
					      deadline_share(deadline, PROBE_PERCENT));
	}
	return passed;
}

static enum result take_steps(struct kit *kit, const struct options *options)
{
	const struct deadline end = deadline_in(WHOLE_MS);
	struct utsname machine = { .sysname = "" };
	char snapshot[PATH_MAX];

	uname(&machine);
	fprintf(kit->summary, "gpu-nhc " PACKAGE_VERSION " on %s, Linux %s %s, %s root\n",
		kit->setup->config.node, machine.release, machine.machine,
		geteuid() ? "without" : "as");

	const enum result compared = kit_compare(kit, deadline_in(COMPARE_MS));

	TEXT_FORMAT(snapshot, "%s/snapshot", kit->report);

	bool sound = run_command(kit, "Check and snapshot", WORDS("gpu-nhc", "collect", snapshot),
				 deadline_in(SNAPSHOT_MS));

	if (compared == RESULT_NOT_COMPARED)
		return compared;
	sound &= kit_time_prolog(kit, deadline_in(TIMING_MS));
	sound &= run_probes(kit, options, end);
	return sound ? compared : RESULT_DIFFERS;
}

static int write_report(struct kit *kit, const struct options *options, struct error *err)
{
	struct {
		char *text;
		size_t size;
	} summary, details;
	char *whole = NULL;

	kit->summary = must_allocate(open_memstream(&summary.text, &summary.size));
	kit->details = must_allocate(open_memstream(&details.text, &details.size));

	int rc = take_steps(kit, options);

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
	struct options options = { .no_probes = false };
	struct error err;
	int rc = -1;

	file_reserve_standard_fds();
	if (!kit.folder || !kit.library_path || !kit.work || !kit.report ||
	    !read_options(argc, argv, &options)) {
		words_free(&options.settings);
		fputs(usage, stderr);
		return RESULT_NOT_COMPARED;
	}
	TEXT_FORMAT(kit.config, "%s/gpu-nhc.conf", kit.work);
	if (write_config(&kit, &options, false, &err) == 0)
		kit.setup = setup_create(&(struct config_overrides){ .file = kit.config }, &err);
	if (kit.setup)
		rc = write_report(&kit, &options, &err);
	if (rc < 0)
		fprintf(stderr, "gpu-kit: %s\n", err.text);
	facts_free(&kit.facts);
	setup_destroy(kit.setup);
	words_free(&options.settings);
	return rc < 0 ? RESULT_NOT_COMPARED : rc;
}
