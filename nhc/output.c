#include <stdio.h>

#include "check/check.h"
#include "command.h"
#include "report/report_text.h"

void output_json(json_t *document)
{
	json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	putchar('\n');
	json_decref(document);
}

int output_report(struct report report, const struct invocation *invocation)
{
	report.checks = check_names();
	report.brief = !invocation->verbose;
	if (invocation->json)
		output_json(report_to_json(&report));
	else
		report_print(&report, stdout);
	return report_exit_status(findings_status(report.findings));
}

void output_footnotes(const struct report *report)
{
	if (findings_status(report->findings) != STATUS_OK || report->facts->notes.count)
		putchar('\n');
	report_print_findings(report, stdout);
	report_print_notes(report, stdout);
}
