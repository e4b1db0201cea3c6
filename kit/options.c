#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#include "base/duration.h"
#include "base/text.h"
#include "loads.h"

#define BURN_S 15
/* Ending the programs and packing the report take a moment more. */
#define LIMIT_S 540
#define MOST_REPEATS 10000
#define LONGEST_S (7 * DAY_S)

const char kit_usage[] =
	"Usage: run [OPTION]...\n"
	"Compare gpu-nhc with nvidia-smi and PyTorch on this machine, run its loads, and\n"
	"write a report in this folder.\n\n"
	"  --no-probes      put no load on any GPU\n"
	"  --loads LIST     run only these of deep, test, torch, burn, kill, sweep, nccl,\n"
	"                   train and repeat\n"
	"  --burn TIME      the length of the burn (15s)\n"
	"  --repeat N       run the GPU test N times more, and count false failures\n"
	"  --limit TIME     end within this time (9m; none with --repeat)\n"
	"  --nvml FILE      libnvidia-ml.so.1, if it is not found\n"
	"  --cuda FILE      libcuda.so.1, likewise\n"
	"  --nccl FILE      libnccl.so.2, in place of the machine's or PyTorch's\n"
	"  --sysroot DIR    read /sys and /proc under this folder\n";

static bool add_path(struct kit_options *options, const char *key)
{
	char path[PATH_MAX];

	if (!realpath(optarg, path)) {
		perror(optarg);
		return false;
	}
	words_add(&options->settings, "%s = %s\n", key, path);
	return true;
}

static bool expect(bool valid, const char *what)
{
	if (!valid)
		fprintf(stderr, "%s: expected %s\n", optarg, what);
	return valid;
}

static bool read_time(int64_t *seconds)
{
	return expect(duration_parse(optarg, seconds) && *seconds > 0 && *seconds <= LONGEST_S,
		      "a time from 1s to 7d");
}

static bool take_option(int option, struct kit_options *options)
{
	static const char *const keys[] = { "gpu.nvml_library", "gpu.cuda_library",
					    "gpu.nccl_library", "sysroot" };

	switch (option) {
	case 'h':
		fputs(kit_usage, stdout);
		exit(EXIT_SUCCESS);
	case 'n':
		options->no_probes = true;
		return true;
	case 'l':
		options->loads = optarg;
		return expect(kit_knows_loads(optarg), "names of loads, like test,torch");
	case 'b':
		return read_time(&options->burn_s);
	case 't':
		return read_time(&options->limit_s);
	case 'r':
		return expect(text_to_integer(optarg, &options->repeats) && options->repeats > 0 &&
				      options->repeats <= MOST_REPEATS,
			      "a number from 1 to 10000");
	default:
		return (size_t)option < ARRAY_SIZE(keys) && add_path(options, keys[option]);
	}
}

bool kit_read_options(int argc, char **argv, struct kit_options *options)
{
	static const struct option known[] = {
		{ "nvml", required_argument, NULL, 0 },
		{ "cuda", required_argument, NULL, 1 },
		{ "nccl", required_argument, NULL, 2 },
		{ "sysroot", required_argument, NULL, 3 },
		{ "no-probes", no_argument, NULL, 'n' },
		{ "loads", required_argument, NULL, 'l' },
		{ "burn", required_argument, NULL, 'b' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "limit", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};

	*options = (struct kit_options){ .burn_s = BURN_S };
	for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) >= 0;)
		if (!take_option(option, options))
			return false;
	if (!options->limit_s)
		options->limit_s = options->repeats ? LONGEST_S : LIMIT_S;
	if (options->loads && !options->repeats && text_has_word(options->loads, ",", "repeat")) {
		fputs("the load 'repeat' needs --repeat N\n", stderr);
		return false;
	}
	return optind == argc;
}
