#include "report/fixes.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/duration.h"
#include "base/text.h"
#include "report/reason.h"

/* The checks that compare a device with what the node has had before. */
#define AGAINST_INVENTORY                                                                \
	"gpu.count gpu.nvlink gpu.xgmi pci.switch pci.width pci.speed ib.state ib.rate " \
	"ib.devices eth.carrier eth.bond eth.speed host.cpus host.memory"

/* The keys that override the inventory, so that accepting a device is not enough. */
static const struct {
	const char *check;
	enum device_kind kind;
	const char *key; /* with or without the device's name after it */
} expecting_keys[] = {
	{ "gpu.count", DEVICE_GPU, "gpu.count" },
	{ "gpu.nvlink", DEVICE_GPU, "gpu.nvlink" },
	{ "pci.width", DEVICE_GPU, "pci.gpu_width" },
	{ "pci.speed", DEVICE_GPU, "pci.gpu_speed" },
	{ "pci.width", DEVICE_NIC, "pci.nic_width" },
	{ "pci.speed", DEVICE_NIC, "pci.nic_speed" },
	{ "ib.state", DEVICE_NIC, "ib.ports" },
	{ "ib.rate", DEVICE_NIC, "ib.rate" },
	{ "eth.carrier", DEVICE_INTERFACE, "eth.ports" },
	{ "eth.speed", DEVICE_INTERFACE, "eth.speed" },
	{ "host.cpus", DEVICE_HOST, "host.cpus" },
	{ "host.memory", DEVICE_HOST, "host.memory" },
};

#define ANY (-1)
#define REPLACE_GPU "replace the GPU"
#define DIAGNOSE_GPU \
	"run the vendor's diagnostics and replace the GPU; do not trust its recent jobs' results"
#define RESEAT_CARD "power the node off, and reseat the card and its riser"
#define REPLACE_DRIVE "read 'nvme smart-log', and replace the drive"
#define CHECK_COOLING "check the fans, the inlet temperature, the coolant and the heat sink"
#define REPAIR_FILE_SYSTEM \
	"check the kernel log and the disk; then repair and remount the file system, or reboot"

