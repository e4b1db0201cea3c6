/* ibstat and ibv_devinfo, which both list a device and then its ports. */
#include <string.h>

#include "base/text.h"
#include "parse/format.h"

struct ports_text {
	struct port port; /* its number is 0 above a device's first port */
	struct fact lanes;
};

static bool opens(const char *line)
{
	return text_after(line, "CA '") || text_after(line, "CA: '") ||
	       text_after(line, "hca_id: ") || text_after(line, "ibpanic: ");
}

static struct fact read_state(const char *value)
{
	static const char *const spellings[] = {
		[PORT_DOWN] = "Down PORT_DOWN",
		[PORT_INIT] = "Initializing PORT_INIT",
		[PORT_ARMED] = "Armed PORT_ARMED",
		[PORT_ACTIVE] = "Active PORT_ACTIVE",
	};
	char word[32];

	TEXT_FORMAT(word, "%.*s", (int)strcspn(value, " "), value);
	for (int state = PORT_DOWN; state <= PORT_ACTIVE; state++)
		if (text_has_word(spellings[state], " ", word))
			return fact_of(state);
	return fact_absent();
}

static bool is(const char *key, const char *keys)
{
	return text_has_word(keys, ",", key);
}

static bool read_value(struct ports_text *text, const char *key, const char *value)
{
	struct port *port = &text->port;
	int64_t mbps = 0;
	const bool is_rate = text_leading_thousandths(value, &mbps) && mbps < INT32_MAX;

	if (is(key, "CA type,board_id"))
		TEXT_COPY(port->model, value);
	else if (is(key, "Firmware version,fw_ver"))
		TEXT_COPY(port->firmware, value);
	else if (is(key, "State,state"))
		port->state = read_state(value);
	else if (is(key, "Physical state,phys_state"))
		TEXT_COPY(port->physical_state, value);
	else if (is(key, "Link layer,link_layer"))
		TEXT_COPY(port->link_layer, strcmp(value, "IB") ? value : "InfiniBand");
	else if (is(key, "active_mtu"))
		port->mtu = line_count(value);
	else if (is(key, "active_width") && is_rate)
		text->lanes = line_count(value);
	else if (is(key, "Rate") && is_rate)
		port->rate_mbps = fact_of(mbps);
	else if (is(key, "active_speed") && is_rate && fact_measured(text->lanes))
		port->rate_mbps = fact_of(mbps * text->lanes.value);
	else
		return false;
	return true;
}

/* Of two readings of one port, the worse is kept. */
static bool was_worse(const struct facts *facts, const struct port *port)
{
	LIST_EACH (earlier, &facts->ports)
		if (earlier->number == port->number && strcmp(earlier->nic, port->nic) == 0 &&
		    fact_measured(earlier->state) && fact_measured(port->state))
			return earlier->state.value < port->state.value ||
			       (earlier->state.value == port->state.value &&
				fact_measured(earlier->rate_mbps) &&
				earlier->rate_mbps.value < port->rate_mbps.value);
	return false;
}

static void end_port(struct parse_context *context, void *state)
{
	struct ports_text *text = state;
	struct port *port = &text->port;

	if (port->number && port->state.state != FACT_ABSENT) {
		if (!was_worse(context->facts, port))
			facts_tell_port(context->facts, port);
		context->recognised = true;
	}
	port->number = 0;
	port->state = port->rate_mbps = port->mtu = text->lanes = fact_absent();
}

/* Returns whether the line begins a device. */
static bool read_device(struct parse_context *context, struct ports_text *text, const char *line)
{
	static struct pattern device = {
		.source = "^(?:CA:? '|hca_id: |ibpanic: .* device ')(?<name>[\\w.-]+)"
	};

	if (!pattern_matches(&device, line))
		return false;
	end_port(context, text);
	text->port = (struct port){ .number = 0 };
	TEXT_COPY(text->port.nic, pattern_capture(&device, "name").text);
	/* ibstat gives up there, and says nothing of the devices after it either. */
	if (text_after(line, "ibpanic")) {
		text->port.number = 1;
		text->port.state = fact_unreadable();
		facts_note(context->facts, "ibstat ended early: %s", line);
	}
	return true;
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct ports_text *text = state;

	if (read_device(context, text, line))
		return true;

	const char *value = line_split(line);

	if (!value || !text->port.nic[0])
		return false;

	const char *titled = text_after(line, "Port ");
	const struct fact number = line_count(strcmp(line, "port") == 0 ? value
					      : titled                  ? titled
									: "");

	if (!fact_true(number))
		return read_value(text, line, value);
	end_port(context, text);
	text->port.number = number.value;
	return true;
}

const struct format ib_ports_format = { "ib-ports", sizeof(struct ports_text), opens, read_line,
					end_port };
