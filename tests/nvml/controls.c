/* The driver's control calls. One that is not listed succeeds and changes nothing. The knobs are
 * those of the stand-in NVML, so that one simulated node serves both. */
#include <ctrl/ctrl0000/ctrl0000gpu.h>
#include <ctrl/ctrl0000/ctrl0000system.h>
#include <ctrl/ctrl0080/ctrl0080gpu.h>
#include <ctrl/ctrl2080.h>
#include <nvstatus.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../sim/device.h"
#include "accel/nvidia/nvml_abi.h"
#include "base/macros.h"
#include "driver.h"

#define HEALTHY_FABRIC_MASK 0xaa
#define HOPPER 0x180
#define AMPERE_A 0xc697
#define AMPERE_COMPUTE_A 0xc6c0
#define HOPPER_A 0xcb97
#define HOPPER_COMPUTE_A 0xcbc0
#define MEMORY_KIB (81559U << 10)
/* The headers of 535 lack these two. */
#define PERFORMANCE_STATE_QUERY 0x20802068
#define MEMORY_ECC_UNIT 2
/* Their parameters are not published, and the library takes zeroes for an error. */
#define TEMPERATURE_QUERY 0x20808513
#define OLDER_TEMPERATURE_QUERY 0x20800512

/* Of the call that is being answered. A knob may hold an error. */
static NvU32 status;

static NvU32 status_for(unsigned int nvml_error)
{
	switch (nvml_error) {
	case NV_SUCCESS:
		return NV_OK;
	case NV_ERROR_GPU_IS_LOST:
		return NV_ERR_GPU_IS_LOST;
	case NV_ERROR_RESET_REQUIRED:
		return NV_ERR_RESET_REQUIRED;
	case NV_ERROR_NOT_SUPPORTED:
		return NV_ERR_NOT_SUPPORTED;
	default:
		return NV_ERR_TIMEOUT;
	}
}

static NvU32 knob(const struct card *card, const char *name, long long healthy)
{
	const unsigned int error = knob_number(card->address, name, &healthy);

	status = status ? status : status_for(error);
	return (NvU32)healthy;
}

static void text_knob(const struct card *card, const char *name, const char *healthy, NvU8 *text,
		      size_t size)
{
	snprintf((char *)text, size, "%s", healthy);
	status = status_for(knob_text(card->address, name, (char *)text, size));
}

static struct card *card_with_id(NvU32 id)
{
	for (unsigned int i = 0; i < card_count; i++)
		if (cards[i].id == id)
			return &cards[i];
	status = NV_ERR_INVALID_ARGUMENT;
	return NULL;
}

static void probed_ids(struct card *none UNUSED, void *parameters)
{
	NV0000_CTRL_GPU_GET_PROBED_IDS_PARAMS *list = parameters;

	memset(list, 0xff, sizeof(*list));
	for (unsigned int i = 0; i < card_count; i++)
		list->gpuIds[i] = cards[i].id;
}

static void attached_ids(struct card *none UNUSED, void *parameters)
{
	NvU32 *next = memset(parameters, 0xff, sizeof(NV0000_CTRL_GPU_GET_ATTACHED_IDS_PARAMS));

	for (unsigned int i = 0; i < card_count; i++)
		if (cards[i].attached)
			*next++ = cards[i].id;
}

static void attach(struct card *none UNUSED, void *parameters)
{
	const NV0000_CTRL_GPU_ATTACH_IDS_PARAMS *list = parameters;

	for (const NvU32 *id = list->gpuIds; *id != NV0000_CTRL_GPU_INVALID_ID; id++)
		for (unsigned int i = 0; i < card_count; i++)
			cards[i].attached |= cards[i].id == *id;
}

#define ID_INFO(name, type)                                   \
	static void name(struct card *card, void *parameters) \
	{                                                     \
		type *info = parameters;                      \
                                                              \
		if (!(card = card_with_id(info->gpuId)))      \
			return;                               \
		info->deviceInstance = (NvU32)(card - cards); \
		info->gpuInstance = info->deviceInstance;     \
		info->boardId = card->id;                     \
		info->numaId = NV0000_CTRL_NO_NUMA_NODE;      \
	}

ID_INFO(id_info, NV0000_CTRL_GPU_GET_ID_INFO_PARAMS)
ID_INFO(id_info_v2, NV0000_CTRL_GPU_GET_ID_INFO_V2_PARAMS)

static void place(struct card *card, void *parameters)
{
	NV0000_CTRL_GPU_GET_PCI_INFO_PARAMS *info = parameters;

	if ((card = card_with_id(info->gpuId)))
		*info = (NV0000_CTRL_GPU_GET_PCI_INFO_PARAMS){ .gpuId = card->id,
							       .bus = card->bus };
}

static bool is_hopper(const struct card *card)
{
	return knob(card, "capability", 90) >= 90;
}

