/* The report to hand to a vendor: one page, with no script, that loads nothing. */
#include <string.h>

#include "base/duration.h"
#include "base/host_fold.h"
#include "html.h"

/* The rest of the findings, and the tables of more nodes than this, open with a click. */
#define FINDINGS_SHOWN 25
#define MOST_OPEN_NODES 16
#define MOST_NAMED_NODES 4

static const char style[] =
	"body{font:14px/1.45 system-ui,sans-serif;color:#1c2128;background:#fff;max-width:1180px;"
	"margin:2em auto;padding:0 1em;print-color-adjust:exact;-webkit-print-color-adjust:exact}\n"
	"h1{margin:0}h2{margin:1.6em 0 .4em;border-bottom:1px solid #d0d7de}p{margin:.4em 0}\n"
	"a{color:#0550ae}small,em,.aside{color:#57606a;font-style:normal}small{display:block}\n"
	"table{border-collapse:collapse;margin:.4em 0}.wide{overflow-x:auto}\n"
	"th,td{text-align:left;vertical-align:top;padding:2px 12px 2px 0;border-bottom:1px solid "
	"#eaeef2}\n"
	".findings{width:100%;table-layout:fixed}.findings td{overflow-wrap:anywhere}\n"
	".parts{font-size:12.5px;font-variant-numeric:tabular-nums}.parts td{white-space:nowrap}\n"
	".parts th{vertical-align:bottom}.parts th small{font-weight:400}\n"
	".ok{--ink:#1a7f37;--tint:#b4e3c0}.warn{--ink:#9a6700;--tint:#f7cd5c}\n"
	".unknown{--ink:#57606a;--tint:#8c959f}.fail{--ink:#cf222e;--tint:#cf222e}\n"
	"span[class],td[class]{color:var(--ink);font-weight:600}\n"
	".map{display:flex;flex-wrap:wrap;gap:2px;margin:.8em 0}\n"
	".map a{width:14px;height:14px;background:var(--tint);border-radius:2px}\n"
	".map .fail{border-radius:7px}\n"
	".plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,440px),1fr));"
	"gap:1.2em 2em}\n"
	"figure{margin:0;break-inside:avoid}figcaption:first-letter{text-transform:uppercase}\n"
	"svg{width:100%}svg text{font-size:11px;fill:#57606a}svg path{fill:none}\n"
	"svg .name{fill:#1c2128;paint-order:stroke;stroke:#fff;stroke-width:3px}\n"
	".grid{stroke:#e1e4e8}.median{stroke:#1c2128}.limit{stroke:#cf222e;stroke-dasharray:5 4}\n"
	".dots{stroke:#4c8dd6;stroke-linecap:round}circle{fill:var(--tint);stroke:var(--ink)}\n"
	"summary{cursor:pointer;padding:2px 0}details>div{margin:0 0 1em 1.1em}\n"
	":target{background:#fff8c5;scroll-margin-top:3em}\n";

static void print_status(enum status status, FILE *out)
{
	html_print(out, "<span class=\"%s\">%s</span>", status_names[status], status_names[status]);
}

static void print_head(const struct acceptance *acceptance, FILE *out)
{
	html_print(out,
		   "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" "
		   "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		   "<title>Acceptance test, %s</title>\n<style>\n",
		   moment_format(acceptance->started).text);
	fputs(style, out);
	html_print(out, "</style></head><body>\n");
}

static void print_verdict(const struct acceptance *acceptance, FILE *out)
{
	size_t counts[STATUS_FAIL + 1] = { 0 };

	LIST_EACH (node, &acceptance->nodes)
		counts[tested_status(node)]++;
	html_print(out, "<h1>Acceptance test: ");
	print_status(fleet_status(acceptance->fleet), out);
	html_print(
		out,
		"</h1>\n<p class=\"aside\">Started %s, took %s%s%s; gpu-nhc %s</p>\n<p>%zu node%s",
		moment_format(acceptance->started).text,
		duration_format(acceptance->ended - acceptance->started).text,
		acceptance->burn_s ? ", with a burn of " : "",
		acceptance->burn_s ? duration_format(acceptance->burn_s).text : "", PACKAGE_VERSION,
		acceptance->nodes.count, acceptance->nodes.count == 1 ? "" : "s");
	for (int status = STATUS_FAIL; status >= STATUS_OK; status--) {
		html_print(out, "%s %zu ", status == STATUS_FAIL ? ":" : ",", counts[status]);
		print_status((enum status)status, out);
	}
	html_print(out, ". An unknown node has not passed.</p>\n<div class=\"map\">");
	LIST_EACH (node, &acceptance->nodes)
		html_print(out, "<a href=\"#node%zu\" class=\"%s\" title=\"%s: %s\"></a>\n",
			   node->number, status_names[tested_status(node)], node->member->name,
			   status_names[tested_status(node)]);
	html_print(out, "</div>\n");
}

