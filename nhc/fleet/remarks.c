/* Findings on many nodes, each said once. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/host_fold.h"
#include "base/text.h"
#include "fleet.h"
#include "report/reason.h"

#define REACH_CHECK "fleet.reach"

static bool says_the_same(const struct finding *a, const struct finding *b)
{
	return strcmp(a->message, b->message) == 0 && a->status == b->status &&
	       strcmp(a->check, b->check) == 0 && strcmp(a->device.name, b->device.name) == 0 &&
	       pci_compare(a->device.pci, b->device.pci) == 0;
}

void fleet_remark(struct fleet *fleet, const char *node, const struct finding *finding)
{
	struct remark *found = NULL;

	for (size_t i = 0; !found && i < fleet->remarks.count; i++)
		if (says_the_same(&fleet->remarks.items[i].finding, finding))
			found = &fleet->remarks.items[i];
	if (!found) {
		found = LIST_APPEND(&fleet->remarks);
		found->finding = *finding;
	}
	if (node && !words_have(&found->nodes, node))
		words_add(&found->nodes, "%s", node);
}

struct finding fleet_finding(const char *check, enum status status, const char *format, ...)
{
	struct finding finding = { .status = status };
	va_list args;

	va_start(args, format);
	text_copy_formatted(finding.message, sizeof(finding.message), format, args);
	va_end(args);
	TEXT_COPY(finding.check, check);
	return finding;
}

void fleet_remark_unreached(struct fleet *fleet, const struct member *member, const char *why)
{
	const struct finding finding =
		fleet_finding(REACH_CHECK, STATUS_UNKNOWN, "not reached: %s", why);

	fleet_remark(fleet, member->name, &finding);
}

enum status fleet_status(const struct fleet *fleet)
{
	enum status worst = STATUS_OK;

	LIST_EACH (remark, &fleet->remarks)
		if (remark->finding.status > worst)
			worst = remark->finding.status;
	return worst;
}

static void add_remark(json_t *document, struct remark *remark)
{
	json_t *object = report_finding_to_json(&remark->finding);
	char *nodes = hosts_fold(&remark->nodes);

	if (nodes[0])
		json_object_set_new(object, "nodes", json_string(nodes));
	codec_append(document, "findings", object);
	LIST_EACH (node, &remark->nodes)
		if (strcmp(remark->finding.check, REACH_CHECK) == 0)
			codec_append(document, "unreached", json_string(*node));
	free(nodes);
}

json_t *fleet_to_json(struct fleet *fleet)
{
	json_t *document = must_allocate(json_pack("{si ss s[] s[]}", "schema", 1, "status",
						   status_names[fleet_status(fleet)], "findings",
						   "unreached"));

	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--)
		LIST_EACH (remark, &fleet->remarks)
			if (remark->finding.status == status)
				add_remark(document, remark);
	return document;
}

static size_t count_nodes_with(const struct fleet *fleet, enum status status)
{
	json_t *nodes = must_allocate(json_object());

	LIST_EACH (remark, &fleet->remarks)
		for (size_t i = 0; remark->finding.status == status && i < remark->nodes.count; i++)
			json_object_set_new(nodes, remark->nodes.items[i], json_true());

	const size_t count = json_object_size(nodes);

	json_decref(nodes);
	return count;
}

void fleet_print(struct fleet *fleet)
{
	const enum status status = fleet_status(fleet);
	const size_t count = count_nodes_with(fleet, status);
	const size_t all = fleet->members.count;

	printf("%s (", colour_status(status, 0, stdout).text);
	if (count)
		printf("%zu of ", count);
	printf("%zu node%s)\n", all, all == 1 ? "" : "s");
	fleet_print_remarks(fleet);
}

void fleet_print_remarks(struct fleet *fleet)
{
	for (enum status status = STATUS_FAIL; status > STATUS_OK; status--) {
		LIST_EACH (remark, &fleet->remarks) {
			char *nodes = remark->finding.status == status ? hosts_fold(&remark->nodes)
								       : NULL;

			if (nodes)
				printf("  %s  %s%s%s\n", colour_status(status, 4, stdout).text,
				       nodes, nodes[0] ? ": " : "",
				       reason_describe(&remark->finding).text);
			free(nodes);
		}
	}
}
