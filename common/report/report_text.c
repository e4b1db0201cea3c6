#include "report/report_text.h"

#include <string.h>

#include "base/size.h"
#include "base/text.h"
#include "report/colour.h"
#include "report/reason.h"
#include "report/table.h"

#define MOST_NICS_NAMED 2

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
	fputs(colour_status(findings_status(report->findings), 0, out).text, out);
	if (fact_measured(facts->host.bus_listed))
		fprintf(out, " (%zu GPU%s, %zu RDMA port%s)", gpus, text_plural(gpus), ports,
			text_plural(ports));
	fputc('\n', out);
}

static void print_part(const struct device *device, int indent, FILE *out)
{
	struct note part = { "" };

	if (device->serial[0])
		TEXT_APPEND(part.text, ", serial %s", device->serial);
	if (device->slot[0])
		TEXT_APPEND(part.text, ", slot %s", device->slot);
	if (fact_measured(device->module))
		TEXT_APPEND(part.text, ", module %lld", (long long)device->module.value);
	if (part.text[0])
		fprintf(out, "%*spart:%s\n", indent, "", part.text + 1);
}

static void print_finding(const struct finding *finding, int status_width, int check_width,
			  const struct report *report, FILE *out)
{
	const int indent = status_width + check_width + 3 * (int)strlen("  ");
	/* The others name the devices in their own words. */
	const bool lists =
		finding->device.kind == DEVICE_SWITCH || strncmp(finding->check, "pci.", 4) == 0;

	fprintf(out, "  %s  %-*s  %s", colour_status(finding->status, status_width, out).text,
		check_width, finding->check, reason_describe(finding).text);
	for (size_t i = 0;
	     lists && strcmp(finding->check, SWITCH_CHECK) != 0 && i < finding->affects.count; i++)
		fprintf(out, "%s %s", i ? "" : "; affects",
			facts_device(report->facts, DEVICE_PCI, finding->affects.members[i]).name);
	fputc('\n', out);
	if (finding->status == STATUS_FAIL)
		print_part(&finding->device, indent, out);
	LIST_EACH (symptom, report->findings) {
		if (finding_explains(finding, symptom)) {
			fprintf(out, "%*s%s %s\n", indent, "", symptom->device.name,
				symptom->message);
			print_part(&symptom->device, indent + 2, out);
		}
	}
}

void report_print_findings(const struct report *report, FILE *out)
{
	size_t width = 0;
	int status_width = (int)strlen("fail");

	LIST_EACH (finding, report->findings) {
		if (finding->status != STATUS_OK && strlen(finding->check) > width)
			width = strlen(finding->check);
		if (finding->status == STATUS_UNKNOWN)
			status_width = (int)strlen("unknown");
	}
	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--)
		LIST_EACH (finding, report->findings)
			if (finding->status == status &&
			    !findings_explain(report->findings, finding))
				print_finding(finding, status_width, (int)width, report, out);
}

static void print_gpus(const struct facts *facts, FILE *out)
{
	static const char *const headings[] = { "GPU",  "PCI",  "MINOR",        "MODEL",
						"TEMP", "NUMA", "NEAREST NICS", NULL };
	struct libscols_table *table = table_create(headings, "  ", false, out);

	LIST_EACH (gpu, &facts->gpus) {
		struct libscols_line *line = table_add_line(table, NULL);
		struct note nics = { "" };

		if (fact_measured(gpu->affinity))
			TEXT_FORMAT(nics.text, "%s %s", affinity_names[gpu->affinity.value],
				    table_nearest_nics(gpu, MOST_NICS_NAMED).text);
		table_set_text(line, 0, gpu_device(gpu).name);
		table_set_text(line, 1, pci_format(gpu->pci).text);
		table_set_number(line, 2, gpu->minor);
		table_set_text(line, 3, gpu->model);
		table_set_number(line, 4, gpu->health.temperature);
		table_set_number(line, 5, gpu->numa);
		table_set_text(line, 6, nics.text);
	}
	table_finish(table);
	fputc('\n', out);
}

