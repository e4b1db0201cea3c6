/* A short burn, with our clock, power and temperature beside nvidia-smi's of the same time. */
#include <string.h>

#include "base/text.h"
#include "loads.h"

#define SPARE_MS 150000
#define SMI_MS 10000
#define EVERY_MS 300
#define BUSY_PERCENT 50
#define QUERY                                                                               \
	"--query-gpu=pci.bus_id,utilization.gpu,clocks.sm,power.draw,enforced.power.limit," \
	"temperature.gpu"

/* In the order of the query. Ours is the burn's last sample, or its hottest. */
static const struct sensor {
	enum gpu_figure figure;
	bool highest; /* of nvidia-smi's readings, rather than their median */
	const char *unit;
	double share, slack; /* by which the two may differ, together */
} sensors[] = {
	{ FIGURE_CLOCK, false, "MHz", 0.1 },
	{ FIGURE_POWER, false, "W", 0.15 },
	{ FIGURE_POWER_LIMIT, false, "W limit", 0, 1 },
	{ FIGURE_TEMPERATURE, true, "C", 0, 3 },
};

struct readings {
	struct values {
		LIST_OF(double);
	} of[MOST_DEVICES][ARRAY_SIZE(sensors)];
};

/* Like "00000000:13:00.0, 100, 1980, 650.12, 700.00, 61", in which any value may be "[N/A]". */
static void take_line(const struct loads *loads, char *line, struct readings *readings)
{
	struct pci_address pci;
	size_t gpu = 0;

	if (!pci_parse(strsep(&line, ","), &pci) || !line ||
	    strtod(strsep(&line, ","), NULL) < BUSY_PERCENT)
		return;
	while (gpu < loads->count && !pci_same(loads->gpus[gpu]->pci, pci))
		gpu++;
	for (size_t i = 0; gpu < loads->count && line && i < ARRAY_SIZE(sensors); i++) {
		const double value = strtod(strsep(&line, ","), NULL);

		if (value > 0)
			*LIST_APPEND(&readings->of[gpu][i]) = value;
	}
}

static void watch(const struct loads *loads, struct program *probe, struct deadline deadline,
		  struct readings *readings)
{
	loads_keep(loads, "nvidia-smi " QUERY, "");
	do {
		const struct ran ran =
			kit_run_program(WORDS("nvidia-smi", QUERY, "--format=csv,noheader,nounits"),
					NULL, deadline_within(deadline, SMI_MS));

		fputs(ran.text, loads->kit->details);
		for (char *rest = ran.text, *line; (line = strsep(&rest, "\n"));)
			take_line(loads, line, readings);
		free(ran.text);
	} while (!kit_await(probe, deadline_within(deadline, EVERY_MS)) && deadline_left(deadline));
}

/* A value that both lack is no difference. */
static void compare(struct loads *loads, const json_t *report, struct pci_address gpu,
		    struct values *readings)
{
	struct note words = { "" };
	bool any = false;
	bool same = true;

	for (size_t i = 0; i < ARRAY_SIZE(sensors); i++) {
		const struct sensor *sensor = &sensors[i];
		const struct values *values = &readings[i];
		const double ours = loads_figure(report, gpu, sensor->figure);
		double theirs = upper_median(values->items, values->count);

		if (sensor->highest && values->count)
			theirs = values->items[values->count - 1];

		const double allowed = sensor->share * theirs + sensor->slack;
		const bool near = ours >= theirs - allowed && ours <= theirs + allowed;

		TEXT_APPEND(words.text, "%s%.0f | %.0f %s%s", i ? ", " : "", ours, theirs,
			    sensor->unit, near ? "" : " (differs)");
		any |= values->count > 0;
		same &= near;
	}
	if (any)
		loads_say(loads, same ? ENDING_PASSED : ENDING_MISSED,
			  "%s, ours | nvidia-smi's: %s", pci_format(gpu).text, words.text);
	else
		loads_say(loads, ENDING_MISSED, "nvidia-smi never saw %s busy",
			  pci_format(gpu).text);
}

void load_burn(struct loads *loads)
{
	const long long burn_s = loads->kit->options.burn_s;
	const struct deadline deadline = deadline_within(loads->end, burn_s * 1000 + SPARE_MS);
	struct readings readings = { 0 };
	struct program probe;
	char length[32];

	TEXT_FORMAT(length, "%llds", burn_s);
	kit_start_own(loads->kit, &probe,
		      WORDS("gpu-nhc", "probe", "cuda", "--json", "--for", length), NULL);
	watch(loads, &probe, deadline, &readings);

	const struct ran ran = kit_finish(&probe, deadline);
	json_t *report = loads_find_json(ran.text);
	const char *why = loads_why_not_passed(report);

	loads_keep(loads, "probe cuda --for", ran.text);
	if (why)
		loads_say(loads, ENDING_FAILED, "%s", why);
	else
		loads_say(loads, ENDING_PASSED, "--for %s took %.1f s", length, ran.ms / 1000);
	for (size_t gpu = 0; gpu < loads->count; gpu++) {
		if (!why)
			compare(loads, report, loads->gpus[gpu]->pci, readings.of[gpu]);
		for (size_t i = 0; i < ARRAY_SIZE(sensors); i++)
			LIST_FREE(&readings.of[gpu][i]);
	}
	json_decref(report);
	free(ran.text);
}
