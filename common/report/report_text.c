#include "report/report_text.h"

#include <libsmartcols.h>
#include <string.h>

#include "base/text.h"
#include "report/reason.h"

#define PAGE_WIDTH 80
#define MOST_NICS_NAMED 2

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void print_headline(const struct report *report, FILE *out)
{
	const struct facts *facts = report->facts;
	size_t gpus = 0;
	size_t ports = 0;

	LIST_EACH (gpu, &facts->gpus)
		gpus += gpu_is_present(gpu);
	LIST_EACH (port, &facts->ports)
		ports += !port->missing;
	if (report->node)
		fprintf(out, "%s: ", report->node);
	fputs(status_names[findings_status(report->findings)], out);
	if (fact_measured(facts->host.bus_listed))
		fprintf(out, " (%zu GPU%s, %zu RDMA port%s)", gpus, plural(gpus), ports,
			plural(ports));
	fputc('\n', out);
}

static void print_finding(const struct finding *finding, int check_width, const struct facts *facts,
			  FILE *out)
{
	fprintf(out, "  %-4s  %-*s  %s", status_names[finding->status], check_width, finding->check,
		reason_describe(finding).text);
	for (size_t i = 0; i < finding->affects.count; i++) {
		const struct pci_address pci = finding->affects.members[i];

		fprintf(out, "%s %s", i ? "" : "; affects",
			facts_device(facts, facts_find_gpu(facts, pci) ? DEVICE_GPU : DEVICE_NIC,
				     pci)
				.name);
	}
	fputc('\n', out);
}

static void print_findings(const struct report *report, FILE *out)
{
	size_t width = 0;

	LIST_EACH (finding, report->findings)
		if (finding->status != STATUS_OK && strlen(finding->check) > width)
			width = strlen(finding->check);
	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--)
		LIST_EACH (finding, report->findings)
			if (finding->status == status)
				print_finding(finding, (int)width, report->facts, out);
}

static void set_number(struct libscols_line *line, size_t column, struct fact fact)
{
	char text[24] = "-";

	if (fact_measured(fact))
		TEXT_FORMAT(text, "%lld", (long long)fact.value);
	scols_line_set_data(line, column, text);
}

static void add_gpu_line(struct libscols_table *table, const struct gpu *gpu,
			 const struct facts *facts)
{
	struct libscols_line *line = must_allocate(scols_table_new_line(table, NULL));
	char nics[MESSAGE_SIZE] = "-";

	if (fact_measured(gpu->affinity))
		TEXT_FORMAT(nics, "%s", affinity_names[gpu->affinity.value]);
	for (size_t i = 0; i < gpu->nics.count && i < MOST_NICS_NAMED; i++) {
		const struct port *port = facts_find_nic(facts, gpu->nics.members[i]);

		TEXT_APPEND(nics, " %s", port ? port->nic : pci_format(gpu->nics.members[i]).text);
	}
	if (gpu->nics.count > MOST_NICS_NAMED)
		TEXT_APPEND(nics, " +%zu", gpu->nics.count - MOST_NICS_NAMED);
	scols_line_set_data(line, 0, gpu_device(gpu).name);
	scols_line_set_data(line, 1, gpu->pci.known ? pci_format(gpu->pci).text : "-");
	set_number(line, 2, gpu->minor);
	scols_line_set_data(line, 3, gpu->model[0] ? gpu->model : "-");
	set_number(line, 4, gpu->health.temperature);
	set_number(line, 5, gpu->numa);
	scols_line_set_data(line, 6, nics);
}

static void print_gpus(const struct facts *facts, FILE *out)
{
	static const char *const headings[] = { "GPU",  "PCI",  "MINOR",       "MODEL",
						"TEMP", "NUMA", "NEAREST NICS" };
	struct libscols_table *table = must_allocate(scols_new_table());

	scols_table_set_stream(table, out);
	scols_table_set_column_separator(table, "  ");
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		scols_table_new_column(table, headings[i], 0, 0);
	LIST_EACH (gpu, &facts->gpus)
		add_gpu_line(table, gpu, facts);
	scols_print_table(table);
	scols_unref_table(table);
	fputc('\n', out);
}

static void print_checks(const struct report *report, const char *label, int status, FILE *out)
{
	size_t column = 0;

	for (const char *const *check = report->checks; *check; check++) {
		if (report_check_status(report, *check) != status)
			continue;
		if (column == 0 || column + 1 + strlen(*check) > PAGE_WIDTH) {
			fprintf(out, "%s%-8s", column ? "\n" : "", column ? "" : label);
			column = 8;
		}
		fprintf(out, " %s", *check);
		column += 1 + strlen(*check);
	}
	if (column)
		fputc('\n', out);
}

void report_print(const struct report *report, FILE *out)
{
	print_headline(report, out);
	print_findings(report, out);
	fputc('\n', out);
	if (report->facts->gpus.count)
		print_gpus(report->facts, out);
	print_checks(report, "passed:", STATUS_OK, out);
	print_checks(report, "skipped:", -1, out);
	LIST_EACH (note, &report->facts->notes)
		fprintf(out, "note:    %s\n", note->text);
	if (report->mode)
		fprintf(out, "%-8s %s\n", "slurm:", report->detail);
}
