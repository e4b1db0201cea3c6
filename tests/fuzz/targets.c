/* What is parsed is also judged and reported, and the report must be printable. */
#include <string.h>

#include "base/duration.h"
#include "base/hostlist.h"
#include "base/lines.h"
#include "base/size.h"
#include "check/job_log.h"
#include "cluster/node.h"
#include "config/plugin_arguments.h"
#include "fuzz.h"
#include "model/routes.h"
#include "parse/format.h"
#include "parse/gpu_metrics.h"
#include "parse/job_gres.h"
#include "parse/job_log.h"
#include "parse/kmsg.h"
#include "parse/nccl_text.h"
#include "parse/perftest.h"
#include "parse/saved_text.h"
#include "parse/table_text.h"
#include "report/explanation_report.h"
#include "report/reason.h"
#include "report/report.h"
#include "state/job_record.h"
#include "state/state_json.h"
#include "survey/saved_files.h"

#include "../../nhc/fleet/history.h"

static struct error err;

static void require_printable(json_t *document)
{
	char *text = must_allocate(json_dumps(document, JSON_ENSURE_ASCII));

	for (const char *at = text; (at = strchr(at, '\\')); at += 2)
		if (!strchr("\\\"", at[1]))
			abort();
	free(text);
	json_decref(document);
}

static void report(struct facts *facts, struct findings *findings)
{
	require_printable(report_to_json(&(struct report){ "n1", facts, findings, check_names() }));
	LIST_FREE(findings);
	facts_free(facts);
}

static void judge(struct facts *facts)
{
	const struct state no_history = { 0 };
	struct evidence evidence = setup_evidence(fuzz_setup, facts, &no_history);
	struct findings findings = { 0 };

	routes_plan(facts);
	facts_order_gpus(facts, true);
	evidence.from_file = true;
	checks_run(&evidence, &findings);
	checks_correlate(&evidence, &findings);
	report(facts, &findings);
}

static void feed(const struct input *input, line_handler *handle, void *context)
{
	struct lines lines = { .handle = handle, .context = context };

	if (lines_feed(&lines, input->text, input->length, &err) == 0)
		lines_finish(&lines, &err);
	lines_free(&lines);
}

struct formatting {
	struct parse_context context;
	struct parser parser;
};

static int take_format_line(void *context, char *line, size_t length, struct error *why UNUSED)
{
	struct formatting *formatting = context;

	line_clean(line, length);
	line = line_squeeze(line);
	if (line[0])
		formatting->parser.format->line(&formatting->context, formatting->parser.state,
						line);
	return 0;
}

void fuzz_format(const struct input *input, const char *name)
{
	struct facts facts = { 0 };
	struct formatting formatting = { { &facts, &fuzz_setup->rules, &fuzz_setup->counter_rules,
					   "eth0" } };

	parser_start(&formatting.parser, format_named(name), &formatting.context);
	feed(input, take_format_line, &formatting);
	parser_finish(&formatting.parser, &formatting.context);
	judge(&facts);
}

static void report_explanation(struct explanation *explanation)
{
	const struct report about = { .checks = check_names() };
	char *text = NULL;
	size_t size = 0;
	FILE *out = must_allocate(open_memstream(&text, &size));

	require_printable(explanation_to_json(explanation, about));
	explanation_print(explanation, about, out);
	fclose(out);
	for (size_t i = 0; i < size; i++)
		if (text[i] != '\n' && (text[i] < ' ' || text[i] > '~'))
			abort();
	free(text);
}

/* With nvidia-smi's XML, many hosts, and the switching between formats. */
static void explain(const struct input *input)
{
	struct explanation explanation = { 0 };

	if (saved_files_explain((char *const[]){ (char *)input->path, NULL }, fuzz_setup,
				&explanation, &err) == 0)
		report_explanation(&explanation);
	explanation_free(&explanation);
}

