/* lspci, with or without -D, -n, -nn and -vv. With -vv it shows the tree, its links and ACS. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "model/pcie.h"
#include "model/routes.h"
#include "parse/format.h"

#define MOST_FUNCTIONS 16384

struct function {
	struct pci_address pci;
	struct pci_identity identity;
	char model[MODEL_SIZE];
	char slot[SLOT_SIZE];
	char driver[32];
	bool dead;
	struct fact bus_below;
	struct fact numa;
	struct fact redirects;
	struct fact width[2]; /* now, and at most */
	struct fact speed_mts[2];
};

struct functions {
	LIST_OF(struct function);
};

static struct pattern heading = {
	.source =
		"^(?<domain>[[:xdigit:]]{4,8}:)?(?<place>[[:xdigit:]]{2}:[[:xdigit:]]{2}\\.[0-7]) "
		"(?<kind>[^:]*?)(?: ?\\[?(?<class>[[:xdigit:]]{4})\\]?)?: (?<about>.+)"
};

static bool opens(const char *line)
{
	return isxdigit((unsigned char)line[0]) && memchr(line, '.', strnlen(line, 16)) &&
	       pattern_matches(&heading, line);
}

static unsigned int hex(const char *text)
{
	return (unsigned int)strtoul(text, NULL, 16);
}

struct name_of_id {
	const char *name;
	unsigned int id;
};

static unsigned int find_id(const struct name_of_id *names, const char *text)
{
	while (names->name && !text_after(text, names->name))
		names++;
	return names->id;
}

static void identify(struct function *function, const char *about)
{
	static const struct name_of_id classes[] = {
		{ "VGA", PCI_CLASS_VGA },
		{ "3D", PCI_CLASS_3D },
		{ "Display", PCI_CLASS_3D },
		{ "Processing accel", PCI_CLASS_ACCELERATOR },
		{ "Ethernet", PCI_CLASS_ETHERNET },
		{ "Network", PCI_CLASS_ETHERNET },
		{ "Infiniband", PCI_CLASS_INFINIBAND },
		{ NULL, 0 },
	};
	static const struct name_of_id vendors[] = {
		{ "NVIDIA", PCI_VENDOR_NVIDIA },
		{ "Advanced Micro Devices, Inc. [AMD/ATI]", PCI_VENDOR_AMD },
		{ "Habana", PCI_VENDOR_HABANA },
		{ "Mellanox", PCI_VENDOR_MELLANOX },
		{ "Cray", PCI_VENDOR_CRAY },
		{ NULL, 0 },
	};
	static struct pattern ids = {
		.source = "(?:^| \\[)(?<vendor>[[:xdigit:]]{4}):(?<device>[[:xdigit:]]{4})\\b"
	};
	static struct pattern model = {
		.source = "(?:Corporation|ATI\\]) (?<model>.*?)(?: \\[\\w{4}:\\w{4}\\]| \\(|$)"
	};
	const struct capture class = pattern_capture(&heading, "class");
	struct pci_identity *identity = &function->identity;

	identity->class = class.text[0] ? hex(class.text)
					: find_id(classes, pattern_capture(&heading, "kind").text);
	identity->vendor = find_id(vendors, about);
	if (pattern_matches(&ids, about)) {
		identity->vendor = hex(pattern_capture(&ids, "vendor").text);
		identity->device = hex(pattern_capture(&ids, "device").text);
	}
	if (pattern_matches(&model, about))
		TEXT_COPY(function->model, pattern_capture(&model, "model").text);
	function->dead = strstr(about, "(rev ff)");
}

static void read_link(struct function *function, bool most, const char *value)
{
	const char *speed = strstr(value, "Speed ");
	const char *width = strstr(value, "Width x");
	const struct fact lanes = width ? line_count(width + strlen("Width x")) : fact_absent();
	int64_t mts = 0;

	if (speed && text_leading_thousandths(speed + strlen("Speed "), &mts) && mts)
		function->speed_mts[most] = fact_of(mts);
	/* A last line may be cut inside "x16". */
	if (width && fact_true(lanes) && lanes.value <= PCIE_WIDEST_LINK &&
	    (lanes.value != 1 || width[strlen("Width x1")]))
		function->width[most] = lanes;
}

static bool read_detail(struct function *function, char *line)
{
	const char *value = line_split(line);

	function->dead |= text_after(line, "!!! Unknown header type 7f") != NULL;
	if (!value)
		return false;
	if (strcmp(line, "LnkCap") == 0 || strcmp(line, "LnkSta") == 0)
		read_link(function, line[3] == 'C', value);
	else if (strcmp(line, "ACSCtl") == 0)
		function->redirects =
			fact_of(strstr(value, "ReqRedir+") || strstr(value, "CmpltRedir+"));
	else if (strcmp(line, "Bus") == 0 && strstr(value, "secondary="))
		function->bus_below =
			fact_of(hex(strstr(value, "secondary=") + strlen("secondary=")));
	else if (strcmp(line, "NUMA node") == 0)
		function->numa = line_count(value);
	else if (strcmp(line, "Physical Slot") == 0)
		TEXT_COPY(function->slot, value);
	else if (strcmp(line, "Kernel driver in use") == 0)
		TEXT_COPY(function->driver, value);
	else
		return false;
	return true;
}

