#include "model/sel_rules.h"

#include "base/text.h"

enum {
	ANY = SEL_ANY_SENSOR,
	TEMPERATURE = 0x01,
	VOLTAGE = 0x02,
	CURRENT = 0x03,
	FAN = 0x04,
	PROCESSOR = 0x07,
	SUPPLY = 0x08,
	POWER_UNIT = 0x09,
	COOLING = 0x0a,
	MEMORY = 0x0c,
	DRIVE = 0x0d,
	INTERRUPT = 0x13,
};

static const struct sel_sensor_type sensor_types[] = {
	{ TEMPERATURE, "Temperature", "temp" },
	{ VOLTAGE, "Voltage", "voltage" },
	{ CURRENT, "Current", "current" },
	{ FAN, "Fan", "fan" },
	{ PROCESSOR, "Processor", "cpu" },
	{ SUPPLY, "Power Supply", "psu" },
	{ POWER_UNIT, "Power Unit", "power" },
	{ COOLING, "Cooling Device", "cooling" },
	{ MEMORY, "Memory", "memory" },
	{ DRIVE, "Drive Slot", "drive" },
	{ INTERRUPT, "Critical Interrupt", "bus" },
};

enum {
	THRESHOLD = SEL_THRESHOLD,
	PREDICTION = 0x04,
	SEVERITY = 0x07,
	REDUNDANCY = 0x0b,
	SPECIFIC = SEL_SENSOR_SPECIFIC,
};

#define EVENT SEL_EVENT
#define LASTS SEL_CONDITION
#define CLEARS SEL_ALL_CLEAR
#define WARN ACTION_NONE
#define REBOOT ACTION_REBOOT
#define REPAIR ACTION_REPAIR

/* A node that is still running has survived the loss of a supply, and a whole room loses a feed at
 * once: so supplies warn, until the BMC says that those which are left do not suffice. */
