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

struct subcommand {
	const char *name;
	int (*run)(struct setup *setup, const struct invocation *invocation);
	const char *options; /* the letters of option_help, beside -c and -h */
	const char *operands;
	int least_operands;
	int most_operands;
	const char *needs; /* what to say when there are too few */
	bool uses_syslog;
	bool runs_without_setup;
	const char *summary;
};

static const struct subcommand commands[] = {
	{ "check", command_check, "rsnjw",
	  .summary = "Judge this node and print the result. Changes nothing." },
	{ "enforce", command_enforce, "rsnjo", .uses_syslog = true,
	  .summary = "Check, remember, and drain or undrain this node in Slurm." },
	{ "baseline", command_baseline, "rsnj",
	  .summary = "Print a config section that expects the present hardware." },
	{ "explain", command_explain, "nj", "FILE...", 1, INT_MAX,
	  "a file, or - for standard input",
	  .summary = "Judge saved logs and output of tools as one node (- is stdin)." },
	{ "gpus", command_gpus, "rsnj",
	  .summary = "List the GPUs, with every number that each goes by." },
	{ "topo", command_topo, "rsnj", "[FILE]...", 0, INT_MAX,
	  .summary = "Show the PCIe tree and the GPU-to-NIC matrix, here or from files." },
	{ "job", command_job, "rsnjt", "ID", 1, 1, "a job's id",
	  .summary = "Show a job's GPUs and NICs, and what has happened to them." },
	{ "collect", command_collect, "rsnjw", "DIR", 1, 1, "a new folder",
	  .summary = "Check this node, and save a snapshot for --sysroot." },
	{ "catalog", command_catalog, "nj", "list|run|verify [-- COMMAND...]", 1, INT_MAX,
	  "list, run or verify",
	  .summary = "List, run or test against the allowlist of commands." },
	{ "status", command_status, "rsnj",
	  .summary = "Show the open faults, who holds the drain, and what was done." },
	{ "clear", command_clear, "rsna", .uses_syslog = true,
	  .summary = "Acknowledge the open faults, or accept a changed device." },
	{ "pause", command_pause, "rsnfke", .uses_syslog = true,
	  .summary = "Stand back for planned work, for a set time." },
	{ "doctor", command_doctor, "rsnj", .runs_without_setup = true,
	  .summary = "Check the installation, the config and Slurm's settings." },
};

static const struct {
	struct option option;
	const char *usage;
	const char *help;
} option_help[] = {
	{ { "config", required_argument, NULL, 'c' },
	  "-c, --config FILE",
	  "read this config file, not the default one" },
	{ { "sysroot", required_argument, NULL, 'r' },
	  "    --sysroot DIR",
	  "read a snapshot, not this machine" },
	{ { "state-dir", required_argument, NULL, 's' },
	  "    --state-dir DIR",
	  "where the node's state is kept" },
	{ { "node", required_argument, NULL, 'n' }, "    --node NAME", "the node's name in Slurm" },
	{ { "json", no_argument, NULL, 'j' }, "    --json", "print one JSON object" },
	{ { "observe", no_argument, NULL, 'o' },
	  "    --observe",
	  "say what would be done, and change nothing in Slurm" },
	{ { "with", required_argument, NULL, 'w' },
	  "    --with ENTRY",
	  "also run this entry of the catalogue; may be repeated" },
	{ { "accept", required_argument, NULL, 'a' },
	  "    --accept DEVICE",
	  "stop expecting this name or PCI address as it was" },
	{ { "for", required_argument, NULL, 'f' },
	  "    --for TIME",
	  "how long, like 45m, 2h or 1d" },
	{ { "checks", required_argument, NULL, 'k' },
	  "    --checks LIST",
	  "only these checks, like 'ib.*,gpu.nvlink'" },
	{ { "end", no_argument, NULL, 'e' }, "    --end", "end the pause now" },
	{ { "step", no_argument, NULL, 't' },
	  "    --step",
	  "report for this node alone; the command does this itself" },
	{ { "help", no_argument, NULL, 'h' }, "-h, --help", "show this help" },
};

static bool takes_option(const struct subcommand *command, int letter)
{
	return letter == 'c' || letter == 'h' || strchr(command->options, letter);
}

