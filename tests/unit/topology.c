/* Nested switches, which the simulated node lacks. */
#include "read/topology.h"

#include "unit.h"

#define SETS "cpuset=\"0x1\" complete_cpuset=\"0x1\" nodeset=\"0x1\" complete_nodeset=\"0x1\""
#define PCI(address, class) \
	"pci_busid=\"0000:" address "\" pci_type=\"" class " [0000:0000] [0000:0000] 00\""
#define DEVICE(address) "<object type=\"PCIDev\" " PCI(address, "0302") "/>"
#define BRIDGE(address, buses, below)                                           \
	"<object type=\"Bridge\" bridge_type=\"1-1\" bridge_pci=\"0000:[" buses \
	"]\" " PCI(address, "0604") ">" below "</object>"

/* A switch with a NIC at 03, a GPU at 04, and a second switch with a GPU at 07. */
// clang-format off
static const char machine[] =
	"<topology version=\"2.0\"><object type=\"Machine\" os_index=\"0\" " SETS ">"
	"<object type=\"NUMANode\" os_index=\"0\" " SETS "/><object type=\"PU\" os_index=\"0\" " SETS "/>"
	"<object type=\"Bridge\" bridge_type=\"0-1\" bridge_pci=\"0000:[00-07]\">"
	BRIDGE("00:01.0", "01-07", BRIDGE("01:00.0", "02-07",
		BRIDGE("02:00.0", "03-03", DEVICE("03:00.0") DEVICE("03:00.1"))
		BRIDGE("02:01.0", "04-04", DEVICE("04:00.0"))
		BRIDGE("02:02.0", "05-07", BRIDGE("05:00.0", "06-07",
			BRIDGE("06:00.0", "07-07", DEVICE("07:00.0"))))))
	"</object></object></topology>";
// clang-format on

TEST(one_switch_is_pix_two_are_pxb_and_ties_are_kept)
{
	struct gpu near = { .pci = { .bus = 4, .known = true } };
	struct gpu far = { .pci = { .bus = 7, .known = true } };
	struct facts facts = { 0 };
	hwloc_topology_t topology = NULL;

	facts_add_port(&facts, "mlx5_0", 1)->pci = (struct pci_address){ .bus = 3, .known = true };
	facts_add_port(&facts, "mlx5_1", 1)->pci =
		(struct pci_address){ .bus = 3, .function = 1, .known = true };
	setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
	hwloc_topology_init(&topology);
	hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
	assert_int_equal(hwloc_topology_set_xmlbuffer(topology, machine, sizeof(machine)), 0);
	assert_int_equal(hwloc_topology_load(topology), 0);

	topology_place_gpu(topology, &facts, &near);
	topology_place_gpu(topology, &facts, &far);
	assert_true(fact_is(near.affinity, AFFINITY_PIX));
	assert_true(fact_is(far.affinity, AFFINITY_PXB));
	assert_int_equal(far.nics.count, 2);
	hwloc_topology_destroy(topology);
	facts_free(&facts);
}

RUN_TESTS(cmocka_unit_test(one_switch_is_pix_two_are_pxb_and_ties_are_kept))