// clang-format off
static const struct sel_rule rules[] = {
	{ PROCESSOR,   SPECIFIC,   0x0, EVENT,  REPAIR, "IERR" },
	{ PROCESSOR,   SPECIFIC,   0x1, EVENT,  REPAIR, "Thermal Trip" },
	{ PROCESSOR,   SPECIFIC,   0x2, EVENT,  WARN,   "FRB1/BIST failure" },
	{ PROCESSOR,   SPECIFIC,   0x3, EVENT,  WARN,   "FRB2/Hang in POST failure" },
	{ PROCESSOR,   SPECIFIC,   0x5, EVENT,  WARN,   "Configuration Error" },
	{ PROCESSOR,   SPECIFIC,   0x8, EVENT,  WARN,   "Disabled", "Processor disabled" },
	{ PROCESSOR,   SPECIFIC,   0xa, LASTS,  WARN,   "Throttled", "Processor Automatically Throttled" },
	{ PROCESSOR,   SPECIFIC,   0xb, EVENT,  REPAIR, "Uncorrectable machine check exception",
	                                                "Machine Check Exception" },
	{ PROCESSOR,   SPECIFIC,   0xc, EVENT,  WARN,   "Correctable machine check error" },

	{ MEMORY,      SPECIFIC,   0x0, EVENT,  WARN,   "Correctable ECC", "Correctable memory error" },
	{ MEMORY,      SPECIFIC,   0x1, EVENT,  REPAIR, "Uncorrectable ECC", "Uncorrectable memory error",
	                                                SEVERITY_BROKEN },
	{ MEMORY,      SPECIFIC,   0x2, EVENT,  WARN,   "Parity" },
	{ MEMORY,      SPECIFIC,   0x3, EVENT,  WARN,   "Memory Scrub Failed" },
	{ MEMORY,      SPECIFIC,   0x4, EVENT,  REPAIR, "Memory Device Disabled" },
	{ MEMORY,      SPECIFIC,   0x5, EVENT,  WARN,   "Correctable ECC logging limit reached",
	                                                "Correctable memory error logging limit reached" },
	{ MEMORY,      SPECIFIC,   0x7, EVENT,  WARN,   "Configuration Error" },
	{ MEMORY,      SPECIFIC,   0xa, LASTS,  WARN,   "Critical Overtemperature" },

	{ INTERRUPT,   SPECIFIC,   0x4, EVENT,  WARN,   "PCI PERR" },
	{ INTERRUPT,   SPECIFIC,   0x5, EVENT,  WARN,   "PCI SERR" },
	{ INTERRUPT,   SPECIFIC,   0x8, EVENT,  WARN,   "Bus Uncorrectable error" },
	{ INTERRUPT,   SPECIFIC,   0x9, EVENT,  WARN,   "Fatal NMI" },
	{ INTERRUPT,   SPECIFIC,   0xa, EVENT,  REBOOT, "Bus Fatal Error" },
	{ INTERRUPT,   SPECIFIC,   0xb, EVENT,  WARN,   "Bus Degraded" },

	{ DRIVE,       SPECIFIC,   0x1, LASTS,  WARN,   "Drive Fault" },
	{ DRIVE,       SPECIFIC,   0x2, LASTS,  WARN,   "Predictive Failure" },

	{ SUPPLY,      SPECIFIC,   0x1, LASTS,  WARN,   "Failure detected", "Power Supply Failure detected" },
	{ SUPPLY,      SPECIFIC,   0x2, LASTS,  WARN,   "Predictive failure" },
	{ SUPPLY,      SPECIFIC,   0x3, LASTS,  WARN,   "Power Supply AC lost", "Power Supply input lost (AC/DC)" },
	{ SUPPLY,      SPECIFIC,   0x4, LASTS,  WARN,   "AC lost or out-of-range",
	                                                "Power Supply input lost or out-of-range" },
	{ SUPPLY,      SPECIFIC,   0x5, LASTS,  WARN,   "AC out-of-range, but present",
	                                                "Power Supply input out-of-range, but present" },
	{ SUPPLY,      SPECIFIC,   0x6, LASTS,  WARN,   "Config Error", "Configuration error" },
	{ SUPPLY,      REDUNDANCY, 0x5, LASTS,  REPAIR, "Non-Redundant: Insufficient Resources" },
	{ POWER_UNIT,  SPECIFIC,   0x6, LASTS,  WARN,   "Failure detected", "Power Unit Failure detected" },
	{ POWER_UNIT,  SPECIFIC,   0x7, LASTS,  WARN,   "Predictive failure" },
	{ POWER_UNIT,  REDUNDANCY, 0x5, LASTS,  REPAIR, "Non-Redundant: Insufficient Resources" },

	{ FAN,         THRESHOLD,  0x2, LASTS,  REPAIR, "Lower Critical going low" },
	{ FAN,         THRESHOLD,  0x4, LASTS,  REPAIR, "Lower Non-recoverable going low" },
	{ FAN,         SEVERITY,   0x2, LASTS,  REPAIR, "Transition to Critical from less severe" },
	{ FAN,         SEVERITY,   0x3, LASTS,  REPAIR, "Transition to Non-recoverable from less severe" },
	{ FAN,         SEVERITY,   0x6, LASTS,  REPAIR, "Transition to Non-recoverable" },
	{ FAN,         REDUNDANCY, 0x5, LASTS,  REPAIR, "Non-Redundant: Insufficient Resources" },
	{ COOLING,     REDUNDANCY, 0x5, LASTS,  REPAIR, "Non-Redundant: Insufficient Resources" },
	{ TEMPERATURE, THRESHOLD,  0xb, LASTS,  REPAIR, "Upper Non-recoverable going high" },

	{ ANY,         THRESHOLD,  0x2, LASTS,  WARN,   "Lower Critical going low" },
	{ ANY,         THRESHOLD,  0x4, LASTS,  WARN,   "Lower Non-recoverable going low" },
	{ ANY,         THRESHOLD,  0x9, LASTS,  WARN,   "Upper Critical going high" },
	{ ANY,         THRESHOLD,  0xb, LASTS,  WARN,   "Upper Non-recoverable going high" },
	{ ANY,         PREDICTION, 0x0, CLEARS, WARN,   "Predictive Failure Deasserted" },
	{ ANY,         PREDICTION, 0x1, LASTS,  WARN,   "Predictive Failure Asserted" },
	{ ANY,         SEVERITY,   0x0, CLEARS, WARN,   "Transition to OK" },
	{ ANY,         SEVERITY,   0x2, LASTS,  WARN,   "Transition to Critical from less severe" },
	{ ANY,         SEVERITY,   0x3, LASTS,  WARN,   "Transition to Non-recoverable from less severe" },
	{ ANY,         SEVERITY,   0x6, LASTS,  WARN,   "Transition to Non-recoverable" },
	{ ANY,         REDUNDANCY, 0x0, CLEARS, WARN,   "Fully Redundant" },
	{ ANY,         REDUNDANCY, 0x1, LASTS,  WARN,   "Redundancy Lost" },
	{ ANY,         REDUNDANCY, 0x2, LASTS,  WARN,   "Redundancy Degraded" },
	{ ANY,         REDUNDANCY, 0x3, LASTS,  WARN,   "Non-Redundant: Sufficient from Redundant",
	                                                "Non-redundant:Sufficient Resources from Redundant" },
	{ ANY,         REDUNDANCY, 0x4, LASTS,  WARN,   "Non-Redundant: Sufficient from Insufficient",
	                                                "Non-redundant:Sufficient Resources from Insufficient" },
	{ ANY,         REDUNDANCY, 0x5, LASTS,  WARN,   "Non-Redundant: Insufficient Resources" },
	{ ANY,         REDUNDANCY, 0x6, LASTS,  WARN,   "Redundancy Degraded from Fully Redundant" },
	{ ANY,         REDUNDANCY, 0x7, LASTS,  WARN,   "Redundancy Degraded from Non-Redundant" },
};
// clang-format on

const struct sel_sensor_type *sel_sensor_type_at(size_t index)
{
	return index < ARRAY_SIZE(sensor_types) ? &sensor_types[index] : NULL;
}

const struct sel_rule *sel_rule_at(size_t index)
{
	return index < ARRAY_SIZE(rules) ? &rules[index] : NULL;
}

const struct sel_sensor_type *sel_sensor_type_find(int64_t code)
{
	for (size_t i = 0; i < ARRAY_SIZE(sensor_types); i++)
		if (sensor_types[i].code == code)
			return &sensor_types[i];
	return NULL;
}

const struct sel_rule *sel_rule_find(int64_t sensor_type, int64_t event_type, int64_t offset)
{
	if (!sel_sensor_type_find(sensor_type))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if ((rules[i].sensor_type == sensor_type || rules[i].sensor_type == ANY) &&
		    rules[i].event_type == event_type && rules[i].offset == offset)
			return &rules[i];
	return NULL;
}

bool sel_rules_word_failure(const char *message)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].action != ACTION_NONE && text_after(message, rules[i].text))
			return true;
	return false;
}