static void print_overview(FILE *out)
{
	fputs("Usage: gpu-nhc COMMAND [OPTION]...\n"
	      "Keep Slurm jobs off broken GPU nodes.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-10s %s\n", commands[i].name, commands[i].summary);
	fputs("\nExit status: 0 ok or warn; 1 fail; 2 bad usage, config or input; 3 unknown.\n"
	      "'gpu-nhc COMMAND --help' lists a command's options.\n",
	      out);
}

static void print_help(const struct subcommand *command)
{
	printf("Usage: gpu-nhc %s [OPTION]...%s%s\n%s\n\nOptions:\n", command->name,
	       command->operands ? " " : "", command->operands ? command->operands : "",
	       command->summary);
	for (size_t i = 0; i < ARRAY_SIZE(option_help); i++)
		if (takes_option(command, option_help[i].option.val))
			printf("  %-21s %s\n", option_help[i].usage, option_help[i].help);
}

static void set_option(struct invocation *invocation, int letter)
{
	switch (letter) {
	case 'c':
		invocation->overrides.file = optarg;
		break;
	case 'r':
		invocation->overrides.sysroot = optarg;
		break;
	case 's':
		invocation->overrides.state_dir = optarg;
		break;
	case 'n':
		invocation->overrides.node = optarg;
		break;
	case 'a':
		invocation->accept = optarg;
		break;
	case 'f':
		invocation->duration = optarg;
		break;
	case 'k':
		invocation->checks = optarg;
		break;
	default:
		invocation->end |= letter == 'e';
		invocation->step |= letter == 't';
		invocation->json |= letter == 'j';
		invocation->observe |= letter == 'o';
	}
}

/* argv[0] is the command's name. Returns 1 if help was asked for. */
static int parse_options(const struct subcommand *command, int argc, char **argv,
			 struct invocation *invocation, struct error *err)
{
	struct option options[ARRAY_SIZE(option_help) + 1] = { 0 };
	size_t count = 0;
	size_t asked = 0;

	for (size_t i = 0; i < ARRAY_SIZE(option_help); i++)
		if (takes_option(command, option_help[i].option.val))
			options[count++] = option_help[i].option;
	for (int letter; (letter = getopt_long(argc, argv, ":c:h", options, NULL)) != -1;) {
		if (letter == 'h')
			return 1;
		if (letter == ':')
			return error_set(err, "%s needs a value", argv[optind - 1]);
		if (letter == '?' && optopt && !text_after(argv[optind - 1], "--"))
			return error_set(err, "%s has no option -%c", command->name, optopt);
		if (letter == '?')
			return error_set(err, "%s has no option %s", command->name,
					 argv[optind - 1]);
		if (letter == 'w' && asked == MOST_ASKED)
			return error_set(err, "--with is given more than %d times", MOST_ASKED);
		if (letter == 'k' && invocation->checks)
			return error_set(err, "--checks is given twice; separate checks by commas");
		if (letter == 'a' && invocation->accept)
			return error_set(err,
					 "--accept is given twice; accept one device at a time");
		if (letter == 'w')
			invocation->asked[asked++] = optarg;
		set_option(invocation, letter);
	}
	invocation->operands = argv + optind;
	if (argc - optind < command->least_operands)
		return error_set(err, "%s needs %s", command->name, command->needs);
	if (argc - optind > command->most_operands)
		return error_set(err, "%s takes no argument like '%s'", command->name,
				 argv[optind + command->most_operands]);
	return 0;
}

static int run_command(const struct subcommand *command, int argc, char **argv)
{
	struct invocation invocation = { 0 };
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

	struct setup *setup = setup_create(&invocation.overrides, &invocation.setup_trouble);

	if (!setup && !command->runs_without_setup) {
		log_error("%s", invocation.setup_trouble.text);
		return EXIT_USAGE;
	}

	const int status = command->run(setup, &invocation);

	setup_destroy(setup);
	return status;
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
			return run_command(&commands[i], argc - !healthcheck, argv + !healthcheck);
	if (text_has_word("help --help -h", " ", name)) {
		print_overview(stdout);
		return EXIT_HEALTHY;
	}
	log_error("no command '%s'%s; try 'gpu-nhc --help'", name,
		  name[0] == '-' ? " (options go after the command)" : "");
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	file_reserve_standard_fds();

	const int status = dispatch(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout)) {
		log_error("cannot write the output: %s", strerror(errno));
		return EXIT_USAGE;
	}
	return status;
}
