#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* Every command's or nearly so, and so never a mistake for one kind of probe. */
#define GENERAL "chrsnj"

#define AT(member) offsetof(struct invocation, member)

static const struct option_row {
	char letter;
	const char *name;
	const char *value; /* NULL for a switch, whose member is a bool */
	size_t offset;
	const char *help;
	const char *if_repeated; /* NULL if the last one wins */
} rows[] = {
	{ 'c', "config", "FILE", AT(overrides.file), "read this config file, not the default one" },
	{ 'r', "sysroot", "DIR", AT(overrides.sysroot), "read a snapshot, not this machine" },
	{ 's', "state-dir", "DIR", AT(overrides.state_dir), "where the node's state is kept" },
	{ 'n', "node", "NAME", AT(overrides.node), "the node's name in Slurm" },
	{ 'j', "json", NULL, AT(json), "print one JSON object" },
	{ 'L', "verbose", NULL, AT(verbose),
	  "also list the GPUs, versions and every check's result" },
	{ 'o', "observe", NULL, AT(observe),
	  "say what would be done, and change nothing in Slurm" },
	{ 'u', "unscheduled", NULL, AT(unscheduled),
	  "internal: an extra run that watch has started" },
	{ 'R', "sweep-result", "JSON", AT(sweep_result),
	  "internal: the result from fleet sweep --drain" },
	{ 'w', "with", "ENTRY", AT(asked),
	  "also run this command of the catalog; may be repeated" },
	{ 'a', "accept", "DEVICE", AT(accept), "accept that this device was removed or replaced",
	  "accept one device at a time" },
	{ 'f', "for", "TIME", AT(duration), "how long, like 45m, 2h or 1d" },
	{ 'k', "checks", "LIST", AT(checks), "only these checks, like 'ib.*,gpu.nvlink'",
	  "separate checks by commas" },
	{ 'e', "end", NULL, AT(end), "end the pause now" },
	{ 't', "step", NULL, AT(step), "internal: report for this node only" },
	{ 'S', "size", "SIZE", AT(size), "sweep, rdma: the largest message, like 256M" },
	{ 'O', "over-network", NULL, AT(over_network),
	  "sweep: force the all-reduce through the NICs" },
	{ 'F', "full", NULL, AT(full), "sweep: also measure six collectives, as a matrix" },
	{ 'g', "gpus", "LIST", AT(gpus), "with --full: the numbers of GPUs, like 2,4,8",
	  "separate them by commas" },
	{ 'z', "sizes", "LIST", AT(sizes), "with --full: the message sizes (default 1M,64M)",
	  "separate them by commas" },
	{ 'y', "cycles", "N", AT(cycles), "with --full: samples for each cell (default 10)" },
	{ 'm', "manifest", "FILE", AT(manifest),
	  "with --full: save the commands and versions there" },
	{ 'p', "peer", "HOST", AT(peer), "rdma: test with a node that runs --serve",
	  "test one peer at a time" },
	{ 'v', "serve", NULL, AT(serve), "rdma: wait for a node that runs --peer" },
	{ 'l', "launcher", "NAME", AT(launcher),
	  "sweep: srun or mpirun for nccl-tests; plain for no MPI" },
	{ 'V', "reservation", "NAME", AT(reservation), "probe: run in this Slurm reservation" },
	{ 'Q', "at-once", "N", AT(at_once), "probe: nodes to test at a time (default 1000)" },
	{ 'W', "html", "FILE", AT(html), "probe: also write the report to a new HTML file" },
	{ 'A', "archive", "FILE", AT(archive), "make a new .tar.gz for a repair ticket instead" },
	{ 'd', "drain", NULL, AT(drain), "sweep: drain the nodes that are proven bad" },
	{ 'b', "baseline", NULL, AT(baseline), "check, report: print config sections instead" },
	{ 'I', "since", "TIME", AT(since), "history: like 7d or 2026-03-01 (default 28d)" },
	{ 'Z', "cluster-size", "N", AT(cluster_size),
	  "history: the number of nodes, when reading a file" },
	{ 'X', "serials", "FILE", AT(serials),
	  "history: take serial numbers from status --json output", "join the files" },
	{ 'N', "nodes", "HOSTLIST", AT(nodes),
	  "host names for patterns that no section can express", "separate them by commas" },
	{ 'h', "help", NULL, 0, "show this help" },
};

static bool is_among(const char *letters, char letter)
{
	return letter == 'c' || letter == 'h' || strchr(letters, letter);
}

void options_print(const char *letters)
{
	for (const struct option_row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		const char short_form[] = { '-', row->letter, ',', '\0' };
		char usage[32];

		TEXT_FORMAT(usage, "%3s --%s %s", is_among("", row->letter) ? short_form : "",
			    row->name, row->value ? row->value : "");
		if (is_among(letters, row->letter))
			printf("  %-21s %s\n", usage, row->help);
	}
}

static const struct option_row *row_of(int letter)
{
	const struct option_row *row = rows;

	while (row->letter != letter)
		row++;
	return row;
}

static int set_option(struct invocation *invocation, const struct option_row *row,
		      struct error *err)
{
	void *member = (char *)invocation + row->offset;
	const bool repeated = strchr(invocation->given, row->letter);
	const char **value = member;

	if (repeated && row->if_repeated)
		return error_set(err, "--%s is given twice; %s", row->name, row->if_repeated);
	if (!repeated)
		TEXT_APPEND(invocation->given, "%c", row->letter);
	while (row->letter == 'w' && *value)
		if (++value == invocation->asked + MOST_ASKED)
			return error_set(err, "--with is given more than %d times", MOST_ASKED);
	if (row->value)
		*value = optarg;
	else
		*(bool *)member = true;
	return 0;
}

int options_parse(const char *command, const char *letters, int argc, char **argv,
		  struct invocation *invocation, struct error *err)
{
	struct option options[ARRAY_SIZE(rows) + 1] = { 0 };
	size_t count = 0;

	for (const struct option_row *row = rows; row < rows + ARRAY_SIZE(rows); row++)
		if (is_among(letters, row->letter))
			options[count++] =
				(struct option){ row->name,
						 row->value ? required_argument : no_argument, NULL,
						 row->letter };
	for (int letter; (letter = getopt_long(argc, argv, ":c:h", options, NULL)) != -1;) {
		if (letter == 'h')
			return 1;
		if (letter == ':')
			return error_set(err, "%s needs a value", argv[optind - 1]);
		if (letter == '?' && optopt && !text_after(argv[optind - 1], "--"))
			return error_set(err, "%s has no option -%c", command, optopt);
		if (letter == '?')
			return error_set(err, "%s has no option %s", command, argv[optind - 1]);
		if (set_option(invocation, row_of(letter), err) < 0)
			return -1;
	}
	invocation->operands = argv + optind;
	return 0;
}

int options_require_among(const struct invocation *invocation, const char *letters,
			  struct error *err)
{
	for (const char *letter = invocation->given; *letter; letter++)
		if (!strchr(GENERAL, *letter) && !strchr(letters, *letter))
			return error_set(err, "--%s is not for it", row_of(*letter)->name);
	return 0;
}
