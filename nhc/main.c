/* gpu-nhc: the command line. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "command.h"
#include "config/program_names.h"
#include "node_name.h"
#include "options.h"
#include "state/last_good.h"

struct subcommand {
	const char *name;
	int (*run)(struct setup *setup, const struct invocation *invocation);
	const char *options; /* the letters of options.c, beside -c and -h */
	const char *operands;
	int least_operands;
	int most_operands;
	const char *needs; /* what to say when there are too few */
	bool uses_syslog;
	bool runs_without_setup; /* if the config is bad */
	bool skips_setup;        /* gets none, as it does not act on this machine */
	bool needs_node_name;    /* Slurm's, whatever the config */
	bool acts_on_state;      /* and on nothing else, so --node cannot send it to another node */
	const char *summary;
	const char *examples;
};

static const struct subcommand commands[] = {
	{ "check", command_check, "rsnjLw",
	  .summary = "Check this node and print the findings. Changes nothing.",
	  .examples = "  gpu-nhc check\n"
		      "  gpu-nhc check --verbose\n"
		      "  gpu-nhc check --json --with ibnetdiscover\n" },
	{ "enforce", command_enforce, "rsnjLouR", .uses_syslog = true, .needs_node_name = true,
	  .summary = "Check this node, record faults, and drain or resume it in Slurm.",
	  .examples = "  gpu-nhc enforce --observe\n" },
	{ "watch", command_watch, "n", .uses_syslog = true, .needs_node_name = true,
	  .summary = "Start a health run whenever the kernel logs a fault.",
	  .examples = "  gpu-nhc watch\n"
		      "  systemctl enable --now gpu-nhc-watch\n" },
	{ "baseline", command_baseline, "rsnj", .needs_node_name = true,
	  .summary = "Print a config section that expects the present hardware.",
	  .examples = "  gpu-nhc baseline >>/etc/gpu-nhc/conf.d/baseline.conf\n" },
	{ "explain", command_explain, "njL", "FILE...", 1, INT_MAX,
	  "a file, or - for standard input",
	  .summary = "Find faults in saved logs or tool output (- is stdin).",
	  .examples = "  gpu-nhc explain nvidia-bug-report.log.gz\n"
		      "  gpu-nhc explain slurm-1234.out\n"
		      "  dmesg | gpu-nhc explain -\n" },
	{ "gpus", command_gpus, "rsnj", .needs_node_name = true,
	  .summary = "List the GPUs with their Slurm, CUDA, device and PCI numbers.",
	  .examples = "  gpu-nhc gpus\n"
		      "  CUDA_VISIBLE_DEVICES=2,3 gpu-nhc gpus\n" },
	{ "topo", command_topo, "rsnj", "[FILE]...", 0, INT_MAX,
	  .summary = "Show the PCIe tree and the GPU-to-NIC matrix, here or from files.",
	  .examples = "  gpu-nhc topo\n"
		      "  lstopo --of xml | gpu-nhc topo -\n" },
	{ "job", command_job, "rsnjt", "[ID]", 0, 1, .needs_node_name = true,
	  .summary = "Show a job's GPUs and NICs, and what has happened to them.",
	  .examples = "  gpu-nhc job 1234\n"
		      "  gpu-nhc job    # inside a job\n" },
	{ "probe", command_probe, "snjfSOFgzympv", "sweep|rdma|train|cuda|site", 1, 1,
	  "sweep, rdma, train, cuda or site", .uses_syslog = true, .needs_node_name = true,
	  .summary = "Load-test an idle node's GPUs or NICs; drain it if they fail.",
	  .examples = "  gpu-nhc probe cuda --for 10m\n"
		      "  gpu-nhc probe sweep\n"
		      "  gpu-nhc probe sweep --full --gpus 2,8 --manifest sweep.txt\n"
		      "  gpu-nhc probe rdma --peer gpu02\n" },
	{ "fleet", command_fleet, "njbSldfVQWtIZX", "status|history|check|probe|sweep|report ...",
	  1, INT_MAX, "status, history, check, probe, sweep or report", .uses_syslog = true,
	  .summary = "Compare many nodes, and find the bad ones.",
	  .examples = "  gpu-nhc fleet status\n"
		      "  clush -a gpu-nhc status --json | gpu-nhc fleet status -\n"
		      "  gpu-nhc fleet check 'gpu[001-064]'\n"
		      "  gpu-nhc fleet probe 'gpu[001-064]' --for 30m --html report.html\n"
		      "  gpu-nhc fleet sweep 'gpu[001-064]' --drain\n"
		      "  gpu-nhc fleet history --since 28d\n"
		      "  clush -a gpu-nhc check --json | gpu-nhc fleet report -\n" },
	{ "collect", command_collect, "rsnjLwA", "[DIR]", 0, 1,
	  .summary = "Check this node, and save a snapshot for --sysroot.",
	  .examples = "  gpu-nhc collect /root/ticket-123\n"
		      "  gpu-nhc check --sysroot /root/ticket-123\n"
		      "  gpu-nhc collect --archive /root/ticket-123.tar.gz\n" },
	{ "catalog", command_catalog, "nj", "list|run|verify [-- COMMAND...]", 1, INT_MAX,
	  "list, run or verify", .needs_node_name = true,
	  .summary = "List or run the allowed commands, or see if one is allowed.",
	  .examples = "  gpu-nhc catalog list\n"
		      "  gpu-nhc catalog verify -- ethtool -m eth0\n" },
	{ "status", command_status, "rsnj", .acts_on_state = true, .needs_node_name = true,
	  .summary = "Show open faults and their fixes, the Slurm state and history.",
	  .examples = "  gpu-nhc status\n" },
	{ "clear", command_clear, "rsna", .acts_on_state = true, .uses_syslog = true,
	  .summary = "Clear the open faults, or accept a removed or replaced device.",
	  .examples = "  gpu-nhc clear\n"
		      "  gpu-nhc clear --accept mlx5_3\n" },
	{ "pause", command_pause, "rsnfke", .acts_on_state = true, .uses_syslog = true,
	  .summary = "Suspend checks for a set time, during maintenance.",
	  .examples = "  gpu-nhc pause --for 2h --checks 'ib.*'\n"
		      "  gpu-nhc pause --end\n" },
	{ "doctor", command_doctor, "rsnj", .runs_without_setup = true, .needs_node_name = true,
	  .summary = "Check the installation, the config and Slurm's settings.",
	  .examples = "  gpu-nhc doctor\n" },
	{ "config", command_config, "nj", "check [FILE] | show", 1, 2, "check or show",
	  .skips_setup = true,
	  .summary = "Validate a config on any machine, or show a node's settings.",
	  .examples = "  gpu-nhc config check\n"
		      "  gpu-nhc config check site/gpu-nhc.conf\n"
		      "  gpu-nhc config show --node gpu017\n" },
	{ "import-nhc", command_import_nhc, "N", "FILE", 1, 1,
	  "an nhc.conf, or - for standard input", .skips_setup = true,
	  .summary = "Print the config that does what an LBNL NHC nhc.conf does.",
	  .examples = "  gpu-nhc import-nhc /etc/nhc/nhc.conf >nhc-import.conf\n"
		      "  gpu-nhc import-nhc --nodes 'gpu[001-064].example.org' nhc.conf\n" },
};

