/* Text of unknown kind, as people save and paste it. One file may hold the output of many tools,
 * as nvidia-bug-report.log does. A format reads from a line that opens it until another opens.
 * Kernel messages, excerpts of nvidia-smi -q and the output of tests may stand anywhere. */
#pragma once

#include "base/lines.h"
#include "base/text_buffer.h"
#include "parse/format.h"
#include "parse/kernel_log.h"
#include "parse/nccl_text.h"
#include "parse/perftest.h"
#include "parse/smi_text.h"
#include "parse/smi_xml.h"

#define SAVED_TEXT_KINDS                                                                         \
	"kernel logs (dmesg, journalctl, syslog, /dev/kmsg), nvidia-bug-report.log, nvidia-smi " \
	"(plain, -q, -q -x, nvlink, topo -m, CSV with its header), amd-smi, rocm-smi, ibstat, "  \
	"ibv_devinfo, ibnetdiscover, grep of port counters, ethtool (plain, -i, -m, -S), "       \
	"lldpctl -f json, lspci, lscpu, numactl, hwloc XML, nccl-tests, rccl-tests, "            \
	"perftest, ipmitool sel list, ipmi-sel and the tools' versions"

struct saved_text {
	struct parse_context context;
	struct parser parser;
	struct kernel_log log;
	struct smi_text smi;
	struct smi_xml xml;
	struct nccl_text nccl;
	struct perftest_text perftest;
	bool has_nccl;
	bool has_perftest;

	/* hwloc's XML is only gathered here, for hwloc to load. The caller frees it. */
	struct text_buffer topology;
	bool in_topology;
};

void saved_text_init(struct saved_text *text, const struct parse_context *context);

/* A line_handler whose context is the saved_text. */
int saved_text_line(void *context, char *line, size_t length, struct error *err);

/* Release the parsers. Returns whether any of them recognised the text. */
bool saved_text_finish(struct saved_text *text);
