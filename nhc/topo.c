#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "check/check.h"
#include "command.h"
#include "enforce/enforce.h"
#include "report/table.h"
#include "survey/saved_files.h"

/* What is shown of one function of the tree. */
struct branch {
	struct device device;
	const struct link *link;
	enum status status;
	char marks[MESSAGE_SIZE]; /* the checks that it does not pass */
};

static struct branch describe(const struct report *report, const struct hop *hop)
{
	struct branch branch = { .device = facts_device(report->facts, hop->kind, hop->pci) };

	if (hop->kind == DEVICE_SWITCH && !hop->lower_end)
		TEXT_COPY(branch.device.name, hop->parent.known ? "port" : "root port");
	LIST_EACH (link, &report->facts->links)
		if (pci_same(link->pci, hop->pci))
			branch.link = link;
	LIST_EACH (finding, report->findings) {
		if (finding->status == STATUS_OK || !pci_same(finding->device.pci, hop->pci) ||
		    text_has_word(branch.marks, " ", finding->check))
			continue;
		TEXT_APPEND(branch.marks, " %s", finding->check);
		if (finding->status > branch.status)
			branch.status = finding->status;
	}
	return branch;
}

static struct note spell_link(const struct link *link)
{
	struct note out = { "" };

	if (link && fact_measured(link->width))
		TEXT_APPEND(out.text, "x%lld ", (long long)link->width.value);
	if (link && fact_measured(link->speed_mts))
		TEXT_APPEND(out.text, "%g GT/s", (double)link->speed_mts.value / 1000);
	return out;
}

/* The next child of `parent` in PCI order; of an unknown parent, the next top of the tree. */
static const struct hop *next_child(const struct facts *facts, struct pci_address parent,
				    const struct hop *after)
{
	const struct hop *next = NULL;

	LIST_EACH (hop, &facts->hops)
		if (pci_compare(hop->parent, parent) == 0 &&
		    (!after || pci_compare(hop->pci, after->pci) > 0) &&
		    (!next || pci_compare(hop->pci, next->pci) < 0))
			next = hop;
	return next;
}

static void add_branches(struct libscols_table *table, const struct report *report,
			 struct pci_address parent, struct libscols_line *parent_line)
{
	for (const struct hop *hop = NULL; (hop = next_child(report->facts, parent, hop));) {
		struct libscols_line *line = table_add_line(table, parent_line);
		const struct branch branch = describe(report, hop);
		struct note health;

		TEXT_FORMAT(health.text, "%s:%s", status_names[branch.status], branch.marks);
		table_set_text(line, 0, pci_format(hop->pci).text);
		table_set_text(line, 1, branch.device.name);
		table_set_text(line, 2, spell_link(branch.link).text);
		table_set_text(line, 3, branch.marks[0] ? health.text : "");
		add_branches(table, report, hop->pci, line);
	}
}

static void print_distances(const struct facts *facts, const struct tally *nics, size_t count)
{
	const char *headings[MOST_TALLIES + 3] = { "GPU", "NUMA" };

	for (size_t i = 0; i < count; i++)
		headings[i + 2] = nics[i].name;

	struct libscols_table *table = table_create(headings, " ", false, stdout);

	LIST_EACH (gpu, &facts->gpus) {
		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, gpu_device(gpu).name);
		table_set_number(line, 1, gpu->numa);
		for (size_t i = 0; i < count; i++) {
			const struct fact distance = tallies_get(&gpu->distances, nics[i].name);

			table_set_text(line, i + 2,
				       fact_measured(distance) ? affinity_names[distance.value]
							       : "");
		}
	}
	table_finish(table);
}

/* In as many tables as it takes to fit the page. */
static void print_matrix(const struct facts *facts)
{
	const size_t room = PAGE_WIDTH - strlen("gpu10 NUMA");
	struct tallies nics = { 0 };
	size_t first = 0;
	size_t width = 0;

	LIST_EACH (gpu, &facts->gpus)
		for (size_t i = 0; i < gpu->distances.count; i++)
			tallies_set(&nics, gpu->distances.items[i].name, fact_of(true));
	for (size_t i = 0; i < nics.count; i++) {
		const size_t needed = 1 + strlen(nics.items[i].name);

		if (width + needed > room) {
			print_distances(facts, nics.items + first, i - first);
			putchar('\n');
			first = i;
			width = 0;
		}
		width += needed;
	}
	print_distances(facts, nics.items + first, nics.count - first);
}

static void print_topology(const struct report *report)
{
	static const char *const headings[] = { "PCI", "DEVICE", "LINK", "FAULTS", NULL };
	struct libscols_table *table = table_create(headings, "  ", true, stdout);

	add_branches(table, report, (struct pci_address){ 0 }, NULL);
	table_finish(table);
	if (report->facts->hops.count && report->facts->gpus.count)
		putchar('\n');
	if (!report->facts->hops.count && !report->facts->gpus.count)
		puts("there is no GPU or RDMA NIC");
	print_matrix(report->facts);
	output_footnotes(report);
}

static json_t *branch_to_json(const struct report *report, const struct hop *hop)
{
	const struct branch branch = describe(report, hop);
	json_t *object =
		must_allocate(json_pack("{ss ss ss}", "pci", pci_format(hop->pci).text, "device",
					branch.device.name, "status", status_names[branch.status]));

	if (hop->parent.known)
		json_object_set_new(object, "parent", json_string(pci_format(hop->parent).text));
	if (branch.link && fact_measured(branch.link->width))
		json_object_set_new(object, "width", json_integer(branch.link->width.value));
	if (branch.link && fact_measured(branch.link->speed_mts))
		json_object_set_new(object, "speed_mts",
				    json_integer(branch.link->speed_mts.value));
	return object;
}

static int show(struct report report, const struct invocation *invocation)
{
	report.checks = check_names();
	if (invocation->json) {
		json_t *document = report_to_json(&report);

		json_object_set_new(document, "tree", json_array());
		LIST_EACH (hop, &report.facts->hops)
			codec_append(document, "tree", branch_to_json(&report, hop));
		output_json(document);
	} else {
		print_topology(&report);
	}
	return report_exit_status(findings_status(report.findings));
}

int command_topo(struct setup *setup, const struct invocation *invocation)
{
	struct outcome outcome = { 0 };
	struct report report = { invocation->overrides.node, &outcome.survey.facts,
				 &outcome.findings };
	struct error err;
	int status = EXIT_USAGE;

	if (!invocation->operands[0]) {
		enforce_inspect(setup, (struct survey_request){ .devices_only = true }, &outcome);
		report.node = setup->config.node;
	}
	if (invocation->operands[0] &&
	    saved_files_judge(invocation->operands, setup, &outcome.survey.facts, &outcome.findings,
			      &err) < 0)
		log_error("%s", err.text);
	else
		status = show(report, invocation);
	outcome_free(&outcome);
	return status;
}