static void architecture(struct card *card, void *parameters)
{
	((NV2080_CTRL_MC_GET_ARCH_INFO_PARAMS *)parameters)->architecture =
		is_hopper(card) ? HOPPER : NV2080_CTRL_MC_ARCH_INFO_ARCHITECTURE_GA100;
}

static void product(struct card *card, void *parameters)
{
	((NV2080_CTRL_BUS_GET_PCI_INFO_PARAMS *)parameters)->pciDeviceId =
		is_hopper(card) ? 0x233010de : 0x20b210de;
}

static void version(struct card *none UNUSED, void *parameters)
{
	NV0000_CTRL_SYSTEM_GET_BUILD_VERSION_PARAMS *build = parameters;

	build->sizeOfStrings = sizeof(RELEASE);
	if (build->pDriverVersionBuffer)
		memcpy(build->pDriverVersionBuffer, RELEASE, sizeof(RELEASE));
}

static void uuid(struct card *card, void *parameters)
{
	NV2080_CTRL_GPU_GET_GID_INFO_PARAMS *id = parameters;
	NvU8 text[64];

	text_knob(card, "uuid", "", text, sizeof(text));
	if (!(id->flags & NV2080_GPU_CMD_GPU_GET_GID_FLAGS_FORMAT_BINARY)) {
		id->length = (NvU32)sprintf((char *)id->data, "%s", text) + 1;
		return;
	}
	id->length = 0;
	for (const char *at = strchr((char *)text, '-'); at && at[0] && at[1]; at += 2) {
		at += at[0] == '-';
		id->data[id->length++] = (NvU8)strtoul((char[]){ at[0], at[1], 0 }, NULL, 16);
	}
}

static void board(struct card *card, void *parameters)
{
	NV2080_CTRL_GPU_GET_OEM_BOARD_INFO_PARAMS *board = parameters;

	text_knob(card, "serial", "1650000000042", board->serialNumber,
		  sizeof(board->serialNumber));
}

static void firmware(struct card *card UNUSED, void *parameters)
{
	const NV2080_CTRL_BIOS_GET_INFO_PARAMS *list = parameters;
	NV2080_CTRL_BIOS_INFO *items = list->biosInfoList;

	for (NvU32 i = 0; i < list->biosInfoListSize; i++)
		items[i].data =
			items[i].index == NV2080_CTRL_BIOS_INFO_INDEX_REVISION ? 0x96001100 : 1;
}

static void features(struct card *card UNUSED, void *parameters)
{
	NV2080_CTRL_GPU_GET_INFO_V2_PARAMS *list = parameters;

	for (NV2080_CTRL_GPU_INFO *item = list->gpuInfoList;
	     item < list->gpuInfoList + list->gpuInfoListSize; item++)
		if (item->index == NV2080_CTRL_GPU_INFO_INDEX_GPU_SMC_MODE)
			item->data = NV2080_CTRL_GPU_INFO_GPU_SMC_MODE_DISABLED;
}

static void persistence(struct card *card, void *parameters)
{
	((NV0080_CTRL_GPU_QUERY_SW_STATE_PERSISTENCE_PARAMS *)parameters)->swStatePersistence =
		knob(card, "persistence", 1) ? NV0080_CTRL_GPU_SW_STATE_PERSISTENCE_ENABLED
					     : NV0080_CTRL_GPU_SW_STATE_PERSISTENCE_DISABLED;
}

static void performance_state(struct card *card, void *parameters)
{
	*(NvU32 *)parameters = 1U << knob(card, "performance_state", 0);
}

static void memory(struct card *card, void *parameters)
{
	NV2080_CTRL_FB_GET_INFO_V2_PARAMS *list = parameters;
	long long used = 0;

	knob_number(card->address, "memory_used", &used);
	for (NV2080_CTRL_FB_INFO *item = list->fbInfoList;
	     item < list->fbInfoList + list->fbInfoListSize; item++)
		if (item->index == NV2080_CTRL_FB_INFO_INDEX_HEAP_FREE)
			item->data = MEMORY_KIB - (NvU32)(used >> 10);
		else if (item->index >= NV2080_CTRL_FB_INFO_INDEX_RAM_SIZE &&
			 item->index <= NV2080_CTRL_FB_INFO_INDEX_HEAP_SIZE)
			item->data = MEMORY_KIB;
}

/* The library asks for a GPU's processes by the classes of its engines. */
static void engine_classes(struct card *card, void *parameters)
{
	NV0080_CTRL_GPU_GET_CLASSLIST_V2_PARAMS *list = parameters;

	list->numClasses = 2;
	list->classList[0] = is_hopper(card) ? HOPPER_A : AMPERE_A;
	list->classList[1] = is_hopper(card) ? HOPPER_COMPUTE_A : AMPERE_COMPUTE_A;
}

