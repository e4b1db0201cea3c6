/* The files are gathered in a private folder, which is removed however the run ends. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/trust.h"
#include "catalog/command.h"
#include "probe/progress.h"
#include "probe/supervise.h"
#include "report/report_text.h"
#include "ticket.h"

#define PACK_MS 120000

int ticket_create_file(const struct ticket *ticket, const char *name, struct error *err)
{
	const int fd =
		openat(ticket->folder_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? error_from_errno(err, "cannot create %s in %s", name, ticket->work) : fd;
}

static struct report report_of(const struct ticket *ticket)
{
	return (struct report){ ticket->setup->config.node, &ticket->outcome.survey.facts,
				&ticket->outcome.findings, check_names(), .with_settings = true };
}

static void print_report(const struct ticket *ticket, FILE *out)
{
	const struct report report = report_of(ticket);

	report_print(&report, out);
}

static void print_json(const struct ticket *ticket, FILE *out)
{
	const struct report report = report_of(ticket);
	json_t *document = report_to_json(&report);

	json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(document);
}

static int write_file(const struct ticket *ticket, const char *name,
		      void (*print)(const struct ticket *ticket, FILE *out), struct error *err)
{
	const int fd = ticket_create_file(ticket, name, err);

	if (fd < 0)
		return -1;

	FILE *out = must_allocate(fdopen(fd, "w"));

	print(ticket, out);

	const bool failed = ferror(out);

	return fclose(out) != 0 || failed
		       ? error_from_errno(err, "cannot write %s in %s", name, ticket->work)
		       : 0;
}

/* The first line has the cause. */
static int keep_complaint(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct note *complaint = context;

	if (!complaint->text[0])
		TEXT_COPY(complaint->text, line);
	return 0;
}

static int pack(const struct ticket *ticket, struct error *err)
{
	struct note complaint = { "" };
	struct command tar = {
		.entry = "tar_ticket",
		.argv = (const char *const[]){ "tar", "--create", "--gzip", "--file=-",
					       "--sort=name", "--owner=0", "--group=0",
					       "--numeric-owner", ticket->name, NULL },
		.on_line = keep_complaint,
		.context = &complaint,
		.output_fd = ticket->archive_fd,
		.folder = ticket->work
	};

	progress_say("collect: packing");

	const int status = command_run(&tar, &ticket->setup->catalog, deadline_in(PACK_MS), err);

	if (status == 0)
		return fsync(ticket->archive_fd) < 0 ? error_from_errno(err, "cannot write it") : 0;
	return complaint.text[0] ? error_set(err, "%s", complaint.text)
	       : status > 0      ? error_set(err, "tar exited with %d", status)
				 : -1;
}

/* The node is read first, as nvidia-bug-report.sh may change what it shows. */
static int fill(struct ticket *ticket, struct error *err)
{
	struct setup *setup = ticket->setup;
	char folder[PATH_MAX];

	if (!TEXT_FORMAT(folder, "%s/%s", ticket->work, ticket->name) || mkdir(folder, 0700) < 0 ||
	    (ticket->folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 ||
	    !TEXT_APPEND(folder, "/snapshot"))
		return error_from_errno(err, "cannot create %s", folder);
	progress_say("collect: reading the node");
	if (snapshot_collect(setup, ticket->invocation, folder, &ticket->outcome, err) < 0) {
		ticket->outcome = (struct outcome){ 0 };
		return -1;
	}
	ticket->dmi = dmi_read(&setup->root);
	if (standing_read(setup, &ticket->standing, err) < 0)
		ticket->standing.history_trouble = *err;
	ticket_attach(ticket);
	/* Capitals sort first. */
	return write_file(ticket, "SUMMARY.txt", ticket_print_summary, err) < 0 ||
			       write_file(ticket, "report.txt", print_report, err) < 0 ||
			       write_file(ticket, "report.json", print_json, err) < 0
		       ? -1
		       : 0;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	if (remove(path) < 0)
		log_error("cannot remove %s: %s", path, strerror(errno));
	return 0;
}

static void remove_work(const struct ticket *ticket)
{
	nftw(ticket->work, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void abandon(void *context)
{
	const struct ticket *ticket = context;

	unlink(ticket->invocation->archive);
	remove_work(ticket);
}

static int work(void *context)
{
	struct ticket *ticket = context;
	const struct invocation *invocation = ticket->invocation;
	int status = EXIT_USAGE;
	struct error err;
	const bool packed = fill(ticket, &err) == 0 && !told_to_stop() && pack(ticket, &err) == 0;

	progress_end();
	if (packed) {
		remove_work(ticket);
		(invocation->json ? print_json : ticket_print_summary)(ticket, stdout);
		status = report_exit_status(findings_status(&ticket->outcome.findings));
	} else {
		abandon(ticket);
		log_error("%s was not made: %s", invocation->archive,
			  told_to_stop() ? "interrupted by a signal" : err.text);
	}
	if (ticket->folder_fd >= 0)
		close(ticket->folder_fd);
	outcome_free(&ticket->outcome);
	standing_free(&ticket->standing);
	LIST_FREE(&ticket->contents);
	return status;
}

static void name_folder(struct ticket *ticket)
{
	const char *node = ticket->setup->config.node;
	const time_t now = (time_t)ticket->time;
	char moment[32];

	strftime(moment, sizeof(moment), "%Y%m%d-%H%M%S", gmtime(&now));
	TEXT_FORMAT(ticket->name, "gpu-nhc-%.*s-%s", (int)strspn(node, NAME_CHARACTERS), node,
		    moment);
}

static int make_work(struct ticket *ticket, struct error *err)
{
	const char *parent = getenv("TMPDIR");

	if (!parent || parent[0] != '/')
		parent = "/tmp";
	TEXT_FORMAT(ticket->work, "%s/gpu-nhc-ticket.XXXXXX", parent);
	if (!mkdtemp(ticket->work))
		return error_from_errno(err, "set TMPDIR to another folder: cannot write in %s",
					parent);
	if (trust_path(ticket->work, err) == 0)
		return 0;
	rmdir(ticket->work);
	return error_prefix(err, "set TMPDIR to another folder");
}

/* Now, and not when the node has been read for minutes. */
static int prepare(struct ticket *ticket, struct error *err)
{
	const char *path = ticket->invocation->archive;
	struct command tar = { .argv = (const char *const[]){ "tar", NULL } };

	if (strcmp(path, "-") == 0)
		return error_set(err, "--archive needs the name of a new file, and not '-'");
	if (command_find(&tar, &ticket->setup->catalog, err) < 0 || make_work(ticket, err) < 0)
		return -1;
	ticket->archive_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (ticket->archive_fd >= 0)
		return 0;
	error_from_errno(err, "cannot create %s", path);
	remove_work(ticket);
	return -1;
}

int ticket_archive(struct setup *setup, const struct invocation *invocation)
{
	struct ticket ticket = { setup, invocation, time(NULL), .folder_fd = -1 };
	struct error err;

	name_folder(&ticket);
	umask(077);
	if (prepare(&ticket, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}

	const int status = supervise(work, abandon, &ticket);

	close(ticket.archive_fd);
	return status;
}
