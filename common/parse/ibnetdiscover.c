/* ibnetdiscover, which lists each cable under both of its ends. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

#define MOST_CABLES 500000

struct fabric_text {
	struct capture id; /* of the switch or adapter whose ports are being listed */
	struct capture name;
	bool has_switches;
};

static struct pattern node = {
	.source = "^(?<type>Switch|Ca|Hca|Rt) \\d+ \"(?<id>[^\"]+)\"(?: # \"(?<name>.*)\")?"
};

static bool opens(const char *line)
{
	return strchr("SCHR", line[0]) && pattern_matches(&node, line);
}

/* Switches come first. An adapter's own lines count only where the text has none of them. */
static bool is_first_mention(const struct fabric_text *text, const char *far_id)
{
	if (!text_after(text->id.text, "S-"))
		return !text->has_switches;
	return !text_after(far_id, "S-") || strcmp(text->id.text, far_id) < 0;
}

static void add_cable(struct facts *facts, const struct fabric_text *text,
		      const struct pattern *port)
{
	const struct fact lane = ib_lane_mbps(pattern_capture(port, "speed").text);
	const int64_t lanes = line_count(pattern_capture(port, "lanes").text).value;

	if (!fact_measured(lane) || facts->cables.count == MOST_CABLES ||
	    !is_first_mention(text, pattern_capture(port, "id").text))
		return;

	struct cable *cable = LIST_APPEND(&facts->cables);

	TEXT_FORMAT(cable->ends, "%.50s port %s to %.50s", text->name.text,
		    pattern_capture(port, "port").text, pattern_capture(port, "name").text);
	TEXT_FORMAT(cable->kind, "%lldx%s", (long long)lanes, pattern_capture(port, "speed").text);
	cable->rate_mbps = lane.value * lanes;
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	static struct pattern port = {
		.source =
			"^\\[(?<port>\\d+)\\][^\"]*\"(?<id>[^\"]+)\"[^#]*#[^\"]*\"(?<name>.*)\".* "
			"(?<lanes>\\d{1,2})x(?<speed>[A-Z]DR(?:10)?)\\b"
	};
	struct fabric_text *text = state;

	if (opens(line)) {
		text->id = pattern_capture(&node, "id");
		text->name = pattern_capture(&node, "name");
		text->has_switches |= line[0] == 'S';
		return true;
	}
	if (!pattern_matches(&port, line))
		return false;
	add_cable(context->facts, text, &port);
	return context->recognised = true;
}

const struct format ibnetdiscover_format = { "ibnetdiscover", sizeof(struct fabric_text), opens,
					     read_line, NULL };