static void print_overview(FILE *out)
{
	fputs("Usage: gpu-nhc COMMAND [OPTION]...\n"
	      "Keep Slurm jobs off broken GPU nodes.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-11s %s\n", commands[i].name, commands[i].summary);
	fputs("\nExit status: 0 ok or warn; 1 fail; 2 bad usage, config or input; 3 unknown.\n"
	      "'gpu-nhc COMMAND --help' shows a command's options and examples.\n",
	      out);
}

static void print_help(const struct subcommand *command)
{
	printf("Usage: gpu-nhc %s [OPTION]...%s%s\n%s\n\nOptions:\n", command->name,
	       command->operands ? " " : "", command->operands ? command->operands : "",
	       command->summary);
	options_print(command->options);
	printf("\nExamples:\n%s", command->examples);
}

/* Returns 1 if help was asked for. */
static int parse_options(const struct subcommand *command, int argc, char **argv,
			 struct invocation *invocation, struct error *err)
{
	const int parsed =
		options_parse(command->name, command->options, argc, argv, invocation, err);

	if (parsed)
		return parsed;
	if (argc - optind < command->least_operands)
		return error_set(err, "%s needs %s", command->name, command->needs);
	if (argc - optind > command->most_operands)
		return error_set(err, "%s takes no argument like '%s'", command->name,
				 argv[optind + command->most_operands]);
	return 0;
}