static const struct tested_node *node_named(const struct acceptance *acceptance, const char *name)
{
	return &acceptance->nodes.items[fleet_member(acceptance->fleet, name) -
					acceptance->fleet->members.items];
}

/* A few nodes get a row each, with the part's serial. */
static void print_remark(const struct acceptance *acceptance, struct remark *remark, FILE *out)
{
	const char *status = status_names[remark->finding.status];
	const struct reason words = reason_describe(&remark->finding);

	if (remark->nodes.count > MOST_NAMED_NODES) {
		char *nodes = hosts_fold(&remark->nodes);

		html_print(out, "<tr><td class=\"%s\">%s<td>%s<td>%s<td>\n", status, status, nodes,
			   words.text);
		free(nodes);
		return;
	}
	LIST_EACH (name, &remark->nodes) {
		const struct tested_node *node = node_named(acceptance, *name);
		const struct part *part = tested_part(node, remark->finding.device.name);

		html_print(out,
			   "<tr><td class=\"%s\">%s<td><a href=\"#node%zu\">%s</a><td>%s<td>%s\n",
			   status, status, node->number, *name, words.text,
			   part ? part->device.serial : "");
	}
}

static void open_findings(FILE *out)
{
	html_print(out,
		   "<table class=\"findings\"><tr><th style=\"width:6em\">Status"
		   "<th style=\"width:12em\">Nodes<th>Finding<th style=\"width:10em\">Serial\n");
}

static void print_findings(const struct acceptance *acceptance, FILE *out)
{
	const size_t total = acceptance->fleet->remarks.count;
	size_t shown = 0;

	if (!total)
		return;
	html_print(out, "<h2>Findings</h2>\n");
	open_findings(out);
	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--) {
		LIST_EACH (remark, &acceptance->fleet->remarks) {
			if (remark->finding.status != status)
				continue;
			if (shown++ == FINDINGS_SHOWN) {
				html_print(out, "</table><details><summary>%zu more</summary>",
					   total - FINDINGS_SHOWN);
				open_findings(out);
			}
			print_remark(acceptance, remark, out);
		}
	}
	html_print(out, "</table>");
	if (shown > FINDINGS_SHOWN)
		html_print(out, "</details>");
}

static void print_plots(const struct acceptance *acceptance, FILE *out)
{
	if (!acceptance->series.count)
		return;
	html_print(out,
		   "\n<h2>Figures</h2>\n<p class=\"aside\">A dot is a GPU or a rail, and for the "
		   "all-reduce a node. The solid line is the median. A dot past the dashed line is "
		   "marked, unless that figure is usual for the same place in the other nodes. The "
		   "rates are those of gpu-nhc's tests, and cannot be compared with a data "
		   "sheet.</p>\n"
		   "<div class=\"plots\">\n");
	LIST_EACH (series, &acceptance->series)
		plot_series(series, out);
	html_print(out, "</div>\n");
}

static void print_reading(const struct reading *reading, FILE *out)
{
	if (reading->mark == STATUS_OK)
		html_print(out, "<td>%s",
			   reading->known ? figure_format(reading->value).text : "-");
	else
		html_print(out, "<td class=\"%s\">%s*", status_names[reading->mark],
			   figure_format(reading->value).text);
}

