/* NCCL's and RCCL's own messages: failed RDMA completions, and what helps to place them. */
#include <string.h>

#include "base/pattern.h"
#include "base/text.h"
#include "parse/format.h"
#include "parse/nccl_text.h"

#define HIGHEST_STATUS 31

static void add_name(char *names, size_t size, const char *name)
{
	if (name[0] && !text_has_word(names, " ", name) && strlen(names) + strlen(name) + 1 < size)
		text_append(names, size, "%s%s", names[0] ? " " : "", name);
}

static void read_nics(struct nccl_host *nccl_host, const char *message)
{
	static struct pattern nic = { " \\[\\d+\\](?<nic>[\\w.-]+):\\d+/" };

	for (size_t at = 0; pattern_find(&nic, message, strlen(message), at);
	     at = pattern_match_end(&nic))
		add_name(nccl_host->nics, sizeof(nccl_host->nics),
			 pattern_capture(&nic, "nic").text);
}

static void read_completion(struct benchmarks *benchmarks, struct nccl_host *nccl_host,
			    int64_t device, const char *message)
{
	static struct pattern completion = { "Got completion (?:from peer (?<peer>[^ <]+)\\S* "
					     ")?with (?:error |status=(?:\\w+\\()?)"
					     "(?<status>\\d+)(?:.* hca (?<nic>[\\w.-]+))?" };

	if (!pattern_matches(&completion, message))
		return;

	const int64_t status = line_count(pattern_capture(&completion, "status").text).value;
	const struct capture peer = pattern_capture(&completion, "peer");

	benchmarks->statuses |= 1U << (status < HIGHEST_STATUS ? status : HIGHEST_STATUS);
	nccl_host->failed_devices |= (uint64_t)1 << (device % 64);
	add_name(nccl_host->named, sizeof(nccl_host->named),
		 pattern_capture(&completion, "nic").text);
	if (!nccl_host->peer[0])
		TEXT_COPY(nccl_host->peer, peer.text);
	nccl_host->many_peers |= peer.text[0] && strcmp(nccl_host->peer, peer.text) != 0;
}

void nccl_log_message(struct benchmarks *benchmarks, const char *message)
{
	static struct pattern sender = { "(?<host>[^:]+):\\d+:\\d+ \\[(?<device>\\d+)\\]",
					 PATTERN_AT_START };
	static struct pattern address = { "(?:OOB|Bootstrap ?: Using) [^: ]+:(?<address>[^ <]+)<" };

	if (strstr(message, "NCCL WARN")) {
		benchmarks->warns_of_numa_balancing |=
			strstr(message, "NUMA auto balancing") != NULL;
		benchmarks->warns_of_iommu |= strstr(message, "iommu=pt") != NULL;
	}
	if ((!strstr(message, "Using ") && !strstr(message, "Got completion")) ||
	    !pattern_matches(&sender, message))
		return;

	struct nccl_host *nccl_host =
		benchmarks_nccl_host(benchmarks, pattern_capture(&sender, "host").text);

	if (!nccl_host)
		return;
	if (pattern_matches(&address, message))
		TEXT_COPY(nccl_host->address, pattern_capture(&address, "address").text);
	if (strstr(message, "NET/IB"))
		read_nics(nccl_host, message);
	read_completion(benchmarks, nccl_host,
			line_count(pattern_capture(&sender, "device").text).value, message);
}
