/* gpu-nhc probe: its options. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/size.h"
#include "base/text.h"
#include "probe/trial.h"

#define MOST_CYCLES 1000

static const struct probe *const probes[] = { &sweep_probe, &rdma_probe, &train_probe,
					      &cuda_probe };

static bool parse_world_size(const char *text, int64_t *gpus)
{
	return text_to_integer(text, gpus) && *gpus >= 2 && *gpus <= MOST_DEVICES;
}

static bool parse_ascending(const char *list, bool (*parse)(const char *text, int64_t *value),
			    struct numbers *numbers)
{
	struct words words = { 0 };
	bool valid = true;

	if (!list)
		return true;
	words_split(&words, list, ", ");
	for (size_t i = 0; valid && i < words.count; i++)
		valid = i < MOST_MATRIX_ITEMS && parse(words.items[i], &numbers->items[i]) &&
			(i == 0 || numbers->items[i] > numbers->items[i - 1]);
	numbers->count = words.count;
	words_free(&words);
	return valid && numbers->count;
}

static int parse_options(const struct invocation *given, struct probe_options *options,
			 struct error *err)
{
	static const char address_characters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-";
	const char *peer = given->peer;

	*options = (struct probe_options){
		.full = given->full, .cycles = 10, .peer = peer, .serve = given->serve
	};
	if (!given->full && (given->gpus || given->sizes || given->cycles || given->manifest))
		return error_set(err, "--gpus, --sizes, --cycles and --manifest need --full");
	if (given->size && (!size_parse(given->size, &options->bytes) || options->bytes < 1024))
		return error_set(err, "--size %s: expected a size from 1K on, like 256M",
				 given->size);
	if (!parse_ascending(given->gpus, parse_world_size, &options->world_sizes))
		return error_set(err,
				 "--gpus %s: expected up to %d rising counts from 2 on, like 2,4,8",
				 given->gpus, MOST_MATRIX_ITEMS);
	if (!parse_ascending(given->sizes, size_parse, &options->sizes))
		return error_set(err, "--sizes %s: expected up to %d rising sizes, like 1M,64M",
				 given->sizes, MOST_MATRIX_ITEMS);
	if (given->cycles && (!text_to_integer(given->cycles, &options->cycles) ||
			      options->cycles < 1 || options->cycles > MOST_CYCLES))
		return error_set(err, "--cycles %s: expected a number from 1 to %d", given->cycles,
				 MOST_CYCLES);
	if (peer && given->serve)
		return error_set(err, "--serve is for one node, and --peer for the other");
	if (peer && (!peer[0] || peer[0] == '-' || peer[strspn(peer, address_characters)]))
		return error_set(err, "--peer %s: expected one host's name or address", peer);
	/* Now, and not when the node has been loaded for minutes. */
	if (given->manifest && !(options->manifest = fopen(given->manifest, "wxe")))
		return error_from_errno(err, "cannot create %s", given->manifest);
	return 0;
}

static int prepare(struct trial *trial, struct error *err)
{
	const char *name = trial->invocation->operands[0];

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		if (strcmp(probes[i]->name, name) == 0)
			trial->probe = probes[i];
	if (!trial->probe)
		return error_set(err, "no probe '%s'; expected sweep, rdma, train or cuda", name);
	if (trial->setup->config.sysroot[0] && !trial->setup->config.nvml_library[0])
		return error_set(err, "a snapshot cannot be probed");
	if (options_require_among(trial->invocation, trial->probe->options, err) < 0)
		return error_prefix(err, "probe %s", name);
	return parse_options(trial->invocation, &trial->options, err);
}

/* An empty one would be in the way of the next try. Returns whether all was written. */
static bool close_manifest(FILE *manifest, const char *path)
{
	const bool flushed = fflush(manifest) == 0;
	struct stat written;

	if (flushed && fstat(fileno(manifest), &written) == 0 && !written.st_size)
		unlink(path);
	return fclose(manifest) == 0 && flushed;
}

int command_probe(struct setup *setup, const struct invocation *invocation)
{
	struct trial trial = { .setup = setup, .invocation = invocation };
	struct error err;

	if (prepare(&trial, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}

	const int status = trial_run(&trial);

	if (!trial.options.manifest || close_manifest(trial.options.manifest, invocation->manifest))
		return status;
	log_error("cannot write %s: %s", invocation->manifest, strerror(errno));
	return EXIT_USAGE;
}