static void older_engine_classes(struct card *card, void *parameters)
{
	NV0080_CTRL_GPU_GET_CLASSLIST_PARAMS *older = parameters;
	NV0080_CTRL_GPU_GET_CLASSLIST_V2_PARAMS list;

	engine_classes(card, &list);
	older->numClasses = list.numClasses;
	if (older->classList)
		memcpy(older->classList, list.classList, list.numClasses * sizeof(NvU32));
}

static void process_ids(struct card *card, void *parameters)
{
	NV2080_CTRL_GPU_GET_PIDS_PARAMS *list = parameters;

	list->pidTbl[0] = knob(card, "process", 0);
	list->pidTblCount = list->pidTbl[0] != 0;
}

static void process_memory(struct card *card UNUSED, void *parameters)
{
	NV2080_CTRL_GPU_GET_PID_INFO_PARAMS *list = parameters;

	for (NvU32 i = 0; i < list->pidInfoListCount; i++)
		list->pidInfoList[i].data.vidMemUsage.memPrivate = 1ULL << 30;
}

/* All of the errors are in the memory. */
static void ecc_status(struct card *card, void *parameters)
{
	NV2080_CTRL_GPU_QUERY_ECC_UNIT_STATUS *unit =
		&((NV2080_CTRL_GPU_QUERY_ECC_STATUS_PARAMS *)parameters)->units[MEMORY_ECC_UNIT];

	unit->enabled = unit->supported = unit->scrubComplete = NV_TRUE;
	unit->dbe.count = knob(card, "ecc_uncorrected", 0);
	unit->sbe.count = knob(card, "ecc_corrected", 1234);
}

#ifdef NV2080_CTRL_CMD_ECC_GET_VOLATILE_COUNTS
static void ecc_counts(struct card *card, void *parameters)
{
	NV2080_CTRL_ECC_GET_VOLATILE_COUNTS_PARAMS *counts = parameters;

	counts->dramUncTot = knob(card, "ecc_uncorrected", 0);
	counts->dramCorTot = knob(card, "ecc_corrected", 1234);
}
#endif

static void sram(struct card *card, void *parameters)
{
	((NV2080_CTRL_ECC_GET_CLIENT_EXPOSED_COUNTERS_PARAMS *)parameters)
		->sramErrorThresholdExceeded = (NvBool)knob(card, "sram_threshold", 0);
}

static void remapped_rows(struct card *card, void *parameters)
{
	((NV2080_CTRL_FB_GET_REMAPPED_ROWS_PARAMS *)parameters)->flags =
		(NvU8)(knob(card, "remap_pending", 0) | knob(card, "remap_failed", 0) << 1);
}

static void name(struct card *card, void *parameters)
{
	NV2080_CTRL_GPU_GET_NAME_STRING_PARAMS *name = parameters;

	text_knob(card, "model", "NVIDIA H100 80GB HBM3", name->gpuNameString.ascii,
		  sizeof(name->gpuNameString.ascii));
}

static void link_caps(struct card *card, void *parameters)
{
	NV2080_CTRL_CMD_NVLINK_GET_NVLINK_CAPS_PARAMS *caps = parameters;

	caps->capsTbl = 0xffff;
	caps->lowestNvlinkVersion = caps->highestNvlinkVersion = 7;
	caps->discoveredLinkMask = (1U << knob(card, "nvlink_count", NV_NVLINK_MAX_LINKS)) - 1;
	caps->enabledLinkMask = caps->discoveredLinkMask;
}

static void link_status(struct card *card, void *parameters)
{
	NV2080_CTRL_CMD_NVLINK_GET_NVLINK_STATUS_PARAMS *links = parameters;
	const NvU32 count = knob(card, "nvlink_count", NV_NVLINK_MAX_LINKS);
	const NvU32 active = knob(card, "nvlinks_active", count);

	links->enabledLinkMask = (1U << count) - 1;
	for (NvU32 link = 0; link < count; link++)
		links->linkInfo[link] = (NV2080_CTRL_NVLINK_LINK_STATUS_INFO){
			.capsTbl = 0xffff,
			.nvlinkVersion = 7,
			.connected = link < active,
			.linkState = link < active ? NV2080_CTRL_NVLINK_STATUS_LINK_STATE_ACTIVE
						   : NV2080_CTRL_NVLINK_STATUS_LINK_STATE_INIT,
		};
}

