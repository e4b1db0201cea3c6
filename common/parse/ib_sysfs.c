/* `grep -r . /sys/class/infiniband/...`: a port's counters and attributes, each after its path. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

static struct pattern attribute = { .source =
					    "(?:\\S*/)?(?<nic>[\\w.-]+)/ports/"
					    "(?<port>[1-9]\\d{0,3})/(?<folder>(?:hw_)?counters/+)?"
					    "(?<name>\\w+): ?(?<value>.*)",
				    .anchor = PATTERN_WHOLE };

static bool opens(const char *line)
{
	return strstr(line, "/ports/") && pattern_matches(&attribute, line);
}

static bool read_line(struct parse_context *context, void *state UNUSED, char *line)
{
	struct port *port =
		opens(line)
			? facts_add_port(context->facts, pattern_capture(&attribute, "nic").text,
					 line_count(pattern_capture(&attribute, "port").text).value)
			: NULL;

	if (!port)
		return false;

	const struct capture name = pattern_capture(&attribute, "name");
	const struct capture value = pattern_capture(&attribute, "value");
	const struct fact number = line_count(value.text);
	int64_t mbps = 0;

	if (pattern_capture(&attribute, "folder").text[0]) {
		if (counter_rules_find(context->counter_rules, name.text))
			tallies_set(&port->counters, name.text, number);
	} else if (strcmp(name.text, "state") == 0) {
		port->state = number;
	} else if (strcmp(name.text, "phys_state") == 0) {
		TEXT_COPY(port->physical_state, value.text + strspn(value.text, "0123456789: "));
	} else if (strcmp(name.text, "link_layer") == 0) {
		TEXT_COPY(port->link_layer, value.text);
	} else if (strcmp(name.text, "rate") == 0 && text_leading_thousandths(value.text, &mbps)) {
		port->rate_mbps = fact_of(mbps);
	}
	return context->recognised = true;
}

const struct format ib_sysfs_format = { "ib-sysfs", 0, opens, read_line, NULL };