static struct setup *create_setup(const struct subcommand *command, struct invocation *invocation)
{
	struct config_overrides overrides = invocation->overrides;
	struct error *err = &invocation->setup_trouble;
	char node[HOST_NAME_MAX + 1];
	char own_config[PATH_MAX];

	/* The sender's config is only a guess at the one that this node goes by. */
	if (invocation->sweep_result && last_good_name_origin(&overrides, own_config))
		overrides.file = strcmp(own_config, config_default_file()) == 0 ? NULL : own_config;
	if (command->acts_on_state && overrides.node) {
		if (node_name_require_local(&overrides, node, err) < 0)
			return NULL;
		overrides.node = node;
	} else if (node_name_look_up(&overrides, command->needs_node_name, node)) {
		overrides.node = node;
	}
	return command->run == command_enforce || command->run == command_watch
		       ? setup_create_unattended(&overrides, err)
		       : setup_create(&overrides, err);
}

static int run_command(const struct subcommand *command, bool typed, int argc, char **argv)
{
	struct invocation invocation = { .typed = typed };
	struct error err;
	const int parsed = parse_options(command, argc, argv, &invocation, &err);

	if (parsed > 0) {
		print_help(command);
		return EXIT_HEALTHY;
	}
	if (parsed < 0) {
		log_error("%s; try 'gpu-nhc %s --help'", err.text, command->name);
		return EXIT_USAGE;
	}
	if (command->uses_syslog)
		log_to_syslog();
	if (command->skips_setup)
		return command->run(NULL, &invocation);

	struct setup *setup = create_setup(command, &invocation);

	if (!setup && !command->runs_without_setup) {
		log_error("%s", invocation.setup_trouble.text);
		return EXIT_USAGE;
	}

	const int status = command->run(setup, &invocation);

	setup_destroy(setup);
	return status;
}

static void refuse_command(const char *name)
{
	const char *nearest = commands[0].name;

	for (size_t i = 1; i < ARRAY_SIZE(commands); i++)
		if (text_distance(name, commands[i].name) < text_distance(name, nearest))
			nearest = commands[i].name;
	if (name[0] != '-' && text_distance(name, nearest) <= 2)
		log_error("no command '%s'; did you mean '%s'?", name, nearest);
	else
		log_error("no command '%s'%s; try 'gpu-nhc --help'", name,
			  name[0] == '-' ? " (options go after the command)" : "");
}

static int dispatch(int argc, char **argv)
{
	/* Slurm's HealthCheckProgram takes no arguments, so the name stands for the command. */
	const bool healthcheck = argc > 0 && strcmp(basename(argv[0]), HEALTHCHECK_FILE) == 0;

	if (!healthcheck && argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (argc > 1 && strcmp(argv[1], "--version") == 0) {
		puts("gpu-nhc " PACKAGE_VERSION);
		return EXIT_HEALTHY;
	}

	const char *name = healthcheck ? "enforce" : argv[1];

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strcmp(commands[i].name, name) == 0)
			return run_command(&commands[i], !healthcheck, argc - !healthcheck,
					   argv + !healthcheck);
	if (text_has_word("help --help -h", " ", name)) {
		print_overview(stdout);
		return EXIT_HEALTHY;
	}
	refuse_command(name);
	return EXIT_USAGE;
}

/* jansson would report a lack of memory as a mistake in the JSON, or not at all. */
static void *allocate_for_json(size_t size)
{
	void *memory = malloc(size);

	if (!memory) {
		log_error("out of memory for a JSON document");
		_Exit(EXIT_USAGE);
	}
	return memory;
}

int main(int argc, char **argv)
{
	json_set_alloc_funcs(allocate_for_json, free);
	file_reserve_standard_fds();

	const int status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		log_error("cannot write the output: %s", strerror(errno));
		return EXIT_USAGE;
	}
	return status;
}