static void fabric(struct card *card, void *parameters)
{
	NV2080_CTRL_CMD_GET_GPU_FABRIC_PROBE_INFO_PARAMS *probe = parameters;

	probe->state = device_is_probing_fabric(card->address)
			       ? NV2080_CTRL_GPU_FABRIC_PROBE_STATE_IN_PROGRESS
			       : (NvU8)knob(card, "fabric_state",
					    NV2080_CTRL_GPU_FABRIC_PROBE_STATE_COMPLETE);
	probe->status = knob(card, "fabric_status", 0) ? NV_ERR_GENERIC : NV_OK;
#ifdef NV2080_CTRL_GPU_FABRIC_HEALTH_MASK_DEGRADED_BW
	probe->fabricHealthMask = knob(card, "fabric_mask", HEALTHY_FABRIC_MASK);
#endif
}

static void reset_status(struct card *card, void *parameters)
{
	((NV2080_CTRL_GPU_GET_RESET_STATUS_PARAMS *)parameters)->bResetRequired =
		knob(card, "recovery", 0) == 1;
}

static void drain_status(struct card *card, void *parameters)
{
	((NV2080_CTRL_GPU_GET_DRAIN_AND_RESET_STATUS_PARAMS *)parameters)->bDrainRecommended =
		knob(card, "recovery", 0) == 4;
}

static void unsupported(struct card *card UNUSED, void *parameters UNUSED)
{
	status = NV_ERR_NOT_SUPPORTED;
}

static const struct {
	NvU32 command;
	void (*answer)(struct card *card, void *parameters);
} controls[] = {
	{ NV0000_CTRL_CMD_GPU_GET_PROBED_IDS, probed_ids },
	{ NV0000_CTRL_CMD_GPU_GET_ATTACHED_IDS, attached_ids },
	{ NV0000_CTRL_CMD_GPU_ATTACH_IDS, attach },
	{ NV0000_CTRL_CMD_GPU_GET_ID_INFO, id_info },
	{ NV0000_CTRL_CMD_GPU_GET_ID_INFO_V2, id_info_v2 },
	{ NV0000_CTRL_CMD_GPU_GET_PCI_INFO, place },
	{ NV0000_CTRL_CMD_SYSTEM_GET_BUILD_VERSION, version },
	{ NV0080_CTRL_CMD_GPU_QUERY_SW_STATE_PERSISTENCE, persistence },
	{ NV0080_CTRL_CMD_GPU_GET_CLASSLIST_V2, engine_classes },
	{ NV0080_CTRL_CMD_GPU_GET_CLASSLIST, older_engine_classes },
	{ NV2080_CTRL_CMD_MC_GET_ARCH_INFO, architecture },
	{ NV2080_CTRL_CMD_BUS_GET_PCI_INFO, product },
	{ NV2080_CTRL_CMD_BIOS_GET_INFO, firmware },
	{ NV2080_CTRL_CMD_GPU_GET_NAME_STRING, name },
	{ NV2080_CTRL_CMD_GPU_GET_GID_INFO, uuid },
	{ NV2080_CTRL_CMD_GPU_GET_OEM_BOARD_INFO, board },
	{ NV2080_CTRL_CMD_GPU_GET_INFO_V2, features },
	{ NV2080_CTRL_CMD_GPU_GET_PIDS, process_ids },
	{ NV2080_CTRL_CMD_GPU_GET_PID_INFO, process_memory },
	{ NV2080_CTRL_CMD_GPU_GET_RESET_STATUS, reset_status },
	{ NV2080_CTRL_CMD_GPU_GET_DRAIN_AND_RESET_STATUS, drain_status },
	{ NV2080_CTRL_CMD_GPU_QUERY_ECC_STATUS, ecc_status },
#ifdef NV2080_CTRL_CMD_ECC_GET_VOLATILE_COUNTS
	{ NV2080_CTRL_CMD_ECC_GET_VOLATILE_COUNTS, ecc_counts },
#endif
	{ NV2080_CTRL_CMD_ECC_GET_CLIENT_EXPOSED_COUNTERS, sram },
	{ NV2080_CTRL_CMD_FB_GET_INFO_V2, memory },
	{ NV2080_CTRL_CMD_FB_GET_REMAPPED_ROWS, remapped_rows },
	{ PERFORMANCE_STATE_QUERY, performance_state },
	{ NV2080_CTRL_CMD_NVLINK_GET_NVLINK_CAPS, link_caps },
	{ NV2080_CTRL_CMD_NVLINK_GET_NVLINK_STATUS, link_status },
	{ NV2080_CTRL_CMD_GET_GPU_FABRIC_PROBE_INFO, fabric },
	{ NV2080_CTRL_CMD_FB_GET_OFFLINED_PAGES, unsupported },
	{ TEMPERATURE_QUERY, unsupported },
	{ OLDER_TEMPERATURE_QUERY, unsupported },
};

NvU32 control_answer(struct card *card, NvU32 command, void *parameters)
{
	status = NV_OK;
	if (card) {
		knob(card, "handle", 0);
		knob(card, "every_call", 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(controls) && status == NV_OK; i++)
		if (controls[i].command == command)
			controls[i].answer(card, parameters);
	return status;
}