/* What to do, as docs/runbook.md has it. The first row that matches counts. */
// clang-format off
static const struct {
	const char *checks;
	int action;
	const char *message; /* a shell pattern */
	const char *fix;
} fixes[] = {
	{ "gpu.xid gpu.lost gpu.slowdown kernel.log", ANY, "*power*",
	  "check the power cables, the power supplies and the BMC's log" },
	{ "gpu.xid gpu.remap_failed gpu.sram gpu.retired_pages", ACTION_REPAIR, "*", REPLACE_GPU },
	{ "kernel.log", ACTION_REPAIR, "retired more pages*", REPLACE_GPU },
	{ "kernel.log gpu.sxid", ACTION_REPAIR, "*overheated*", CHECK_COOLING },
	{ "kernel.log", ACTION_REPAIR, "*file system*", REPAIR_FILE_SYSTEM },
	{ "kernel.log", ACTION_REPAIR, "disk lost*", REPLACE_DRIVE },
	{ "gpu.cuda probe.cuda", ANY, "*@(wrong answer|memory pattern|ECC errors)*", DIAGNOSE_GPU },
	{ "probe.sweep probe.train", ANY, "*@(wrong values|trains to|fails to train)*", DIAGNOSE_GPU },
	{ "gpu.lost gpu.driver", ANY, "*cannot @(be read|ask)*",
	  "run nvidia-smi, and reboot if it does not respond" },
	{ "gpu.xid gpu.lost", ACTION_REBOOT, "*",
	  "reboot, or power-cycle if the GPU is still missing; if it recurs, reseat or replace the GPU" },
	{ "gpu.driver", ACTION_CONFIGURE, "*", "load the GPU driver's kernel module" },
	{ "gpu.count", ANY, "*",
	  "power-cycle the node; if the GPU is still missing, reseat or replace it" },
	{ "gpu.temperature gpu.slowdown gpu.throttling", ANY, "*", CHECK_COOLING },
	{ "gpu.fabric", ANY, "*",
	  "start nvidia-fabricmanager, of the driver's version; if that does not help, reboot" },
	{ "gpu.imex", ANY, "*", "read nvidia-imex's log, and start the service" },
	{ "gpu.nvlink gpu.nvlink_errors gpu.sxid gpu.xgmi gpu.c2c gpu.xe_link", ANY, "*",
	  "reboot; if it recurs, reseat the GPU or have the baseboard replaced" },
	{ "gpu.ras", ANY, "*", "reboot; if it recurs, replace the GPU" },
	{ "gpu.partition", ANY, "*", "set the partition mode with amd-smi, or correct gpu.partition" },
	{ "pci.switch", ANY, "*", "inspect the PCIe switch, riser or cable that 'gpu-nhc topo' marks" },
	{ "pci.width pci.speed pci.aer pci.replays", ANY, "*", RESEAT_CARD },
	{ "ib.errors probe.cuda", ACTION_REPAIR, "*@(PCIe|under load|from the host)*", RESEAT_CARD },
	{ "ib.state", ANY, "*subnet manager*", "start the subnet manager" },
	{ "ib.ports eth.carrier", ANY, "*missing, but listed*",
	  "load the NIC's driver, or correct the name in the config" },
	{ "ib.devices ib.errors", ACTION_REBOOT, "*",
	  "find the driver's error in the kernel log, and reboot; if it recurs, replace the NIC" },
	{ "ib.state ib.rate eth.carrier eth.bond eth.speed", ACTION_REPAIR, "*",
	  "check the cable, both transceivers and the switch port" },
	{ "ib.errors ib.flaps eth.errors eth.flaps eth.optics", ANY, "*",
	  "clean or replace the cable or the transceiver" },
	{ "eth.carrier", ACTION_CONFIGURE, "*", "bring the interface up" },
	{ "eth.mtu", ANY, "*", "set the interface's MTU, or correct eth.mtu" },
	{ "host.edac host.memory", ANY, "*", "replace the DIMM that is named here or in the BMC's log" },
	{ "host.mce", ACTION_REPAIR, "*", "find the part in the BMC's log, and have it replaced" },
	{ "host.mce host.cpus", ANY, "*",
	  "read the BMC's log, and reboot; if it recurs, replace the part" },
	{ "host.mounts", ANY, "*", "fix the file server or the mount" },
	{ "host.filesystem", ANY, "*", REPAIR_FILE_SYSTEM },
	{ "host.nvme host.nvme_errors", ANY, "*", REPLACE_DRIVE },
	{ "host.ipmi", ANY, "*BMC's log*",
	  "find the part in 'ipmitool sel elist', and have it checked or replaced" },
	{ "host.ipmi", ANY, "*",
	  "find the sensor in 'ipmitool sdr elist'; replace the fan, or restore power or cooling" },
	{ "host.nvme_count", ANY, "*", "compare 'nvme list' with the config; reseat or replace a missing drive" },
	{ "host.services host.processes host.modules", ANY, "*",
	  "find the cause with journalctl, and start or load it" },
	{ "host.files", ANY, "*", "restore the file or its mode" },
	{ "host.space host.inodes host.free_space", ANY, "*", "delete the files that jobs have left behind" },
	{ "host.free_memory host.load", ANY, "*", "look for runaway or hung processes, and end them" },
	{ "gpu.driver_version gpu.firmware_version ib.firmware_version", ANY, "*",
	  "install the expected version, or add this one to the config" },
	{ "ib.pkey", ANY, "*", "add the port's GUID to the partition in the subnet manager" },
	{ "kernel.taint", ANY, "*", "find the cause in the kernel log, and reboot" },
	{ "kernel.log", ACTION_REBOOT, "*",
	  "reboot; if it recurs, update the device's firmware or replace the device" },
	{ "site.*", ANY, "*", "follow your site's instructions for this script" },
	{ "probe.cuda probe.train", ACTION_REPAIR, "*",
	  "check the GPU's clocks, power limit and cooling; if they are fine, replace the GPU" },
	{ "probe.sweep", ANY, "*",
	  "reboot; if it recurs, check the fabric manager and ACS, then reseat or replace the GPU" },
	{ "probe.network", ANY, "*",
	  "run 'gpu-nhc probe sweep'; if that passes, check the NIC and GPUDirect RDMA" },
	{ "probe.rdma probe.fleet", ANY, "*", "check the NIC's slot, its cable and the switch port" },
};
// clang-format on

static const char *const general_fixes[] = {
	[ACTION_NONE] = "correct what the message describes",
	[ACTION_CONFIGURE] = "correct the service or the setting, or what the config expects of it",
	[ACTION_RESET_GPU] = "reset the GPU when its jobs have ended, or reboot",
	[ACTION_REBOOT] = "reboot the node",
	[ACTION_REPAIR] = "repair or replace the part",
};

