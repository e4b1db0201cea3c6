/* `ethtool -m`: an optical module's readings, set against its own thresholds and flags. */
#include <string.h>

#include "base/text.h"
#include "parse/ethtool.h"

#define MOST_LANES 16
#define DARK_MW 0.001 /* -30 dBm, far below any receiver's range */

enum quantity { TEMPERATURE, VOLTAGE, BIAS, SENT, RECEIVED, QUANTITIES };

static const struct {
	const char *name;
	const char *unit;
	const char *words[3]; /* any of them marks its lines */
} quantities[] = {
	[TEMPERATURE] = { "temperature", "C", { "Module temperature" } },
	[VOLTAGE] = { "voltage", "V", { "Module voltage" } },
	[BIAS] = { "laser bias", "mA", { "bias current" } },
	[SENT] = { "sent power", "mW", { "output power", "tx power", "Transmit avg" } },
	[RECEIVED] = { "received power", "mW", { "rx power", "Rcvr signal", "Receiver signal" } },
};

struct reading {
	bool known;
	bool flagged;
	double value;
};

struct module {
	char name[FORMAT_ARGUMENT_SIZE];
	char serial[SERIAL_SIZE];
	size_t values;
	struct reading readings[QUANTITIES][MOST_LANES];
	struct reading limits[QUANTITIES][2][2]; /* by whether it is an alarm's, and whether high */

	enum optics_level level;
	char trouble[MESSAGE_SIZE / 2];
};

static bool opens(const char *line)
{
	return text_after(line, "Identifier : 0x") || text_after(line, "Identifier: 0x");
}

static enum quantity find_quantity(const char *key)
{
	enum quantity quantity = 0;

	for (; quantity < QUANTITIES; quantity++)
		for (size_t i = 0; i < 3 && quantities[quantity].words[i]; i++)
			if (strstr(key, quantities[quantity].words[i]))
				return quantity;
	return quantity;
}

static void read_value(struct module *module, enum quantity quantity, const char *key,
		       const char *value)
{
	const char *channel = strstr(key, "(Chan");
	const int64_t lane =
		channel ? line_count(channel + strcspn(channel, "123456789")).value - 1 : 0;
	const bool alarm = strstr(key, "alarm");
	char *unit = NULL;
	struct reading number = { .value = strtod(value, &unit) };

	/* A number without its unit has been cut short. */
	number.known = unit != value && unit[0] == ' ';
	if (lane < 0 || lane >= MOST_LANES)
		return;
	if (strstr(key, "threshold")) {
		module->limits[quantity][alarm][strstr(key, "high") != NULL] = number;
	} else if (alarm || strstr(key, "warning")) {
		module->readings[quantity][lane].flagged |= strcmp(value, "On") == 0;
	} else {
		number.flagged = module->readings[quantity][lane].flagged;
		module->readings[quantity][lane] = number;
	}
}

static void raise_level(struct module *module, enum optics_level level, const char *trouble)
{
	if (level > module->level) {
		module->level = level;
		TEXT_COPY(module->trouble, trouble);
	}
}

static bool is_dark(struct reading reading)
{
	return reading.known && reading.value < DARK_MW;
}

static void judge_reading(struct module *module, enum quantity quantity, size_t lane)
{
	const struct reading reading = module->readings[quantity][lane];
	char what[MESSAGE_SIZE / 2];
	char trouble[MESSAGE_SIZE];

	TEXT_FORMAT(what, "%s is %.4g %s", quantities[quantity].name, reading.value,
		    quantities[quantity].unit);
	if (module->readings[quantity][1].known)
		TEXT_APPEND(what, " on lane %zu", lane + 1);
	for (size_t alarm = 0; reading.known && alarm < 2; alarm++) {
		const struct reading low = module->limits[quantity][alarm][0];
		const struct reading high = module->limits[quantity][alarm][1];

		/* Some modules leave their thresholds at zero. */
		if (!low.known || !high.known || high.value <= low.value ||
		    (reading.value >= low.value && reading.value <= high.value))
			continue;
		TEXT_FORMAT(trouble, "%s, past its %s limit of %.4g", what,
			    alarm ? "alarm" : "warning",
			    reading.value < low.value ? low.value : high.value);
		raise_level(module, alarm ? OPTICS_ALARM : OPTICS_WARNING, trouble);
	}
	/* A flag is latched, and may be of something long past. */
	TEXT_FORMAT(trouble, "%s, and the module flags it", what);
	if (reading.flagged)
		raise_level(module, OPTICS_WARNING, trouble);
}

static void judge_lanes(struct module *module)
{
	bool any_lit = false;

	for (size_t lane = 0; lane < MOST_LANES; lane++)
		any_lit |= module->readings[RECEIVED][lane].known &&
			   !is_dark(module->readings[RECEIVED][lane]);
	for (size_t lane = 0; lane < MOST_LANES; lane++) {
		const struct reading received = module->readings[RECEIVED][lane];
		const bool sends = !is_dark(module->readings[BIAS][lane]);
		char trouble[MESSAGE_SIZE / 2];

		TEXT_FORMAT(trouble, "no light arrives on lane %zu", lane + 1);
		if (!is_dark(received))
			judge_reading(module, RECEIVED, lane);
		else if (sends || received.flagged)
			raise_level(module, any_lit ? OPTICS_DARK_LANE : OPTICS_WARNING,
				    any_lit ? trouble : "no light arrives");
		if (sends)
			judge_reading(module, BIAS, lane);
		if (sends && !is_dark(module->readings[SENT][lane]))
			judge_reading(module, SENT, lane);
	}
}

static void finish(struct parse_context *context, void *state)
{
	struct module *module = state;
	struct interface *interface =
		module->values > 1 ? facts_add_interface(context->facts, module->name) : NULL;

	/* Copper cables and modules without diagnostics give no readings, or zeroes. */
	if (interface && module->readings[VOLTAGE][0].value > 0) {
		judge_reading(module, TEMPERATURE, 0);
		judge_reading(module, VOLTAGE, 0);
		judge_lanes(module);
		interface->optics = fact_of(module->level);
		TEXT_COPY(interface->optics_trouble, module->trouble);
	}
	if (interface)
		TEXT_COPY(interface->optics_serial, module->serial);
	context->recognised |= interface != NULL;
	*module = (struct module){ .values = 0 };
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct module *module = state;

	if (opens(line)) {
		finish(context, module);
		ethtool_name_interface(context, module->name);
	}

	const char *value = line_split(line);
	const enum quantity quantity = find_quantity(line);

	if (!value || !module->name[0])
		return false;
	module->values++;
	if (strcmp(line, "Vendor SN") == 0)
		TEXT_COPY(module->serial, value);
	else if (quantity < QUANTITIES && !strstr(line, "type"))
		read_value(module, quantity, line, value);
	return quantity < QUANTITIES;
}

const struct format ethtool_module_format = { "ethtool-module", sizeof(struct module), opens,
					      read_line, finish };
