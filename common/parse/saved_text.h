/* One host's text of unknown kind, without its wrappers. One file may hold the output of many
 * tools, as nvidia-bug-report.log does. A format reads from a line that opens it until another
 * opens. Kernel messages, excerpts of nvidia-smi -q and the output of tests may stand anywhere. */
#pragma once

#include "base/prefilter.h"
#include "base/text_buffer.h"
#include "parse/fabric_manager.h"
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
	"perftest, ipmitool sel list, ipmi-sel, the fabric manager's log, the tools' versions "  \
	"and a job's errors"

struct saved_text {
	struct parse_context context;
	struct parser parser;
	struct kernel_log log;
	struct smi_text smi;
	struct smi_xml xml;
	struct nccl_text nccl;
	struct perftest_text perftest;
	struct fabric_manager_text manager;
	char separator; /* of the CSV that is being read */
	bool has_nccl;
	bool has_perftest;

	/* hwloc's XML is only gathered here, for hwloc to load. The caller frees it. */
	struct text_buffer topology;
	bool in_topology;

	/* Of the last line. */
	enum line_use use;
	bool is_no_jobs; /* it is the kernel's, or a tool's that quotes the names of processes */
};

void saved_text_init(struct saved_text *text, const struct parse_context *context,
		     const struct prefilter *kernel_starts);

/* What marks the lines that matter wherever they stand, and however they start. */
void saved_text_fill_prefilter(const struct kernel_rules *rules, struct prefilter *prefilter,
			       size_t number);

/* The fast way for a kernel's log. A line that it does not take goes to saved_text_line. */
enum kernel_frame saved_text_take_framed(struct saved_text *text, const char *line, size_t length);

/* Changes `line`. The output of nccl-tests goes to `tests`, which may be `text`. */
int saved_text_line(struct saved_text *text, struct saved_text *tests, char *line, size_t length,
		    struct error *err);

/* Release the parsers. Returns whether any of them recognised the text. */
bool saved_text_finish(struct saved_text *text);
