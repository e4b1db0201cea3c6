#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/file.h"
#include "base/orphans.h"
#include "base/text.h"
#include "base/words.h"
#include "catalog/command.h"
#include "probe/progress.h"
#include "ticket.h"

#define BMC_LOG "bmc-log.txt"
#define BUG_REPORT "nvidia-bug-report.log"
#define BUG_REPORT_TOOL "nvidia-bug-report.sh"
/* In units of deadline.probe, as it dumps one GPU after another. */
#define FULL_BUG_REPORT_DEADLINES 3

static void list(struct ticket *ticket, const char *file, const char *verdict, const char *why)
{
	struct note line;

	TEXT_FORMAT(line.text, "%-25s %s%s", file, verdict, why);
	notes_add(&ticket->contents, line.text);
}

static int keep_last_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct note *last = context;

	if (text_trim(line)[0])
		TEXT_COPY(last->text, text_trim(line));
	return 0;
}

/* err->code is ENOENT if it is not installed. */
static int run(const struct ticket *ticket, struct command *command, int64_t deadlines,
	       struct error *err)
{
	const int64_t seconds = deadlines * ticket->setup->config.probe.deadline_s;
	struct pids earlier = orphans_adopt();
	struct note last = { "" };

	command->on_line = keep_last_line;
	command->context = &last;
	command->folder = ticket->work;
	progress_say("collect: running %s", command->argv[0]);

	const int status =
		command_run(command, &ticket->setup->catalog, deadline_in(seconds * 1000), err);

	orphans_end(&earlier);
	command->context = NULL;
	return status > 0 ? error_set(err, "%s exited with %d: %s", command->argv[0], status,
				      last.text)
			  : status;
}

static bool has_content(const struct ticket *ticket, const char *file)
{
	struct stat status;

	return fstatat(ticket->folder_fd, file, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       status.st_size;
}

/* What a tool wrote before it failed or hung is kept. */
static void list_failure(struct ticket *ticket, const char *file, const struct error *err)
{
	if (!has_content(ticket, file))
		unlinkat(ticket->folder_fd, file, 0);
	list(ticket, file, has_content(ticket, file) ? "CUT SHORT: " : "MISSING: ", err->text);
}

static void attach_bmc_log(struct ticket *ticket)
{
	static const char *const tools[][4] = { { "ipmitool", "sel", "elist" },
						{ "ipmi-sel", "-v" } };
	struct error err;
	const int fd = ticket_create_file(ticket, BMC_LOG, &err);
	int rc = -1;

	for (size_t i = 0; fd >= 0 && i < ARRAY_SIZE(tools); i++) {
		rc = run(ticket, &(struct command){ "bmc_log", tools[i], .output_fd = fd }, 1,
			 &err);
		if (rc == 0 || err.code != ENOENT)
			break;
		error_set(&err, "neither ipmitool nor ipmi-sel is installed");
	}
	if (fd >= 0)
		close(fd);
	if (rc == 0)
		list(ticket, BMC_LOG, "the BMC's event log", "");
	else
		list_failure(ticket, BMC_LOG, &err);
}

/* In full, NVIDIA warns, the script may hang the machine. */
static bool needs_safe_mode(const struct facts *facts)
{
	LIST_EACH (gpu, &facts->gpus)
		if (!gpu->set_aside && (!gpu_answers(gpu) || gpu->health.processes.count))
			return true;
	return false;
}

static void attach_bug_report(struct ticket *ticket)
{
	const bool safely = needs_safe_mode(&ticket->outcome.survey.facts);
	struct command command = { "nvidia_bug_report",
				   (const char *const[]){ BUG_REPORT_TOOL, NULL } };
	struct words argv = { 0 };
	struct error err;

	if (command_find(&command, &ticket->setup->catalog, &err) < 0)
		return;
	LIST_EACH (stuck, &ticket->outcome.state.stuck) {
		error_set(&err, "not run, as pid %lld is stuck in a driver", (long long)stuck->pid);
		list_failure(ticket, BUG_REPORT, &err);
		return;
	}
	words_split(&argv, safely ? BUG_REPORT_TOOL " --safe-mode" : BUG_REPORT_TOOL, " ");
	words_add(&argv, "--output-file");
	words_add(&argv, "%s/" BUG_REPORT, ticket->name);
	command.argv = words_vector(&argv);

	const int rc = run(ticket, &command, safely ? 1 : FULL_BUG_REPORT_DEADLINES, &err);
	/* It compresses where it finds gzip. */
	const char *file = has_content(ticket, BUG_REPORT) ? BUG_REPORT : BUG_REPORT ".gz";

	if (rc == 0)
		error_set(&err, BUG_REPORT_TOOL " wrote nothing");
	if (rc == 0 && has_content(ticket, file))
		list(ticket, file, "NVIDIA's report", safely ? ", in its safe mode" : "");
	else
		list_failure(ticket, file, &err);
	words_free(&argv);
}

static int copy_evidence(const struct ticket *ticket, const struct event *drain, const char *file,
			 struct error *err)
{
	char path[PATH_MAX];

	TEXT_FORMAT(path, "%s/%s", ticket->setup->config.state_dir, drain->evidence);

	const int from = file_open_regular(path, err);

	if (from < 0)
		return -1;

	const struct file_text text = file_read_and_close(from, path, err);
	const int to = text.bytes ? ticket_create_file(ticket, file, err) : -1;
	const int rc = to < 0 ? -1 : file_write_all(to, text.bytes, text.length);

	if (to >= 0 && rc < 0)
		error_from_errno(err, "cannot write it");
	if (to >= 0)
		close(to);
	free(text.bytes);
	return rc;
}

/* After a reboot, only this still shows what the node was drained for. */
static void attach_evidence(struct ticket *ticket)
{
	static const char file[] = "evidence.json";
	const struct event *last = NULL;
	struct error err;

	LIST_EACH (event, &ticket->standing.history)
		if (event->evidence[0])
			last = event;
	if (last && copy_evidence(ticket, last, file, &err) == 0)
		list(ticket, file, "what was seen at the drain of ",
		     moment_format(last->time).text);
	else if (last)
		list_failure(ticket, file, &err);
}

void ticket_attach(struct ticket *ticket)
{
	list(ticket, "report.txt, report.json", "every finding; the JSON has every serial", "");
	list(ticket, "snapshot/", "for 'gpu-nhc check --sysroot snapshot'", "");
	attach_evidence(ticket);
	/* The tools would describe this machine, and not the one under the sysroot. */
	if (!ticket->setup->root.live) {
		list(ticket, BMC_LOG, "MISSING: ", "no tool is run under a sysroot");
		return;
	}
	attach_bmc_log(ticket);
	attach_bug_report(ticket);
}
