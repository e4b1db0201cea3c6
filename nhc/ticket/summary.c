/* The page that a technician reads first. It names no user. */
#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/text.h"
#include "ticket.h"

#define FINDINGS_SHOWN 5
#define EVENTS_SHOWN 8

static void print_field(const char *label, const char *value, FILE *out)
{
	if (value[0])
		fprintf(out, "%-12s%s\n", label, value);
}

static void append(struct note *note, const char *label, const char *value)
{
	if (value[0])
		TEXT_APPEND(note->text, "%s%s%s", note->text[0] ? ", " : "", label, value);
}

static void print_node(const struct ticket *ticket, FILE *out)
{
	const struct facts *facts = &ticket->outcome.survey.facts;
	const struct slurm_node *node = &ticket->standing.node;
	struct dmi_text serials = dmi_describe_serials(&ticket->dmi);
	struct note software = { "" };

	if (geteuid() != 0)
		TEXT_APPEND(serials.text, "; only root may read them");
	append(&software, "kernel ", facts_detail(facts, "host.kernel"));
	append(&software, "driver ", facts->host.driver_version);
	append(&software, "amdgpu ", facts_detail(facts, "versions.amdgpu"));
	append(&software, "OFED ", facts_detail(facts, "versions.ofed"));
	fprintf(out, "%s: %s, at %s\n\n", ticket->setup->config.node,
		status_names[findings_status(&ticket->outcome.findings)],
		moment_format(ticket->time).text);
	print_field("machine:", dmi_describe_model(&ticket->dmi).text, out);
	print_field("serials:", serials.text, out);
	print_field("software:", software.text, out);
	if (node->known)
		print_field("slurm:",
			    node->down      ? "down"
			    : node->drained ? "drained"
					    : "in service",
			    out);
	if (node->known && (node->drained || node->down))
		print_field("reason:", node->reason, out);
}

static void print_part(const struct facts *facts, const struct device *device, FILE *out)
{
	const struct gpu *gpu = device->pci.known ? facts_find_gpu(facts, device->pci) : NULL;
	const struct port *nic = device->pci.known ? facts_find_nic(facts, device->pci) : NULL;
	struct note part = { "" };
	struct note place = { "" };

	if (gpu || nic) {
		append(&part, "serial ", device->serial[0] ? device->serial : "not known");
		append(&part, "", gpu ? gpu->model : nic->model);
		append(&part, "firmware ", gpu ? gpu->firmware : nic->firmware);
	} else {
		append(&part, "serial ", device->serial);
	}
	append(&place, "slot ", device->slot);
	if (fact_measured(device->module))
		TEXT_APPEND(place.text, "%smodule %lld", place.text[0] ? ", " : "",
			    (long long)device->module.value);
	print_field("  part:", part.text, out);
	print_field("  id:", device->part, out);
	print_field("  place:", place.text, out);
}

static void print_finding(const struct ticket *ticket, const struct finding *finding, FILE *out)
{
	fprintf(out, "\n%s %s: %s\n", status_names[finding->status], finding->check,
		reason_describe(finding).text);
	print_part(&ticket->outcome.survey.facts, &finding->device, out);
	LIST_EACH (fault, &ticket->standing.state.faults)
		if (finding_same_subject(&fault->finding, finding)) {
			print_field("  since:", moment_format(fault->since).text, out);
			break;
		}
}

/* Its status; what is broken comes before the other failures. */
static int rank_of(const struct finding *finding)
{
	return (int)finding->status +
	       (finding->status == STATUS_FAIL && finding->severity == SEVERITY_BROKEN);
}

static void print_findings(const struct ticket *ticket, FILE *out)
{
	const struct findings *findings = &ticket->outcome.findings;
	size_t count = 0;

	for (int rank = STATUS_FAIL + 1; rank > STATUS_OK; rank--)
		LIST_EACH (finding, findings)
			if (rank_of(finding) == rank && !findings_explain(findings, finding) &&
			    count++ < FINDINGS_SHOWN)
				print_finding(ticket, finding, out);
	if (!count)
		fputs("\nNo check finds a fault now.\n", out);
	if (count > FINDINGS_SHOWN)
		fprintf(out, "\nreport.txt has %zu more.\n", count - FINDINGS_SHOWN);
}

static void print_history(const struct standing *standing, FILE *out)
{
	const struct events *history = &standing->history;
	const size_t first = history->count > EVENTS_SHOWN ? history->count - EVENTS_SHOWN : 0;

	if (standing->history_trouble.text[0])
		fprintf(out, "\nhistory: not known: %s\n", standing->history_trouble.text);
	else if (first)
		fprintf(out, "\nhistory, the last %d of %zu events:\n", EVENTS_SHOWN,
			history->count);
	else
		fprintf(out, "\nhistory:%s\n", history->count ? "" : " none");
	for (size_t i = first; i < history->count; i++) {
		const struct event *event = &history->items[i];

		fprintf(out, "  %s  ", moment_format(event->time).text);
		if (event->user[0])
			fprintf(out, "job %lld was hit %s%s\n", (long long)event->job.value,
				event->device[0] ? "on " : "", event->device);
		else
			fprintf(out, "%s\n", event->text);
	}
}

void ticket_print_summary(const struct ticket *ticket, FILE *out)
{
	print_node(ticket, out);
	print_findings(ticket, out);
	print_history(&ticket->standing, out);
	fprintf(out, "\nin %s, from gpu-nhc " PACKAGE_VERSION ":\n", ticket->name);
	LIST_EACH (line, &ticket->contents)
		fprintf(out, "  %s\n", line->text);
}