static int take_bare_line(void *context UNUSED, struct bare_line *line, struct error *why UNUSED)
{
	if (strlen(line->text) != line->length)
		abort();

	const char separator = table_separator(line->text);

	table_to_csv(line->text, (char)(separator ? separator : ';'));
	return 0;
}

static void wrappers(const struct input *input)
{
	struct wrappers unwrapping = { take_bare_line };

	feed(input, wrappers_line, &unwrapping);
	wrappers_free(&unwrapping);
}

static struct prefilter job_literals;

static int take_job_line(void *context, struct bare_line *line, struct error *why UNUSED)
{
	static struct position position = { "log" };

	position.line = ++position.order;
	job_text_line(context, line, prefilter_search(&job_literals, line->text, line->length),
		      &position);
	return 0;
}

static void job_log(const struct input *input)
{
	struct explanation explanation = { 0 };
	struct job_text text = { &explanation.job, job_rules_builtin() };
	struct wrappers unwrapping = { take_job_line, &text };

	if (!job_literals.count)
		job_text_fill_prefilter(&text, &job_literals);
	feed(input, wrappers_line, &unwrapping);
	explanation.verdict = job_log_judge(&explanation.job);
	*LIST_APPEND(&explanation.findings) = job_log_finding(&explanation.verdict);
	report_explanation(&explanation);
	wrappers_free(&unwrapping);
	job_text_free(&text);
	explanation_free(&explanation);
}

static int take_manager_line(void *context, char *line, size_t length, struct error *why UNUSED)
{
	struct saved_text *text = context;

	line_clean(line, length);
	fabric_manager_line(&text->manager, &text->log, line_squeeze(line));
	return 0;
}

static void fabric_manager(const struct input *input)
{
	static struct prefilter starts;
	struct facts facts = { 0 };
	struct saved_text text;

	if (!starts.count)
		kernel_log_fill_prefilter(&starts, &fuzz_setup->rules);
	saved_text_init(&text, &(struct parse_context){ &facts, &fuzz_setup->rules }, &starts);
	feed(input, take_manager_line, &text);
	saved_text_finish(&text);
	judge(&facts);
}

static void benchmarks(const struct input *input)
{
	struct facts facts = { 0 };

	feed(input, nccl_text_line, &(struct nccl_text){ &facts.benchmarks });
	feed(input, perftest_line, &(struct perftest_text){ &facts.benchmarks });
	judge(&facts);
}

static void gpu_metrics(const struct input *input)
{
	unsigned char *exact = must_allocate(malloc(input->length + !input->length));

	gpu_metrics_parse(memcpy(exact, input->text, input->length), input->length,
			  &(struct gpu_health){ 0 });
	free(exact);
}

static int take_kmsg_line(void *facts, char *line, size_t length UNUSED, struct error *why UNUSED)
{
	struct kmsg_record record;

	if (kmsg_parse_record(line, &record))
		kmsg_judge_record(&record, &fuzz_setup->rules, facts);
	return 0;
}

static void kmsg(const struct input *input)
{
	struct facts facts = { 0 };

	feed(input, take_kmsg_line, &facts);
	judge(&facts);
}

struct slurm_texts {
	struct gres_conf conf;
	struct job_gres gres;
	struct slurm_node node;
};

static int take_slurm_line(void *context, char *line, size_t length UNUSED,
			   struct error *why UNUSED)
{
	struct slurm_texts *texts = context;
	char *copies[] = { must_allocate(strdup(line)), must_allocate(strdup(line)),
			   must_allocate(strdup(line)) };

	gres_conf_line(&texts->conf, copies[0]);
	job_gres_parse(&texts->gres, copies[1]);
	slurm_node_parse_line(&texts->node, line);
	slurm_node_parse_row(&texts->node, copies[2]);
	slurm_node_has_registration_reason(&texts->node);
	reason_mark(texts->node.reason, reason_read_marks(texts->node.reason));
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
		free(copies[i]);
	return 0;
}

