/* NCCL's failed RDMA completions. Either end or anything between them can cause one, so these words
 * blame no host. */
#include <string.h>

#include "base/text.h"
#include "check/benchmarks.h"

#define MOST_HOSTS_NAMED 2

/* enum ibv_wc_status */
enum { PROTECTION = 4, FLUSHED = 5, RETRIES_EXCEEDED = 12 };

struct note completion_words(int64_t status)
{
	static const char *const causes[] = {
		[1] = "had an RDMA length error",
		[2] = "had an RDMA queue pair error",
		[PROTECTION] = "had an RDMA protection error",
		[FLUSHED] = "had RDMA requests flushed",
		[9] = "had an RDMA request rejected",
		[10] = "had RDMA access refused",
		[11] = "had a remote RDMA error",
		[RETRIES_EXCEEDED] = "timed out on RDMA",
		[13] = "found the RDMA receiver not ready",
		[19] = "had a fatal RDMA error",
	};
	const bool known = status >= 0 && status < (int64_t)ARRAY_SIZE(causes) && causes[status];
	struct note words;

	TEXT_FORMAT(words.text, "%s (status %lld)", known ? causes[status] : "had an RDMA error",
		    (long long)status);
	return words;
}

struct failures {
	int64_t ranks;
	size_t hosts;
	const struct nccl_host *first[MOST_HOSTS_NAMED];
	bool one_peer; /* every failure names the same address */
	char nics[MESSAGE_SIZE / 2];
	bool nics_are_named; /* by the errors, as against merely in use */
};

static void add_nics(struct failures *failures, const char *names)
{
	struct note copy;

	TEXT_COPY(copy.text, names);
	for (char *rest = copy.text, *name; (name = strsep(&rest, " "));)
		if (name[0] && !text_has_word(failures->nics, ", ", name))
			TEXT_APPEND(failures->nics, "%s%s", failures->nics[0] ? ", " : "", name);
}

static struct failures gather(const struct benchmarks *all)
{
	struct failures failures = { .one_peer = true };

	LIST_EACH (nccl_host, &all->nccl_hosts) {
		if (!nccl_host->failed_devices)
			continue;
		if (failures.hosts < MOST_HOSTS_NAMED)
			failures.first[failures.hosts] = nccl_host;
		failures.hosts++;
		failures.ranks += __builtin_popcountll(nccl_host->failed_devices);
		failures.one_peer &= nccl_host->peer[0] && !nccl_host->many_peers &&
				     strcmp(nccl_host->peer, failures.first[0]->peer) == 0;
		add_nics(&failures, nccl_host->named);
	}
	failures.nics_are_named = failures.nics[0];
	LIST_EACH (nccl_host, &all->nccl_hosts)
		if (nccl_host->failed_devices && !failures.nics_are_named)
			add_nics(&failures, nccl_host->nics);
	return failures;
}

static const char *host_at(const struct benchmarks *all, const char *address)
{
	LIST_EACH (nccl_host, &all->nccl_hosts)
		if (strcmp(nccl_host->address, address) == 0)
			return nccl_host->name;
	return address;
}

static bool is_mutual(const struct failures *failures)
{
	const struct nccl_host *a = failures->first[0];
	const struct nccl_host *b = failures->first[1];

	return failures->hosts == 2 && a && b && a->peer[0] && strcmp(a->peer, b->address) == 0 &&
	       b->peer[0] && strcmp(b->peer, a->address) == 0;
}

/* A flush only follows another error. */
static int64_t leading_status(uint32_t statuses)
{
	const uint32_t causes = statuses & ~(1U << FLUSHED);

	if (statuses & 1U << RETRIES_EXCEEDED)
		return RETRIES_EXCEEDED;
	return __builtin_ctz(causes ? causes : statuses);
}

struct note completions_describe(const struct benchmarks *all)
{
	const struct failures failures = gather(all);
	const struct collective_run *run =
		all->collectives.count ? &all->collectives.items[all->collectives.count - 1] : NULL;
	struct note out = { "" };

	if (!all->statuses || !failures.hosts)
		return out;
	TEXT_APPEND(out.text, "%s%lld rank%s on ",
		    run && run->ranks == failures.ranks && run->ranks > 1 ? "all " : "",
		    (long long)failures.ranks, failures.ranks == 1 ? "" : "s");
	if (failures.hosts > MOST_HOSTS_NAMED)
		TEXT_APPEND(out.text, "%zu hosts", failures.hosts);
	else
		TEXT_APPEND(out.text, "%s%s%s", failures.first[0]->name,
			    failures.first[1] ? " and " : "",
			    failures.first[1] ? failures.first[1]->name : "");
	TEXT_APPEND(out.text, " %s", completion_words(leading_status(all->statuses)).text);
	if (is_mutual(&failures))
		TEXT_APPEND(out.text, " in both directions");
	else if (failures.one_peer)
		TEXT_APPEND(out.text, " with %s", host_at(all, failures.first[0]->peer));
	if (run && !run->rows.count)
		TEXT_APPEND(out.text, " before any result");
	if (failures.nics[0])
		TEXT_APPEND(out.text, ", over %s", failures.nics);
	if (is_mutual(&failures))
		TEXT_APPEND(out.text, "; neither host is singled out");
	return out;
}

void completions_advise(struct facts *facts)
{
	const struct benchmarks *all = &facts->benchmarks;
	const struct failures failures = gather(all);

	if (all->statuses & 1U << PROTECTION)
		facts_note(facts,
			   "status 4 is usually PCIe ACS; 'gpu-nhc check' shows it as pci.acs");
	if (!(all->statuses & 1U << RETRIES_EXCEEDED))
		return;
	if (failures.hosts > 1 && failures.one_peer)
		facts_note(facts, "every timeout is with %s, so start there",
			   host_at(all, failures.first[0]->peer));
	else
		facts_note(facts, "the ranks connected over TCP; an RDMA timeout can be caused by "
				  "either end, or by the path");
	facts_note(facts, "next, on each host: check the ports' state, subnet and partition key");
	facts_note(facts,
		   "then run ib_write_bw between the hosts on %s%s, between same-named NICs and "
		   "between different ones",
		   failures.nics[0] ? "" : "each HCA", failures.nics);
	facts_note(facts, "then try each host with a third, as 'gpu-nhc fleet sweep' does");
}
