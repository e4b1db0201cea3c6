/* What the probes share while they run. */
#include "trial.h"

#include <stdarg.h>
#include <string.h>

#include "accel/accel.h"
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

void trial_show_gpus(const struct trial *trial, struct gpu *const *gpus, size_t count,
		     struct words *variables)
{
	struct words names = { 0 };

	for (size_t i = 0; i < count; i++)
		accel_name_visible(&trial->look.survey.facts, gpus[i], &names);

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
