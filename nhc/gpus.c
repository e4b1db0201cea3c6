#include <string.h>

#include "base/text.h"
#include "command.h"
#include "enforce/enforce.h"
#include "report/table.h"

/* "NVIDIA H100 80GB HBM3" is "H100 80GB". */
static struct note short_model(const char *model)
{
	const char *unbranded = text_after(model, "NVIDIA ");
	struct note name;

	TEXT_COPY(name.text, unbranded ? unbranded : model);

	char *memory_kind = strstr(name.text, " HBM");

	if (memory_kind)
		*memory_kind = '\0';
	return name;
}

static void add_line(struct libscols_table *table, const struct gpu *gpu,
		     const struct report *report)
{
	struct libscols_line *line = table_add_line(table, NULL);
	const struct gpu_health *health = &gpu->health;
	char memory[64] = "";
	size_t column = 0;

	if (fact_measured(health->memory_used_mib) && fact_measured(health->memory_total_mib))
		TEXT_FORMAT(memory, "%.1f/%.0fG", (double)health->memory_used_mib.value / 1024,
			    (double)health->memory_total_mib.value / 1024);
	table_set_text(line, column++, gpu_device(gpu).name);
	table_set_number(line, column++, gpu->gres_index);
	table_set_number(line, column++, gpu->tool_index);
	table_set_number(line, column++, gpu->cuda_ordinal);
	table_set_number(line, column++, gpu->minor);
	table_set_text(line, column++, pci_format(gpu->pci).text);
	table_set_text(line, column++, short_model(gpu->model).text);
	table_set_text(line, column++, gpu->compute_capability);
	table_set_text(line, column++, memory);
	table_set_number(line, column++, gpu->numa);
	table_set_text(line, column++, table_nearest_nics(gpu, 1).text);
	table_set_text(line, column, report_gpu_status(report, gpu));
}

static void print_table(const struct report *report)
{
	static const char *const headings[] = { "GPU", "GRES",   "SMI", "CUDA",   "MINOR",
						"PCI", "MODEL",  "CC",  "MEMORY", "NUMA",
						"NIC", "HEALTH", NULL };
	struct libscols_table *table = table_create(headings, " ", false, stdout);

	LIST_EACH (gpu, &report->facts->gpus)
		add_line(table, gpu, report);
	table_finish(table);
	if (!report->facts->gpus.count)
		printf("%s has no GPU\n", report->node);
	output_footnotes(report);
}

int command_gpus(struct setup *setup, const struct invocation *invocation)
{
	struct outcome outcome;

	enforce_inspect(setup,
			(struct survey_request){ .devices_only = true,
						 .with_gres_indexes = true,
						 .with_cuda_ordinals = true },
			&outcome);

	const struct report report = { setup->config.node, &outcome.survey.facts,
				       &outcome.findings };

	if (invocation->json)
		output_report(report, invocation);
	else
		print_table(&report);

	const int status = report_exit_status(findings_status(&outcome.findings));

	outcome_free(&outcome);
	return status;
}
