/* Whether the processes and kernel modules that the config requires are there. A snapshot gets
 * these answers, and never the list of processes. */
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "read/readers.h"

/* The kernel cuts the name of a process there. */
#define LONGEST_NAME 15

struct wanted_process {
	char program[DEVICE_NAME_SIZE];
	struct fact uid;
	size_t lookup; /* its place in the facts that are sent */
};

struct process_search {
	const struct sysroot *root;
	struct facts *part;
	struct {
		LIST_OF(struct wanted_process);
	} wanted;
	bool by_command;
};

static void read_process_file(const struct sysroot *root, const char *pid, const char *file,
			      char *text, size_t size)
{
	const int fd = sysroot_open_file(root, "proc/%s/%s", pid, file);
	const ssize_t got = fd < 0 ? 0 : read(fd, text, size - 1);

	text[got > 0 ? got : 0] = '\0';
	if (fd >= 0)
		close(fd);
}

/* What follows "\nKEY:\t" in a process's status, or "". */
static const char *status_field(const char *status, const char *key)
{
	const char *at = strstr(status, key);

	return at ? at + strlen(key) : "";
}

/* A daemon may retitle itself, as in "sshd: /usr/sbin/sshd -D". */
static const char *program_in(char *command)
{
	command[strcspn(command, ": ")] = '\0';
	return basename(command);
}

/* The command line of a process that sleeps in the kernel may not be readable until it wakes, so
 * there the start of a long name has to do. */
static bool is_named(const struct wanted_process *wanted, const char *program, char state)
{
	return requirement_matches(wanted->program, program) ||
	       (state == 'D' && strlen(program) == LONGEST_NAME &&
		strstr(wanted->program, program));
}

static bool look_at_process(void *context, const char *pid)
{
	struct process_search *search = context;
	char status[1024];
	char name[PATH_MAX];
	int64_t uid = -1;

	read_process_file(search->root, pid, "status", status, sizeof(status));

	const char state = *status_field(status, "\nState:\t");
	const char *uids = status_field(status, "\nUid:\t");

	if (strchr(search->by_command ? "ZXD" : "ZX", state))
		return false;
	text_leading_integer(uids + strcspn(uids, "\t") + (*uids != '\0'), &uid);
	read_process_file(search->root, pid, search->by_command ? "cmdline" : "comm", name,
			  sizeof(name));

	const char *program = search->by_command ? program_in(name) : text_trim(name);

	LIST_EACH (wanted, &search->wanted)
		if (*program && is_named(wanted, program, state) &&
		    (!fact_measured(wanted->uid) || wanted->uid.value == uid))
			search->part->lookups.items[wanted->lookup].found = fact_of(true);
	LIST_REMOVE_IF(wanted, &search->wanted,
		       fact_true(search->part->lookups.items[wanted->lookup].found));
	return !search->wanted.count;
}

static struct fact find_uid(const char *user)
{
	int64_t uid = 0;

	if (text_to_integer(user, &uid))
		return fact_of(uid);

	const struct passwd *account = getpwnam(user);

	return account ? fact_of(account->pw_uid) : fact_unreadable();
}

static void want_process(struct process_search *search, const char *name)
{
	struct lookup *lookup = facts_add_lookup(search->part, REQUIRE_PROCESS, name);
	const char *user = strchr(name, ':');
	struct wanted_process wanted = { .uid = user ? find_uid(user + 1) : fact_absent() };

	lookup->found = fact_unreadable();
	if (wanted.uid.state == FACT_UNREADABLE) {
		TEXT_FORMAT(lookup->trouble, "there is no user %s", user + 1);
		return;
	}
	TEXT_FORMAT(wanted.program, "%.*s", (int)strcspn(name, ":"), name);
	wanted.lookup = (size_t)(lookup - search->part->lookups.items);
	*LIST_APPEND(&search->wanted) = wanted;
}

/* For the names that the kernel has cut, a second pass reads the command lines. */
static void look_for_processes(const struct source *source, struct facts *part)
{
	struct process_search search = { .root = source->root, .part = part };
	bool listed = true;

	LIST_EACH (required, &source->config->required[REQUIRE_PROCESS])
		want_process(&search, required->name);
	for (int pass = 0; pass < 2 && search.wanted.count; pass++) {
		search.by_command = pass == 1;
		listed &= find_process(source->root, look_at_process, &search).state !=
			  FACT_UNREADABLE;
	}
	LIST_EACH (wanted, &search.wanted) {
		struct lookup *lookup = &part->lookups.items[wanted->lookup];

		if (listed && sees_all_processes(source->root))
			lookup->found = fact_of(false);
		else
			TEXT_COPY(lookup->trouble, "the host's processes are hidden");
	}
	LIST_FREE(&search.wanted);
}

/* "kernel/fs/ext4/ext4.ko" */
static int match_built_in(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct lookup *module = context;
	char *name = basename(line);

	name[strcspn(name, ".")] = '\0';
	for (char *at = name; (at = strchr(at, '-'));)
		*at = '_';
	if (strcmp(name, module->name) == 0)
		module->found = fact_of(true);
	return 0;
}

/* A module that is built in has a folder only if it has parameters. */
static void look_for_module(const struct sysroot *root, struct lookup *module)
{
	char release[NAME_MAX];

	module->found = fact_of(sysroot_has(root, "sys/module/%s", module->name));
	if (!module->found.value &&
	    sysroot_read(root, release, sizeof(release), "proc/sys/kernel/osrelease") > 0)
		sysroot_read_lines(root, match_built_in, module, "lib/modules/%s/modules.builtin",
				   text_trim(release));
}

static void read_running(const struct reader *reader)
{
	const struct source *source = reader->source;
	struct facts part = { 0 };

	LIST_EACH (required, &source->config->required[REQUIRE_MODULE])
		look_for_module(source->root,
				facts_add_lookup(&part, REQUIRE_MODULE, required->name));
	reader_send(reader, &part);
	look_for_processes(source, &part);
	reader_send(reader, &part);
}

static void running_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	static const enum requirement_kind kinds[] = { REQUIRE_MODULE, REQUIRE_PROCESS };
	const struct source *source = reader->source;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		LIST_EACH (required, &source->config->required[kinds[i]]) {
			struct lookup *lookup =
				facts_add_lookup(source->facts, kinds[i], required->name);

			fact_missed(&lookup->found);
			TEXT_COPY(lookup->trouble, trouble->why.text);
		}
	}
}

struct reader running_reader(void)
{
	return (struct reader){ .name = "running",
				.read = read_running,
				.missed = running_missed,
				.from_no_file = true };
}