static void slurm(const struct input *input)
{
	struct slurm_texts texts = { .conf.node = "n1" };

	feed(input, take_slurm_line, &texts);
	job_gres_parse_json(&texts.gres, input->text, 7, "n1");
	LIST_FREE(&texts.conf.files);
	LIST_FREE(&texts.gres);
}

static void config(const struct input *input)
{
	static struct config parsed;

	config_load(&parsed, &(struct config_overrides){ .file = input->path, .node = "n1" }, &err);
	config_free(&parsed);
}

static void tables(const struct input *input)
{
	json_t *document = json_loads(input->text, 0, NULL);
	struct counter_rules counters;
	struct kernel_rules rules;
	struct platforms platforms;
	struct catalog catalog;

	kernel_rules_init(&rules, json_incref(json_object_get(document, "entries")), true, &err);
	kernel_rules_free(&rules);
	counter_rules_load(&counters, input->path, &err);
	counter_rules_free(&counters);
	platforms_load(&platforms, input->path, &err);
	platforms_free(&platforms);
	catalog_load(&catalog, input->path, "", &err);
	catalog_free(&catalog);
	json_decref(document);
}

static void stored(const struct input *input)
{
	json_t *document = json_loads(input->text, 0, NULL);
	struct job_record record = { .refused = false };
	struct state state = { 0 };
	struct facts facts = { 0 };

	if (state_from_json(&state, document, &err) == 0)
		require_printable(state_to_json(&state));
	if (job_record_from_json(&record, document, &err) == 0)
		require_printable(job_record_to_json(&record));
	facts_merge_json(&facts, document, &err);
	judge(&facts);
	job_record_free(&record);
	state_free(&state);
	json_decref(document);
}

static void fleet_reports(const struct input *input)
{
	struct fleet fleet = { .setup = fuzz_setup };

	fleet_read_file(&fleet, input->path, &err);
	fleet_free(&fleet);
}

/* As sacctmgr's events, and as a job's comment. */
static void fleet_events(const struct input *input)
{
	struct fleet_history history = { .period = { 1772323200, 1774742400 },
					 .jobs = json_object(),
					 .parts = json_object() };
	struct event_text text = { .utc = true };

	feed(input, event_text_line, &text);
	node_events_parse(&history.events, &text, "events", &err);
	outages_from_events(&history.outages, &history.events, history.period);
	history_add_commented_job(&history, &(struct commented_job){ 7, "user", input->text });
	history_add_marked_jobs(&history);
	history_add_named_parts(&history);
	require_printable(history_to_json(&history, true));
	words_free(&text.lines);
	node_events_free(&history.events);
	LIST_FREE(&history.outages);
	json_decref(history.jobs);
	json_decref(history.parts);
}

static int take_value(void *context UNUSED, char *line, size_t length UNUSED, struct error *why)
{
	struct plugin_arguments arguments;
	struct pci_address address;
	int64_t number = 0;

	if (hostlist_validate(line, why) == 0)
		hostlist_has(line, "gpu007");
	duration_parse(line, &number);
	size_parse(line, &number);
	pci_parse(line, &address);
	plugin_arguments_read(&arguments, 1, &line, why);
	return 0;
}

static void values(const struct input *input)
{
	feed(input, take_value, NULL);
}

const struct target targets[] = {
	{ "explain", explain },
	{ "wrappers", wrappers },
	{ "job-log", job_log },
	{ "fabric-manager", fabric_manager },
	{ "benchmarks", benchmarks },
	{ "gpu-metrics", gpu_metrics },
	{ "kmsg", kmsg },
	{ "slurm", slurm },
	{ "config", config },
	{ "tables", tables },
	{ "stored", stored },
	{ "fleet-events", fleet_events },
	{ "fleet-reports", fleet_reports },
	{ "values", values },
	{ NULL },
};