static bool read_line(struct parse_context *context, void *state, char *line)
{
	struct functions *functions = state;

	if (!opens(line))
		return functions->count &&
		       read_detail(&functions->items[functions->count - 1], line);
	if (functions->count == MOST_FUNCTIONS) {
		error_set(&context->failure, "more than %d PCI functions", MOST_FUNCTIONS);
		return true;
	}

	struct function *function = LIST_APPEND(functions);
	const struct capture domain = pattern_capture(&heading, "domain");
	struct pci_text address;

	TEXT_FORMAT(address.text, "%s%s", domain.text[0] ? domain.text : "0000:",
		    pattern_capture(&heading, "place").text);
	pci_parse(address.text, &function->pci);
	identify(function, pattern_capture(&heading, "about").text);
	return context->recognised = true;
}

static const struct function *find_function(const struct functions *functions,
					    struct pci_address pci)
{
	LIST_EACH (function, functions)
		if (pci_same(function->pci, pci))
			return function;
	return NULL;
}

/* A bridge leads to a higher bus than its own, so this ends. */
static void add_route(const struct functions *functions, struct pci_address pci,
		      struct pci_set *route)
{
	LIST_EACH (bridge, functions) {
		if (bridge->pci.domain == pci.domain && bridge->pci.bus < pci.bus &&
		    fact_is(bridge->bus_below, pci.bus)) {
			add_route(functions, bridge->pci, route);
			pci_set_add(route, bridge->pci);
			return;
		}
	}
}

static void add_gpu(struct facts *facts, const struct functions *all,
		    const struct function *function)
{
	struct gpu gpu = { .pci = function->pci,
			   .vendor = vendor_of_gpu(function->identity),
			   .on_bus = fact_of(true),
			   .answers_on_bus = fact_of(!function->dead),
			   .numa = function->numa };

	TEXT_COPY(gpu.slot, function->slot);
	TEXT_COPY(gpu.kernel_driver, function->driver);
	add_route(all, gpu.pci, &gpu.route);

	struct gpu *known = facts_tell_gpu(facts, &gpu);

	/* A driver's name for it is the better one. */
	if (known && (!known->model[0] || text_after(known->model, "Device ")))
		TEXT_COPY(known->model, function->model);
}

static void add_nic(struct facts *facts, const struct functions *all,
		    const struct function *function)
{
	struct port port = { .pci = function->pci, .number = 1 };

	TEXT_COPY(port.nic, pci_format(port.pci).text);
	TEXT_COPY(port.slot, function->slot);
	add_route(all, port.pci, &port.route);
	if (function->dead) {
		port.state = fact_of(PORT_DOWN);
		TEXT_COPY(port.physical_state, "not answering on the PCI bus");
	}
	facts_tell_port(facts, &port);
}

static void describe_hop(struct facts *facts, const struct functions *all, struct hop *hop)
{
	const struct function *lower = find_function(all, hop->pci);
	const struct function *upper = find_function(all, hop->parent);

	if (!lower || lower->dead)
		return;
	hop->redirects = fact_or(lower->redirects, hop->redirects);

	struct link *link = hop->lower_end && fact_measured(lower->width[0])
				    ? facts_add_link(facts, hop->pci)
				    : NULL;

	if (!link)
		return;
	*link = routes_link_above(hop);
	link->inside_gpu = hop->kind == DEVICE_SWITCH && vendor_has_card_bridge(lower->identity);
	link->width = lower->width[0];
	link->device_width = lower->width[1];
	link->speed_mts = lower->speed_mts[0];
	link->device_speed_mts = lower->speed_mts[1];
	link->port_width = upper ? upper->width[1] : fact_absent();
	link->port_speed_mts = upper ? upper->speed_mts[1] : fact_absent();
}

static void finish(struct parse_context *context, void *state)
{
	struct functions *functions = state;
	struct facts *facts = context->facts;

	LIST_EACH (function, functions) {
		/* A GPU's further functions are virtual ones. */
		if (fact_measured(vendor_of_gpu(function->identity)) && !function->pci.function)
			add_gpu(facts, functions, function);
		else if (pci_fabric_role(function->identity) != FABRIC_ROLE_NONE)
			add_nic(facts, functions, function);
	}
	routes_plan(facts);
	LIST_EACH (hop, &facts->hops)
		describe_hop(facts, functions, hop);
	facts->host.gpus_enumerated = true;
	LIST_FREE(functions);
}

const struct format lspci_format = { "lspci", sizeof(struct functions), opens, read_line, finish };
