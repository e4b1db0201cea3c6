/* `ethtool [-I] NAME`, `ethtool -i NAME` and `ethtool -S NAME`. */
#include "parse/ethtool.h"

#include <string.h>

#include "base/text.h"

struct ethtool_text {
	char name[FORMAT_ARGUMENT_SIZE];
	bool in_statistics;
};

void ethtool_name_interface(struct parse_context *context, char name[FORMAT_ARGUMENT_SIZE])
{
	text_copy(name, FORMAT_ARGUMENT_SIZE, context->argument);
	if (!name[0])
		text_append(name, FORMAT_ARGUMENT_SIZE, "interface%zu",
			    context->facts->interfaces.count + 1);
	context->argument[0] = '\0';
}

static bool opens(const char *line)
{
	const char *driver = text_after(line, "driver: ");

	return text_after(line, "Settings for ") || strcmp(line, "NIC statistics:") == 0 ||
	       (driver && !strchr(driver, ' '));
}

/* Drivers name it differently. Bits that FEC repaired, pauses and discards are all normal. */
static bool counts_crc_errors(const char *key)
{
	return text_has_word("rx_crc_errors rx_crc_errors_phy rx_crc_errors.nic port.rx_crc_errors "
			     "rx_fcs_err_frames rx_fcs_errors",
			     " ", key);
}

static bool read_value(struct interface *interface, const char *key, const char *value)
{
	if (strcmp(key, "Speed") == 0)
		interface->speed_mbps = strstr(value, "Mb/s") ? line_count(value) : fact_absent();
	else if (strcmp(key, "Duplex") == 0 && text_has_word("Full Half", " ", value))
		interface->half_duplex = fact_of(value[0] == 'H');
	else if (strcmp(key, "Link detected") == 0 &&
		 (text_after(value, "yes") || text_after(value, "no")))
		interface->carrier =
			fact_of(value[0] == 'y' && !fact_is(interface->carrier, false));
	else if (strcmp(key, "driver") == 0)
		TEXT_COPY(interface->driver, value);
	else if (strcmp(key, "version") == 0)
		TEXT_COPY(interface->driver_version, value);
	else if (strcmp(key, "firmware-version") == 0)
		TEXT_COPY(interface->firmware, strcmp(value, "N/A") ? value : "");
	else if (text_has_word("link_down_events_phy,Link Down Events", ",", key))
		tallies_set(&interface->counters, "link_down_events", line_count(value));
	else if (counts_crc_errors(key))
		tallies_set(&interface->counters, "rx_crc_errors",
			    fact_max(tallies_get(&interface->counters, "rx_crc_errors"),
				     line_count(value)));
	else
		return strcmp(key, "Supported ports") == 0;
	return true;
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct ethtool_text *text = state;
	const bool is_heading = opens(line);
	const char *value = line_split(line);
	const char *name = text_after(line, "Settings for ");

	if (is_heading && name)
		TEXT_COPY(context->argument, name);
	if (is_heading) {
		ethtool_name_interface(context, text->name);
		text->in_statistics = line[0] == 'N';
	}
	if (!value || !value[0] || !text->name[0])
		return is_heading;

	struct interface ignored = { .number = 0 };

	if (!read_value(&ignored, line, value) && !text->in_statistics)
		return false;

	struct interface *interface = facts_add_interface(context->facts, text->name);

	if (interface)
		read_value(interface, line, value);
	/* Much else has a line that starts with "driver:". */
	context->recognised |= !is_heading;
	return true;
}

const struct format ethtool_format = { "ethtool", sizeof(struct ethtool_text), opens, read_line,
				       NULL };
