#include "load/engine.h"

#include <errno.h>
#include <string.h>

#include "accel/accel.h"
#include "base/text.h"
#include "load/nccl_setup.h"

/* Only one that is not installed goes without saying. Before the node is read there are no facts.
 */
static void note_refused_nccl(const struct load_request *request, const struct error *why)
{
	const struct source *source = request->source;

	if (source->facts && (why->code != ENOENT || source->config->nccl_library[0]))
		facts_note(source->facts, NCCL_ENGINE " was left out: %s", why->text);
}

const struct load_engine *all_reduce_choose(const struct load_request *request, struct error *err)
{
	static const struct load_engine *const engines[] = { &nccl_engine, &builtin_engine,
							     &nccl_tests_engine };
	const struct probe_settings *settings = &request->source->config->probe;
	const bool is_set_up = settings->path[0] || fact_measured(settings->sweep_floor_mb_s);
	struct error trouble;

	if (request->over_network && nccl_refuse_sockets(request->source->config, err) < 0)
		return NULL;
	if (is_set_up && nccl_tests_engine.find(request, &trouble) == 0)
		return &nccl_tests_engine;
	*err = (struct error){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		if (engines[i]->find(request, &trouble) == 0)
			return engines[i];
		if (engines[i] == &nccl_engine)
			note_refused_nccl(request, &trouble);
		TEXT_APPEND(err->text, "%s%s: %.*s", i ? "; " : "", engines[i]->name,
			    (int)strcspn(trouble.text, ";"), trouble.text);
	}
	return NULL;
}

void load_result_free(struct load_result *result)
{
	LIST_FREE(&result->sizes);
	LIST_FREE(&result->copies);
	LIST_FREE(&result->trainings);
	words_free(&result->series.command);
	words_free(&result->series.left_out);
}

void load_show_gpus(const struct facts *facts, struct gpu *const *gpus, size_t count,
		    struct words *variables)
{
	struct words names = { 0 };

	for (size_t i = 0; i < count; i++)
		accel_name_visible(facts, gpus[i], &names);

	char *list = words_join(&names, ",");

	if (count)
		words_add(variables, "%s=%s", gpu_vendor(gpus[0])->visible_variable, list);
	else
		words_add(variables, "CUDA_VISIBLE_DEVICES=");
	/* The usual place is in /tmp, where any user could answer as the MPS server. */
	words_add(variables, "CUDA_MPS_PIPE_DIRECTORY=/dev/null/none");
	free(list);
	words_free(&names);
}
