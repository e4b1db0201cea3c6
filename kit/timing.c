/* The real prolog, started as slurmd starts it, in turns with `nvidia-smi -q`. */
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "kit.h"

#define MOST_TURNS 15

struct series {
	char label[64];
	char gpus[MOST_DEVICES * 4]; /* SLURM_JOB_GPUS=...; empty for nvidia-smi */
	double ms[MOST_TURNS];
	size_t count;
	bool failed;
};

static int by_size(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

/* Lists the GPUs that we may open. Returns their number. */
static size_t write_gres_conf(const struct kit *kit, struct error *err)
{
	struct words lines = { 0 };

	LIST_EACH (gpu, &kit->facts.gpus)
		if (fact_is(gpu->health.access, ACCESS_OK))
			words_add(&lines, "Name=gpu File=/dev/nvidia%lld\n",
				  (long long)gpu->minor.value);

	char *text = words_join(&lines, "");
	const int rc =
		file_replace(kit->work, "gres.conf", text, &(struct file_manner){ 0600 }, err);
	const size_t count = rc < 0 ? 0 : lines.count;

	free(text);
	words_free(&lines);
	return count;
}

static void take_turn(const struct kit *kit, struct series *series, int job,
		      struct deadline deadline)
{
	char id[32];

	TEXT_FORMAT(id, "SLURM_JOB_ID=%d", job);

	const struct ran ran =
		series->gpus[0]
			? kit_run_own(kit, WORDS("gpu-nhc-job", "prolog"),
				      WORDS(id, series->gpus, "CUDA_VISIBLE_DEVICES="), deadline)
			: kit_run_program(WORDS("nvidia-smi", "-q"), NULL, deadline);

	/* A prolog that has something to say has not taken a healthy one's time. */
	if (!series->failed && (ran.status != 0 || (series->gpus[0] && ran.text[0]))) {
		series->failed = true;
		fprintf(kit->details, "\n== %s, which exited with %d\n%s", series->label,
			ran.status, ran.text);
	}
	series->ms[series->count++] = ran.ms;
	free(ran.text);
}

/* The record shows that the prolog did check the GPU. */
static bool show_record(const struct kit *kit, struct deadline deadline)
{
	const struct ran ran = kit_run_own(kit, WORDS("gpu-nhc", "job", "1"), NULL, deadline);

	fprintf(kit->details, "\n== The first prolog's record\n%s", ran.text);
	free(ran.text);
	return ran.status == 0;
}

static void report(const struct kit *kit, struct series *series)
{
	const double first = series->ms[0];

	qsort(series->ms, series->count, sizeof(*series->ms), by_size);
	fprintf(kit->summary, "  %-20s %8.1f ms, from %.1f to %.1f in %zu runs, the first %.1f%s\n",
		series->label, series->ms[series->count / 2], series->ms[0],
		series->ms[series->count - 1], series->count, first,
		series->failed ? "; NOT CLEAN, see below" : "");
}

bool kit_time_prolog(const struct kit *kit, struct deadline deadline)
{
	struct series all[] = { { "prolog, 1 GPU", "SLURM_JOB_GPUS=0" },
				{ "nvidia-smi -q" },
				{ "", "SLURM_JOB_GPUS=0" } };
	struct error err = { .text = "no GPU can be read" };
	const size_t gpus = write_gres_conf(kit, &err);
	const size_t count = ARRAY_SIZE(all) - (gpus == 1);
	const struct deadline last_start = deadline_share(deadline, 30);
	bool clean = true;
	int job = 0;

	if (!gpus) {
		fprintf(kit->summary, "Times: NOT TAKEN, as %s\n", err.text);
		return false;
	}
	TEXT_FORMAT(all[2].label, "prolog, %zu GPUs", gpus);
	for (size_t index = 1; index < gpus; index++)
		TEXT_APPEND(all[2].gpus, ",%zu", index);
	do {
		for (size_t i = 0; i < count; i++)
			take_turn(kit, &all[i], ++job, deadline);
	} while (all[0].count < MOST_TURNS && deadline_left(last_start));
	all[0].failed |= !show_record(kit, deadline);
	fputs("Times (medians):\n", kit->summary);
	for (size_t i = 0; i < count; i++) {
		report(kit, &all[i]);
		clean &= !all[i].failed;
	}
	return clean;
}
