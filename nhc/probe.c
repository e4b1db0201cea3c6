/* gpu-nhc probe: its options. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/log.h"
#include "base/size.h"
#include "base/text.h"
#include "command.h"
#include "probe/site.h"
#include "report/report_text.h"

#define MOST_CYCLES 1000
#define LONGEST_BURN_S (7 * DAY_S)

static const struct probe *const probes[] = { &sweep_probe, &rdma_probe, &train_probe, &cuda_probe,
					      &site_probe };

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

int burn_parse(const char *text, int64_t *seconds, struct error *err)
{
	if (text && (!duration_parse(text, seconds) || *seconds < 1 || *seconds > LONGEST_BURN_S))
		return error_set(err, "--for %s: expected a time from 1s to %s, like 10m", text,
				 duration_format(LONGEST_BURN_S).text);
	return 0;
}

static int parse_options(const struct invocation *given, struct probe_options *options,
			 struct error *err)
{
	static const char address_characters[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-";
	const char *peer = given->peer;

	*options = (struct probe_options){ .full = given->full,
					   .cycles = 10,
					   .peer = peer,
					   .serve = given->serve,
					   .over_network = given->over_network };
	if (!given->full && (given->gpus || given->sizes || given->cycles || given->manifest))
		return error_set(err, "--gpus, --sizes, --cycles and --manifest need --full");
	if (given->size && (!size_parse(given->size, &options->bytes) || options->bytes < 1024))
		return error_set(err, "--size %s: expected a size from 1K on, like 256M",
				 given->size);
	if (burn_parse(given->duration, &options->burn_s, err) < 0)
		return -1;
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

static int prepare(struct probe_run *run, const struct invocation *invocation, struct error *err)
{
	const char *name = invocation->operands[0];

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		if (strcmp(probes[i]->name, name) == 0)
			run->probe = probes[i];
	if (!run->probe)
		return error_set(err, "no probe '%s'; expected sweep, rdma, train, cuda or site",
				 name);
	if (run->probe == &sweep_probe && invocation->over_network)
		run->probe = &network_sweep_probe;
	if (run->setup->config.sysroot[0] && !run->setup->config.nvml_library[0])
		return error_set(err, "a snapshot cannot be probed");
	if (options_require_among(invocation, run->probe->options, err) < 0)
		return error_prefix(err, "probe %s%s", name,
				    run->probe == &network_sweep_probe ? " --over-network" : "");
	return parse_options(invocation, &run->options, err);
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

static void print(const struct probe_run *run, const struct outcome *after, const char *text)
{
	const struct invocation *invocation = run->caller;
	const struct config *config = &run->setup->config;
	struct report report = outcome_report(after, config);

	report.facts = &run->look.survey.facts;
	report.findings = &run->findings;
	report.checks = (const char *const[]){ run->probe->check, NULL };
	if (invocation->json) {
		json_t *document = report_to_json(&report);

		json_object_set_new(run->figures, "ground",
				    json_string(basis_names[run->reservation.basis]));
		json_object_set(document, "probe", run->figures);
		output_json(document);
		return;
	}
	printf("%s: %s (probe %s)\n", config->node,
	       colour_status(findings_status(&run->findings), 0, stdout).text, run->probe->name);
	report_print_findings(&report, stdout);
	if (text[0])
		printf("\n%s\n", text);
	report_print_notes(&report, stdout);
	if (after->detail[0])
		printf("%-8s %s\n", "slurm:", after->detail);
}

int command_probe(struct setup *setup, const struct invocation *invocation)
{
	struct probe_run run = { .setup = setup, .report = print, .caller = invocation };
	struct error err;

	if (prepare(&run, invocation, &err) < 0) {
		log_error("%s", err.text);
		return EXIT_USAGE;
	}

	const int status = probe_execute(&run);

	if (!run.options.manifest || close_manifest(run.options.manifest, invocation->manifest))
		return status;
	log_error("cannot write %s: %s", invocation->manifest, strerror(errno));
	return EXIT_USAGE;
}
