/* What the probes share while they run. */
#include "trial.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"
#include "supervise.h"

bool trial_may_go_on(struct trial *trial)
{
	if (!trial->stop.text[0] && !told_to_stop())
		guard_confirm(&trial->guard, &trial->stop);
	if (told_to_stop())
		error_set(&trial->stop, "it was told to stop, by a signal or by a job's prolog");
	return !trial->stop.text[0] && !trial->stuck;
}

struct finding *trial_find(struct trial *trial, enum status status, const struct device *device,
			   const char *format, ...)
{
	const struct check *check = check_find(trial->probe->check);
	struct finding *finding = LIST_APPEND(&trial->findings);
	va_list args;

	*finding =
		(struct finding){ .status = status,
				  .severity = check->severity,
				  .action = status == STATUS_FAIL ? check->action : ACTION_NONE };
	if (device)
		finding->device = *device;
	TEXT_COPY(finding->check, check->name);
	va_start(args, format);
	text_copy_formatted(finding->message, sizeof(finding->message), format, args);
	va_end(args);
	return finding;
}

/* ROCm numbers GPUs, and their partitions, in the order of their KFD nodes. */
static size_t rocm_index(const struct facts *facts, const struct gpu *gpu)
{
	const long own = strtol(gpu->kfd_nodes.items[0].name, NULL, 10);
	size_t before = 0;

	LIST_EACH (other, &facts->gpus)
		for (size_t i = 0; i < other->kfd_nodes.count; i++)
			before += strtol(other->kfd_nodes.items[i].name, NULL, 10) < own;
	return before;
}

void trial_show_gpus(const struct trial *trial, struct gpu *const *gpus, size_t count,
		     struct words *variables)
{
	const bool nvidia = !count || gpu_is_nvidia(gpus[0]);
	struct words names = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (nvidia)
			words_add(&names, "%s", gpus[i]->uuid);
		else
			words_add(&names, "%zu", rocm_index(&trial->look.survey.facts, gpus[i]));
	}

	char *list = words_join(&names, ",");

	words_add(variables, "%s_VISIBLE_DEVICES=%s", nvidia ? "CUDA" : "ROCR", list);
	/* The usual place is in /tmp, where any user could answer as the MPS server. */
	words_add(variables, "CUDA_MPS_PIPE_DIRECTORY=/dev/null/none");
	free(list);
	words_free(&names);
}

double trial_peer_median(const struct trial *trial, const double *figures, size_t gpu)
{
	double peers[MOST_DEVICES];
	size_t count = 0;

	for (size_t i = 0; i < trial->gpus.count; i++)
		if (i != gpu && figures[i] > 0 &&
		    strcmp(trial->gpus.items[i]->model, trial->gpus.items[gpu]->model) == 0)
			peers[count++] = figures[i];
	return count ? cell_from(peers, count).median : 0;
}

json_t *trial_add_gpu_row(struct trial *trial, const struct gpu *gpu)
{
	json_t *row = must_allocate(json_pack("{ss ss}", "device", gpu_device(gpu).name, "pci",
					      pci_format(gpu->pci).text));

	codec_append(trial->figures, "gpus", row);
	return row;
}
