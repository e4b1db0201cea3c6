#include <string.h>

#include "base/host_fold.h"
#include "base/text.h"
#include "report/colour.h"
#include "report/explanation_report.h"
#include "report/reason.h"
#include "report/report_text.h"
#include "report/table.h"

#define LABEL_WIDTH 9
#define MOST_FINDINGS 8
#define MOST_NOTES 4
#define LONGEST_HOST_LIST 160

/* Words are wrapped, and stay clear of the label. */
static void print_paragraph(const char *label, const char *text, FILE *out)
{
	const size_t room = PAGE_WIDTH - LABEL_WIDTH;

	for (; *text; label = "") {
		const char *space = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
		const size_t length = space ? (size_t)(space - text) : strnlen(text, room);

		fprintf(out, "%-*s%.*s\n", LABEL_WIDTH, label, (int)length, text);
		text += length + strspn(text + length, " ");
	}
}

static void print_others(const struct job_verdict *verdict, FILE *out)
{
	const bool waited_too = verdict->first->meaning->role == ROLE_WAITED;
	struct note text = { "" };

	if (verdict->also_failed)
		TEXT_APPEND(text.text, "%zu more had an error of their own. ",
			    verdict->also_failed);
	if (verdict->waited)
		TEXT_APPEND(text.text, "%zu %s timed out or lost a peer. ", verdict->waited,
			    waited_too ? "more" : "only");
	if (verdict->silent)
		TEXT_APPEND(text.text, "Start with %s, which reported nothing",
			    sender_describe(&verdict->first_silent).text);
	if (verdict->silent > 1)
		TEXT_APPEND(text.text, ", like %zu more", verdict->silent - 1);
	print_paragraph("others:", text_trim(text.text), out);
}

static void print_job(const struct explanation *explanation, FILE *out)
{
	static const char *const causes[] = {
		[CAUSE_UNKNOWN] = "cannot be determined from this log",
		[CAUSE_PROGRAM] = "the program, or how it was started",
		[CAUSE_NETWORK] = "the network",
		[CAUSE_HARDWARE] = "the hardware",
	};
	const struct job_verdict *verdict = &explanation->verdict;
	struct note first = sender_describe(&verdict->sender);

	if (verdict->placed_by_launcher)
		TEXT_APPEND(first.text, ", says the launcher");
	TEXT_APPEND(first.text, "%s%s:", first.text[0] ? ", at " : "",
		    position_describe(&verdict->first->position, &explanation->coverage).text);
	print_paragraph("cause:", causes[verdict->first->meaning->cause], out);
	print_paragraph("first:", first.text, out);
	print_paragraph("", verdict->first->quote, out);
	print_others(verdict, out);
	print_paragraph("next:", verdict->first->meaning->advice, out);
}

/* A finding, and every host that has it. */
struct shared_finding {
	const struct finding *finding;
	struct words hosts;
};

struct shared_findings {
	LIST_OF(struct shared_finding);
	size_t left_out;
};

static void share(struct shared_findings *all, const struct finding *finding, const char *host)
{
	struct shared_finding *shared = NULL;

	LIST_EACH (earlier, all)
		if (earlier->finding->status == finding->status &&
		    finding_same_subject(earlier->finding, finding) &&
		    strcmp(earlier->finding->message, finding->message) == 0)
			shared = earlier;
	if (!shared && all->count == MOST_FINDINGS) {
		all->left_out++;
		return;
	}
	if (!shared)
		(shared = LIST_APPEND(all))->finding = finding;
	if (host && !words_have(&shared->hosts, host))
		words_add(&shared->hosts, "%s", host);
}

static struct note fold(struct words *hosts)
{
	char *folded = hosts_fold(hosts);
	struct note out;

	TEXT_FORMAT(out.text, "%.*s%s", LONGEST_HOST_LIST, folded,
		    strlen(folded) > LONGEST_HOST_LIST ? "..." : "");
	free(folded);
	words_free(hosts);
	return out;
}

static void print_findings(const struct explanation *explanation, FILE *out)
{
	struct shared_findings all = { 0 };

	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--) {
		LIST_EACH (finding, &explanation->findings)
			if (finding->status == status)
				share(&all, finding, NULL);
		LIST_EACH (node, &explanation->nodes)
			LIST_EACH (finding, &(*node)->findings)
				if (finding->status == status &&
				    !findings_explain(&(*node)->findings, finding))
					share(&all, finding, (*node)->name);
	}
	LIST_EACH (shared, &all) {
		const struct note hosts = fold(&shared->hosts);

		fprintf(out, "  %s  %s  %s%s%s\n",
			colour_status(shared->finding->status, 4, out).text, shared->finding->check,
			hosts.text, hosts.text[0] ? ": " : "",
			reason_describe(shared->finding).text);
	}
	if (all.left_out)
		fprintf(out, "  and %zu more, which --json lists\n", all.left_out);
	LIST_FREE(&all);
}

static void print_summary(const struct explanation *explanation, FILE *out)
{
	struct words sound = { 0 };
	size_t notes = 0;

	fprintf(out, "%s\n", colour_status(explanation_status(explanation), 0, out).text);
	print_findings(explanation, out);
	fputc('\n', out);
	if (explanation->verdict.first)
		print_job(explanation, out);
	/* What a host's tools showed before a job says nothing of its end. */
	LIST_EACH (node, &explanation->nodes)
		if ((*node)->name && !explanation->verdict.first &&
		    findings_status(&(*node)->findings) == STATUS_OK)
			words_add(&sound, "%s", (*node)->name);
	print_paragraph("ok:", fold(&sound).text, out);
	LIST_EACH (node, &explanation->nodes)
		LIST_EACH (note, &(*node)->facts.notes)
			if (notes++ < MOST_NOTES)
				fprintf(out, "note:    %s%s%s\n",
					(*node)->name ? (*node)->name : "",
					(*node)->name ? ": " : "", note->text);
	if (notes > MOST_NOTES)
		fprintf(out, "note:    and %zu more, which --json lists\n", notes - MOST_NOTES);
}

static void print_node(const struct explanation *explanation, struct report about, FILE *out)
{
	const struct saved_node *node = explanation->nodes.items[0];
	struct findings findings = { 0 };

	LIST_EACH (finding, &node->findings)
		*LIST_APPEND(&findings) = *finding;
	LIST_EACH (finding, &explanation->findings)
		*LIST_APPEND(&findings) = *finding;
	about.node = about.node ? about.node : node->name;
	about.facts = &node->facts;
	about.findings = &findings;
	report_print(&about, out);
	LIST_FREE(&findings);
}

void explanation_print(const struct explanation *explanation, struct report about, FILE *out)
{
	if (explanation->nodes.count == 1 && explanation->nodes.items[0]->recognised &&
	    !explanation->verdict.first)
		print_node(explanation, about, out);
	else
		print_summary(explanation, out);
	if (explanation->coverage.unread)
		fprintf(out, "note:    %s\n", coverage_describe(&explanation->coverage).text);
}
