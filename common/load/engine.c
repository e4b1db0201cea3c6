#include "load/engine.h"

#include "accel/accel.h"

void load_result_free(struct load_result *result)
{
	LIST_FREE(&result->sizes);
	LIST_FREE(&result->copies);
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
