#include "check/load_rdma.h"

#include "base/text.h"
#include "check/judge.h"

/* What is left of a PCIe link's raw rate after its encoding and headers. */
#define PCIE_EFFICIENCY 0.85

double rdma_floor(const struct config *config, double rate, int64_t bytes)
{
	return bytes < RDMA_JUDGED_BYTES ? 0
					 : rate * (double)config->probe.rdma_floor_percent / 100;
}

bool rdma_port_is_testable(const struct config *config, const struct port *port)
{
	return fact_is(port->state, PORT_ACTIVE) && !port->out_of_scope &&
	       !fact_true(port->manages_switches) && port_is_watched(config, port) &&
	       /* Slingshot has no verbs, and EFA no reliable connections. */
	       text_has_word("InfiniBand Ethernet", " ", port->link_layer);
}

double rdma_expected_gbps(const struct facts *facts, const struct port *port)
{
	double gbps = (double)port->rate_mbps.value / 1000;

	LIST_EACH (link, &facts->links) {
		const struct fact lanes = fact_min(link->device_width, link->port_width);
		const struct fact speed = fact_min(link->device_speed_mts, link->port_speed_mts);
		const double most = PCIE_EFFICIENCY * (double)(lanes.value * speed.value) / 1000;

		if (pci_set_has(&link->serves, port->pci) && most > 0 && most < gbps)
			gbps = most;
	}
	return gbps;
}

static double share_of(const struct rdma_exchange *exchange, const struct measurement *measured)
{
	return exchange->expected > 0 ? measured->figure / exchange->expected : 1;
}

static const struct measurement *worst_of(const struct rdma_exchange *exchange)
{
	const struct measurement *write = &exchange->measured[RDMA_WRITE];
	const struct measurement *read = &exchange->measured[RDMA_READ];

	if (read->end != write->end)
		return read->end > write->end ? read : write;
	return share_of(exchange, read) < share_of(exchange, write) ? read : write;
}

struct measurement rdma_worst_share(const struct rdma_exchange *exchange)
{
	struct measurement worst = *worst_of(exchange);

	worst.figure = share_of(exchange, &worst);
	return worst;
}

bool rdma_has_failed(const struct config *config, const struct rdma_exchange *exchange)
{
	const struct measurement worst = rdma_worst_share(exchange);

	return worst.end == LOAD_ERROR ||
	       (worst.end == LOAD_OK && worst.figure < rdma_floor(config, 1, exchange->bytes));
}

static struct note describe(const struct rdma_exchange *exchange)
{
	const struct measurement *worst = worst_of(exchange);
	struct note words;

	if (worst->end == LOAD_OK)
		TEXT_FORMAT(words.text, "reaches %.0f of %.0f Gb/s", worst->figure,
			    exchange->expected);
	else
		TEXT_FORMAT(words.text, "%s", worst->why);
	return words;
}

void rdma_judge_port(const struct evidence *evidence, const struct port_tests *tests,
		     struct findings *findings)
{
	const struct judge judge = { evidence, check_find(RDMA_CHECK), port_device(tests->port),
				     findings };
	const struct rdma_exchange *alone = &tests->alone;

	if (tests->is_good)
		judge_pass(&judge);
	else if (tests->slow_with)
		judge_fail(&judge, "%s with each of %zu good ports", describe(tests->paired).text,
			   tests->slow_with);
	else if (rdma_has_failed(evidence->config, alone))
		judge_fail(&judge, "%s with itself", describe(alone).text);
	else if (worst_of(alone)->end == LOAD_NOT_RUN)
		judge_unknown(&judge, "%s with itself", describe(alone).text);
	else if (tests->paired)
		judge_unknown(&judge,
			      "%s with this node's other ports, but passes with itself; test its "
			      "cable with --peer",
			      describe(tests->paired).text);
	else
		judge_warn(&judge, "%s with itself; only --peer tests its cable",
			   describe(alone).text);
}

void rdma_judge_with_peer(const struct evidence *evidence, const struct port *port,
			  const char *peer, const struct rdma_exchange *exchange,
			  struct findings *findings)
{
	const struct judge judge = { evidence, check_find(RDMA_CHECK), port_device(port),
				     findings };

	if (rdma_has_failed(evidence->config, exchange))
		judge_fail(&judge, "%s with %s; either end or the path may be at fault",
			   describe(exchange).text, peer);
	else if (worst_of(exchange)->end == LOAD_NOT_RUN)
		judge_unknown(&judge, "%s with the peer", describe(exchange).text);
	else
		judge_pass(&judge);
}

void rdma_judge_serving(const struct evidence *evidence, size_t served, size_t offered,
			struct findings *findings)
{
	const struct judge judge = { evidence, check_find(RDMA_CHECK), .findings = findings };

	(served == offered ? judge_warn : judge_unknown)(
		&judge, "served %zu of %zu transfers; the verdict is the peer's", served, offered);
}