static void print_collectives(const struct benchmarks *benchmarks, FILE *out)
{
	static const char *const headings[] = { "TEST",    "RANKS",      "HOSTS", "ROWS",
						"LARGEST", "BUSBW GB/S", "WRONG", NULL };
	struct libscols_table *table = table_create(headings, "  ", false, out);

	LIST_EACH (run, &benchmarks->collectives) {
		struct libscols_line *line = table_add_line(table, NULL);
		const struct cell largest = collective_largest(run);

		table_set_text(line, 0, collective_test(run));
		table_set_number(line, 1, run->ranks ? fact_of(run->ranks) : fact_absent());
		table_set_number(line, 2,
				 run->ranks ? fact_of((int64_t)run->hosts.count) : fact_absent());
		table_set_number(line, 3, fact_of((int64_t)run->rows.count));
		table_set_text(line, 4, largest.samples ? size_format(largest.bytes).text : "");
		table_set_figure(line, 5, largest.samples ? largest.median : -1);
		table_set_number(line, 6, run->wrong);
	}
	table_finish(table);
	fputc('\n', out);
}

static void print_transfers(const struct benchmarks *benchmarks, FILE *out)
{
	static const char *const headings[] = {
		"RDMA", "DEVICE", "ROWS", "LARGEST", "GBIT/S", NULL
	};
	struct libscols_table *table = table_create(headings, "  ", false, out);

	LIST_EACH (run, &benchmarks->transfers) {
		struct libscols_line *line = table_add_line(table, NULL);

		table_set_text(line, 0, run->test);
		table_set_text(line, 1, run->device);
		table_set_number(line, 2, fact_of(run->rows));
		table_set_text(line, 3, run->rows ? size_format(run->bytes).text : "");
		table_set_figure(line, 4, run->rows ? run->gbps : -1);
	}
	table_finish(table);
	fputc('\n', out);
}

static void print_versions(const struct facts *facts, FILE *out)
{
	const char *lead_in = "version:";

	LIST_EACH (detail, &facts->details) {
		if (text_after(detail->name, "versions.")) {
			fprintf(out, "%s %s %s", lead_in, text_after(detail->name, "versions."),
				detail->value);
			lead_in = ",";
		}
	}
	if (lead_in[0] == ',')
		fputc('\n', out);
}

static bool has_finding_on(const struct report *report, const char *name)
{
	LIST_EACH (finding, report->findings)
		if (finding->status != STATUS_OK && strcmp(finding->device.name, name) == 0)
			return true;
	return false;
}

static void print_cables(const struct report *report, FILE *out)
{
	LIST_EACH (interface, &report->facts->interfaces)
		if (interface->switch_name[0] &&
		    (!report->brief || has_finding_on(report, interface->name)))
			fprintf(out, "cable:   %s to %s, port %s\n", interface->name,
				interface->switch_name, interface->switch_port);
}

void report_print_notes(const struct report *report, FILE *out)
{
	LIST_EACH (note, &report->facts->notes)
		fprintf(out, "note:    %s\n", note->text);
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

/* Nobody expects a test's output to show the node's other checks. */
static bool shows_skipped(const struct report *report)
{
	return !benchmarks_any(&report->facts->benchmarks) || report->facts->gpus.count;
}

static void print_counts(const struct report *report, FILE *out)
{
	static const struct {
		int status;
		const char *word;
	} groups[] = { { STATUS_FAIL, "failed" },
		       { STATUS_UNKNOWN, "unknown" },
		       { STATUS_WARN, "warned" },
		       { STATUS_OK, "passed" },
		       { -1, "skipped" } };
	struct note counts = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		size_t count = 0;

		for (const char *const *check = report->checks; *check; check++)
			count += report_check_status(report, *check) == groups[i].status;
		if (groups[i].status == STATUS_OK ||
		    (count && (groups[i].status >= 0 || shows_skipped(report))))
			TEXT_APPEND(counts.text, "%s%zu %s", counts.text[0] ? ", " : "", count,
				    groups[i].word);
	}
	fprintf(out, "checks:  %s%s\n", counts.text, report->brief ? " (see --verbose)" : "");
}

void report_print(const struct report *report, FILE *out)
{
	const struct benchmarks *benchmarks = &report->facts->benchmarks;

	print_headline(report, out);
	report_print_findings(report, out);
	if (!report->brief || findings_status(report->findings) != STATUS_OK ||
	    benchmarks_any(benchmarks))
		fputc('\n', out);
	if (!report->brief && report->facts->gpus.count)
		print_gpus(report->facts, out);
	if (benchmarks->collectives.count)
		print_collectives(benchmarks, out);
	if (benchmarks->transfers.count)
		print_transfers(benchmarks, out);
	print_counts(report, out);
	if (!report->brief) {
		print_checks(report, "passed:", STATUS_OK, out);
		if (shows_skipped(report))
			print_checks(report, "skipped:", -1, out);
		print_versions(report->facts, out);
	}
	print_cables(report, out);
	report_print_notes(report, out);
	if (report->mode)
		fprintf(out, "%-8s %s\n", "slurm:", report->detail);
}
