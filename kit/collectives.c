/* The all-reduce, as far as the machine's GPUs allow. */
#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "config/data_file.h"
#include "load/nccl.h"
#include "loads.h"

#define SWEEP_MS 200000
#define REDUCE_BYTES (256 * MIB)
/* Two processes take turns on the GPU, and wait for each other at every step. */
#define LOOPBACK_BYTES (4 * MIB)

static void probe_sweep(struct loads *loads)
{
	const struct ran ran = kit_run_own(loads->kit, WORDS("gpu-nhc", "probe", "sweep", "--json"),
					   NULL, deadline_within(loads->end, SWEEP_MS));
	json_t *report = loads_find_json(ran.text);
	const json_t *figures = json_object_get(report, "probe");
	const char *engine = data_file_string(figures, "engine");
	const char *why = loads_why_not_passed(report);

	loads_keep(loads, "probe sweep", ran.text);
	if (why || !engine)
		loads_say(loads, ENDING_FAILED, "%s", why ? why : "it names no engine");
	else
		loads_say(loads, ENDING_PASSED,
			  "%zu GPUs reach %.1f GB/s with the engine %s, in %.1f s", loads->count,
			  json_number_value(json_object_get(figures, "busbw_gb_s")), engine,
			  ran.ms / 1000);
	json_decref(report);
	free(ran.text);
}

/* An engine waits for as long as the config says. */
static struct load_request request_for(struct loads *loads, size_t count)
{
	const int64_t left_s = deadline_left(loads->end) / 1000 + 1;
	struct probe_settings *settings = &loads->kit->setup->config.probe;

	if (settings->deadline_s > left_s)
		settings->deadline_s = left_s;
	return (struct load_request){ &loads->source, loads->gpus, count, REDUCE_BYTES };
}

static void report_all_reduce(struct loads *loads, const char *what, struct load_result *result)
{
	if (result->measured.end == LOAD_OK)
		loads_say(loads, ENDING_PASSED, "%s: right at %zu sizes up to %s", what,
			  result->sizes.count, size_format(result->measured.bytes).text);
	else
		loads_say(loads, ENDING_FAILED, "%s: %s", what, result->measured.why);
	load_result_free(result);
}

/* `probe sweep` may choose NCCL, and needs two GPUs, so our own kernel is also run by itself. */
void load_sweep(struct loads *loads)
{
	const struct load_request request = request_for(loads, loads->count);
	struct load_result result = { 0 };

	builtin_engine.measure(&request, &result);
	report_all_reduce(loads,
			  loads->count > 1 ? "the built-in kernel"
					   : "the built-in kernel, with one rank",
			  &result);
	if (loads->count > 1)
		probe_sweep(loads);
}

/* That of the option, the machine's, or PyTorch's. Root loads none that a user can replace. */
static int find_nccl(const struct loads *loads, const struct load_request *request,
		     struct error *err)
{
	struct config *config = &loads->kit->setup->config;
	const int rc = nccl_engine.find(request, err);

	if (rc == 0 || config->nccl_library[0] || !loads->torch_nccl[0])
		return rc;
	TEXT_COPY(config->nccl_library, loads->torch_nccl);
	return nccl_engine.find(request, err);
}

void load_nccl(struct loads *loads)
{
	struct load_request request = request_for(loads, 1);
	struct load_result result = { 0 };
	struct note what;
	struct error err;

	if (find_nccl(loads, &request, &err) < 0) {
		loads_say(loads, ENDING_NOT_RUN, "%.*s; --nccl can name one",
			  (int)strcspn(err.text, ";"), err.text);
		return;
	}
	request.bytes = LOOPBACK_BYTES;
	nccl_measure_on_one_gpu(&request, &result);
	TEXT_FORMAT(what.text, "two ranks on one GPU%s%s", result.version[0] ? ", " : "",
		    result.version);
	report_all_reduce(loads, what.text, &result);
	if (loads->count == 1)
		return;
	request = request_for(loads, loads->count);
	result = (struct load_result){ 0 };
	nccl_engine.measure(&request, &result);
	report_all_reduce(loads, "a rank on each GPU", &result);
}
