#include "model/load.h"

#include <stdarg.h>

#include "base/text.h"

/* Far above any real figure, and far below what a state may hold. */
#define LARGEST_FIGURE 1e12

const char *const load_end_names[] = { "ok",   "not_run", "not_ready", "error",
				       "hung", "stuck",   "wrong",     NULL };

const char *const gpu_figure_keys[FIGURE_COUNT] = {
	[FIGURE_MEMORY_TESTED] = "memory_tested_mib",
	[FIGURE_MEMORY_RATE] = "memory_gb_s",
	[FIGURE_UPLOAD_RATE] = "host_to_device_gb_s",
	[FIGURE_DOWNLOAD_RATE] = "device_to_host_gb_s",
	[FIGURE_PEER_RATE] = "peer_copy_gb_s",
	[FIGURE_COMPUTE_RATE] = "tflop_s",
	[FIGURE_CLOCK] = "clock_mhz",
	[FIGURE_POWER] = "power_w",
	[FIGURE_POWER_LIMIT] = "power_limit_w",
	[FIGURE_TEMPERATURE] = "temperature_c",
	[FIGURE_SMS_TESTED] = "sms_tested",
	[FIGURE_ECC_CORRECTED] = "ecc_corrected",
	[FIGURE_ECC_UNCORRECTED] = "ecc_uncorrected",
};

struct measurement measurement_without_figure(enum load_end end, const char *format, ...)
{
	struct measurement measured = { .end = end };
	va_list args;

	va_start(args, format);
	text_copy_formatted(measured.why, sizeof(measured.why), format, args);
	va_end(args);
	return measured;
}

void figure_set(struct tallies *figures, enum gpu_figure figure, double value)
{
	if (value >= 0 && value < LARGEST_FIGURE)
		tallies_set(figures, gpu_figure_keys[figure],
			    fact_of((int64_t)(value * 1000 + 0.5)));
}

bool figure_known(const struct tallies *figures, enum gpu_figure figure)
{
	return fact_measured(tallies_get(figures, gpu_figure_keys[figure]));
}

double figure_get(const struct tallies *figures, enum gpu_figure figure)
{
	return (double)tallies_get(figures, gpu_figure_keys[figure]).value / 1000;
}

double upper_median(double *values, size_t count)
{
	if (!count)
		return 0;
	cell_from(values, count);
	return values[count / 2];
}