const char *report_fix(const struct finding *finding)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixes); i++)
		if (text_matches_glob(fixes[i].checks, finding->check) &&
		    (fixes[i].action == ANY || fixes[i].action == (int)finding->action) &&
		    fnmatch(fixes[i].message, finding->message, FNM_EXTMATCH) == 0)
			return fixes[i].fix;
	return general_fixes[finding->action];
}

static const char *what_clears_event(const struct finding *finding)
{
	const bool of_gpu = finding->device.kind == DEVICE_GPU;

	if (finding->action == ACTION_REBOOT)
		return "a reboot";
	if (finding->action == ACTION_RESET_GPU)
		return "a reboot, or a GPU reset; run 'gpu-nhc clear' if it is still listed after "
		       "the reset";
	return of_gpu ? "replacing the GPU, or 'gpu-nhc clear' after any other repair"
		      : "'gpu-nhc clear' or a resume, after the repair";
}

static struct note what_clears_probe(const char *check)
{
	struct note words;

	if (strcmp(check, FLEET_CHECK) == 0)
		TEXT_FORMAT(words.text, "a resume, or passing 'gpu-nhc fleet sweep --drain'");
	else if (strcmp(check, NETWORK_SWEEP_CHECK) == 0)
		TEXT_FORMAT(words.text, "passing 'gpu-nhc probe sweep --over-network'");
	else
		TEXT_FORMAT(words.text, "passing 'gpu-nhc %s'", reason_awaiting(check).text);
	return words;
}

static const char *what_comes_first(const struct fault *fault)
{
	if (fault->dormant && !fault->sightings)
		return "";
	return strcmp(report_fix(&fault->finding), REPLACE_GPU) == 0
		       ? "replacing the GPU, and then "
		       : "the fix, and then ";
}

/* The key by which the config expects something of the finding's device; or NULL. */
static const char *find_expecting_key(const struct finding *finding, const struct config *config)
{
	const char *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(expecting_keys); i++) {
		if (strcmp(expecting_keys[i].check, finding->check) != 0 ||
		    expecting_keys[i].kind != finding->device.kind)
			continue;
		LIST_EACH (entry, &config->entries) {
			const char *rest = text_after(entry->key, expecting_keys[i].key);

			if (!rest || !config->sections.items[entry->section].applies)
				continue;
			if (*rest == '.' && strcasecmp(rest + 1, finding->device.name) == 0)
				return entry->key;
			found = *rest ? found : entry->key;
		}
	}
	return found;
}

static void offer_acceptance(struct note *words, const struct finding *finding,
			     const struct inventory *inventory, const struct config *config)
{
	const char *key = find_expecting_key(finding, config);
	const bool learned = inventory_find(inventory, &finding->device) &&
			     text_matches_glob(AGAINST_INVENTORY, finding->check);

	if (key || learned)
		TEXT_APPEND(words->text, "; if the change is intended,");
	if (key)
		TEXT_APPEND(words->text, " correct %s in the config%s", key, learned ? " and" : "");
	if (learned)
		TEXT_APPEND(words->text, " run 'gpu-nhc clear --accept %s'", finding->device.name);
}

struct note report_what_clears(const struct fault *fault, const struct inventory *inventory,
			       const struct config *config)
{
	const struct finding *finding = &fault->finding;
	struct note words;

	if (reason_awaiting(finding->check).text[0])
		return what_clears_probe(finding->check);
	if (finding->quiet_s)
		TEXT_FORMAT(words.text, "%s without a recurrence%s",
			    duration_format(finding->quiet_s).text,
			    finding->event && finding_calls_for_reboot(finding) ? ", or a reboot"
										: "");
	else if (finding->event)
		TEXT_FORMAT(words.text, "%s", what_clears_event(finding));
	else if (fault->sightings || config->clean_runs == 1)
		TEXT_FORMAT(words.text, "%spassing one health run", what_comes_first(fault));
	else
		TEXT_FORMAT(words.text, "%spassing %lld health runs in a row (%lld so far)",
			    what_comes_first(fault), (long long)config->clean_runs,
			    (long long)fault->clean_runs);
	if (!finding->event)
		offer_acceptance(&words, finding, inventory, config);
	return words;
}
