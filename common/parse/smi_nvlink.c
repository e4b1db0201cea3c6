/* `nvidia-smi nvlink -s` and `-e`, and `nvidia-smi -L`, whose lines head their sections. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"
#include "parse/smi_fields.h"
#include "parse/worse.h"

struct nvlink_text {
	struct gpu gpu; /* the section being read */
	int64_t links;
	int64_t most_links; /* in an earlier section */
};

static struct pattern header = {
	.source = "GPU (?<index>\\d+): (?<model>.*) \\(UUID: (?<uuid>[\\w-]+)\\)",
	.anchor = PATTERN_WHOLE
};

static bool opens(const char *line)
{
	return text_after(line, "GPU ") && pattern_matches(&header, line);
}

static void end_section(struct parse_context *context, struct nvlink_text *text)
{
	const struct gpu *told = &text->gpu;
	struct gpu *gpu = told->uuid[0] ? smi_add_gpu(context->facts, told) : NULL;

	if (!gpu)
		return;
	context->recognised = true;
	TEXT_COPY(gpu->model, told->model);
	gpu->health.mig = fact_or(told->health.mig, gpu->health.mig);
	gpu->health.nvlinks = worse_reading(offsetof(struct gpu, health.nvlinks),
					    gpu->health.nvlinks, told->health.nvlinks);
	for (size_t i = 0; i < told->health.counters.count; i++)
		tallies_set(&gpu->health.counters, told->health.counters.items[i].name,
			    fact_max(told->health.counters.items[i].value,
				     tallies_get(&gpu->health.counters,
						 told->health.counters.items[i].name)));
	if (text->links > text->most_links)
		text->most_links = text->links;
	text->links = 0;
}

static void read_link(struct nvlink_text *text, char *about)
{
	static const char *const counters[][2] = {
		{ "Replay Errors", "nvlink_replays" },
		{ "Recovery Errors", "nvlink_recoveries" },
		{ "CRC Errors", "nvlink_crc" },
		{ "Link recovery successful events", "nvlink_recoveries" },
		{ "Link recovery failed events", "nvlink_failed_recoveries" },
		{ "Symbol Errors", "nvlink_symbol_errors" },
		{ "Rx Errors", "nvlink_rx_errors" },
		{ "Local link integrity Errors", "nvlink_integrity_errors" },
		{ "Effective Errors", "nvlink_effective_errors" },
	};
	struct gpu_health *health = &text->gpu.health;
	const char *value = line_split(about);
	const bool up = !value && (strstr(about, "GB/s") || strcasestr(about, "sleep"));

	if (up || strcasecmp(about, "<inactive>") == 0) {
		health->nvlinks = fact_of(health->nvlinks.value + up);
		text->links++;
	}
	for (size_t i = 0; value && i < ARRAY_SIZE(counters); i++)
		if (strcasecmp(about, counters[i][0]) == 0)
			tallies_add(&health->counters, counters[i][1], line_count(value));
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct nvlink_text *text = state;
	char *colon = strstr(line, ": ");

	if (opens(line)) {
		end_section(context, text);
		text->gpu = (struct gpu){ .tool_index = line_count(
						  pattern_capture(&header, "index").text) };
		TEXT_COPY(text->gpu.model, pattern_capture(&header, "model").text);
		TEXT_COPY(text->gpu.uuid, pattern_capture(&header, "uuid").text);
	} else if (text_after(line, "Link ") && colon) {
		read_link(text, colon + 2);
	} else if (strcasestr(line, "all links are inactive")) {
		text->gpu.health.nvlinks = fact_of(0);
	} else if (strstr(line, "in MIG mode")) {
		text->gpu.health.mig = fact_of(true);
	} else {
		return false;
	}
	return true;
}

/* Text that is cut short must not pass for links that are down. */
static void finish(struct parse_context *context, void *state)
{
	struct nvlink_text *text = state;
	struct fact *active = &text->gpu.health.nvlinks;

	if (text->links && text->links < text->most_links)
		*active = active->value < text->links
				  ? fact_of(active->value + text->most_links - text->links)
				  : fact_absent();
	end_section(context, text);
}

const struct format smi_nvlink_format = { "smi-nvlink", sizeof(struct nvlink_text), opens,
					  read_line, finish };