static void print_headings(enum part_kind kind, FILE *out)
{
	html_print(out,
		   "<div class=\"wide\"><table class=\"parts\"><tr><th>%s<th>Serial<th>Slot"
		   "<th>PCI address<th>Firmware",
		   kind == PART_GPU ? "GPU" : "Rail");
	for (enum measure_id id = 0; id < MEASURES; id++)
		if (measures[id].of == kind)
			html_print(out, "<th>%s<small>%s</small>", measures[id].name,
				   measures[id].unit);
}

static void print_parts(const struct tested_node *node, enum part_kind kind, FILE *out)
{
	size_t count = 0;

	LIST_EACH (part, &node->parts) {
		const struct device *device = &part->device;

		if (part->kind != kind)
			continue;
		if (!count++)
			print_headings(kind, out);
		html_print(out, "\n<tr><td>%s<td>%s<td>%s<td>%s<td>%s", device->name,
			   device->serial[0] ? device->serial : device->part, device->slot,
			   pci_format(device->pci).text, part->firmware);
		for (enum measure_id id = 0; id < MEASURES; id++)
			if (measures[id].of == kind)
				print_reading(&part->readings[id], out);
	}
	if (count)
		html_print(out, "</table></div>\n");
}

static void print_node_facts(const struct tested_node *node, FILE *out)
{
	const struct member *member = node->member;
	const struct part *whole = tested_worst(node, MEASURE_ALL_REDUCE);

	html_print(out, "<p>Machine: %s. GPUs: %s x %s, driver %s.",
		   dmi_describe_model(&node->dmi).text, member->traits[TRAIT_GPUS], member->model,
		   member->traits[TRAIT_DRIVER]);
	if (whole)
		html_print(out, " All-reduce: %s%s GB/s, by %s.",
			   figure_format(whole->readings[MEASURE_ALL_REDUCE].value).text,
			   whole->readings[MEASURE_ALL_REDUCE].mark == STATUS_OK ? "" : "*",
			   node->engine);
	html_print(out, "</p>\n");
}

/* A link to the inner element opens the details around it. */
static void print_node(const struct tested_node *node, bool open, FILE *out)
{
	html_print(out, "<details%s><summary><b>%s</b> ", open ? " open" : "", node->member->name);
	print_status(tested_status(node), out);
	if (node->stage[0])
		html_print(out, " <em>%s</em>", dmi_describe_serials(&node->dmi).text);
	html_print(out, "</summary><div id=\"node%zu\">\n", node->number);
	if (node->stage[0])
		print_node_facts(node, out);
	else
		html_print(out, "<p>It was not reached, and so was not tested.</p>\n");
	LIST_EACH (finding, &node->findings) {
		html_print(out, "<p>");
		print_status(finding->status, out);
		html_print(out, " %s</p>\n", reason_describe(finding).text);
	}
	if (node->drain.text[0])
		html_print(out, "<p>The test has drained it.</p>\n");
	print_parts(node, PART_GPU, out);
	print_parts(node, PART_RAIL, out);
	html_print(out, "</div></details>\n");
}

static void print_nodes(const struct acceptance *acceptance, FILE *out)
{
	const bool few = acceptance->nodes.count <= MOST_OPEN_NODES;
	size_t printed = 0;

	html_print(out, "<h2>Nodes and serials</h2>\n");
	for (int status = STATUS_FAIL; status >= STATUS_OK; status--) {
		const size_t before = printed;
		const bool folded = !few && status == STATUS_OK;

		LIST_EACH (node, &acceptance->nodes) {
			if ((int)tested_status(node) != status)
				continue;
			if (folded && printed == before)
				html_print(
					out,
					"<details><summary><b>%zu that passed</b></summary><div>\n",
					acceptance->nodes.count - printed);
			print_node(node,
				   few || (status == STATUS_FAIL && printed < MOST_OPEN_NODES),
				   out);
			printed++;
		}
		if (folded && printed > before)
			html_print(out, "</div></details>\n");
	}
}

void acceptance_write_page(const struct acceptance *acceptance, FILE *out)
{
	print_head(acceptance, out);
	print_verdict(acceptance, out);
	print_findings(acceptance, out);
	print_plots(acceptance, out);
	print_nodes(acceptance, out);
	html_print(out, "</body></html>\n");
}
