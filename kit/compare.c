/* Our reading, between two of nvidia-smi's, so that a value which moves can be told from one that
 * is wrong. The product's parser of nvidia-smi, which stands in for NVML, is held to the first. */
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "enforce/enforce.h"
#include "kit.h"
#include "model/pcie.h"
#include "pairs.h"
#include "parse/format.h"
#include "smi.h"

#define MOST_ROUNDS 3
#define NEWEST_PCIE 7
/* What nvidia-smi prints for a value that it does not have. */
#define NO_VALUE                                                       \
	"N/A|\\[N/A\\]|*Not Supported*|*Not Available*|*Insufficient " \
	"Permissions*|*deprecated*|Not Found|Unknown"
#define FAILED_VALUE "*Unknown Error*|ERR!|*GPU requires reset*|*GPU is lost*"

/* One side's reading. A text is unreadable too if it is not understood. */
struct value {
	struct fact fact;
	char text[128];
};

enum verdict { SAME, DIFFERS, ONLY_OURS, ONLY_THEIRS, VERDICTS };

static const char *const verdict_names[] = { "same", "DIFFERS", "only gpu-nhc", "only nvidia-smi" };

struct row {
	enum verdict verdict;
	char text[512];
};

struct round {
	struct smi before;
	struct smi after;
	struct outcome ours;
	struct facts parsed;
	struct {
		LIST_OF(struct row);
	} rows;
	size_t counts[VERDICTS];
};

/* The first of the alternatives that matches, from its '=' on if it has one; or NULL. */
static const char *match(const char *alternatives, const char *text)
{
	char pattern[128];

	for (const char *at = alternatives; *at; at += *at == '|') {
		const size_t length = strcspn(at, "=|");

		TEXT_FORMAT(pattern, "%.*s", (int)length, at);
		if (fnmatch(pattern, text, FNM_CASEFOLD) == 0)
			return at + length;
		at += strcspn(at, "|");
	}
	return NULL;
}

static struct fact interpret(const struct pair *pair, const struct smi_value *said)
{
	char line[sizeof(said->name) + sizeof(": ") + sizeof(said->text)];
	const char *digits = said->text + (said->text[0] == 'P');
	int64_t number = 0;

	/* Where any word has a meaning, the value is itself the name of an error. */
	if (match(FAILED_VALUE, said->text) && !(pair->meanings && strstr(pair->meanings, "|*=")))
		return fact_unreadable();
	if (pair->kind == PAIR_TEXT)
		return fact_of(0);
	if (pair->meanings) {
		TEXT_FORMAT(line, "%s: %s", said->name, said->text);
		digits = match(pair->meanings, line);
		digits = digits ? digits + 1 : "";
	}
	return text_leading_integer(digits, &number) && number > INT32_MIN &&
			       number < INT64_MAX >> 16
		       ? fact_of(number)
		       : fact_unreadable();
}

static bool is_same_place(struct pci_address a, struct pci_address b)
{
	return a.known ? pci_same(a, b) : !b.known;
}

static struct value theirs(const struct smi *smi, struct pci_address gpu, const struct pair *pair)
{
	struct value value = { .text = "" };
	size_t terms = 0;

	LIST_EACH (said, smi) {
		if (!is_same_place(said->gpu, gpu) || !match(pair->names, said->name) ||
		    match(NO_VALUE, said->text))
			continue;

		const struct fact term = interpret(pair, said);

		if (!terms++ || !fact_measured(term) || (pair->kind == PAIR_CHOICE && term.value))
			TEXT_COPY(value.text, said->text);
		if (!fact_measured(term)) {
			value.fact = term;
			return value;
		}
		value.fact = fact_of(value.fact.value + term.value);
		if (pair->kind == PAIR_TEXT || (pair->kind == PAIR_CHOICE && term.value))
			return value;
	}
	if (pair->divisor)
		value.fact.value /= pair->divisor;
	if (terms > 1 && pair->kind != PAIR_CHOICE)
		TEXT_FORMAT(value.text, "%lld in %zu lines", (long long)value.fact.value, terms);
	return value;
}

static struct value ours(const json_t *object, const char *key, int64_t bit)
{
	const json_t *json = json_object_get(object, key);
	struct value value = { .text = "" };

	if (json_is_null(json))
		return (struct value){ fact_unreadable(), "unreadable" };

	const int64_t lowest = bit & -bit;
	const int64_t number =
		bit ? (json_integer_value(json) & bit) / lowest : json_integer_value(json);

	/* A field that the driver does not have is 0. */
	if (!json || (bit != lowest && !number))
		return value;
	value.fact = fact_of(number);
	if (json_is_integer(json))
		TEXT_FORMAT(value.text, "%lld", (long long)value.fact.value);
	else
		TEXT_COPY(value.text, json_is_string(json) ? json_string_value(json) : "set");
	return value;
}

static bool agrees(const struct pair *pair, const struct value *own, const struct value *said)
{
	if (!fact_measured(own->fact) || !fact_measured(said->fact))
		return own->fact.state == said->fact.state &&
		       (own->fact.state == FACT_ABSENT || match(FAILED_VALUE, said->text));
	return pair->kind == PAIR_TEXT ? strcmp(own->text, said->text) == 0
				       : own->fact.value == said->fact.value;
}

static bool lies_between(const struct pair *pair, struct fact own, struct fact a, struct fact b)
{
	return pair->kind == PAIR_NUMBER && fact_measured(own) && fact_measured(fact_min(a, b)) &&
	       own.value >= fact_min(a, b).value - pair->slack &&
	       own.value <= fact_max(a, b).value + pair->slack;
}

static void add_row(struct round *round, enum verdict verdict, struct pci_address gpu,
		    const char *name, const char *own, const char *said)
{
	struct row *row = LIST_APPEND(&round->rows);

	row->verdict = verdict;
	round->counts[verdict]++;
	TEXT_FORMAT(row->text, "%-15s  %-12s  %-28s  %s | %s", verdict_names[verdict],
		    gpu.known ? pci_format(gpu).text : "driver", name, own[0] ? own : "-",
		    said[0] ? said : "-");
}

static void compare_pair(struct round *round, struct pci_address gpu, const struct pair *pair,
			 const json_t *read, const json_t *parsed)
{
	const struct value own = ours(read, pair->fact, pair->bit);
	const struct value from_text = ours(parsed, pair->fact, pair->bit);
	const struct value before = theirs(&round->before, gpu, pair);
	const struct value after = theirs(&round->after, gpu, pair);
	const bool said = before.fact.state != FACT_ABSENT || after.fact.state != FACT_ABSENT;
	const bool same = agrees(pair, &own, &before) || agrees(pair, &own, &after) ||
			  lies_between(pair, own.fact, before.fact, after.fact);
	char name[64];
	char both[sizeof(before.text) * 2 + sizeof(", then ")];

	TEXT_FORMAT(name, "%s", pair->fact);
	if (pair->bit)
		TEXT_APPEND(name, " & 0x%llx", (long long)pair->bit);
	TEXT_FORMAT(both, "%s", before.text);
	if (strcmp(before.text, after.text) != 0)
		TEXT_APPEND(both, ", then %s", after.text[0] ? after.text : "-");
	if (own.fact.state != FACT_ABSENT)
		add_row(round,
			!said  ? ONLY_OURS
			: same ? SAME
			       : DIFFERS,
			gpu, name, own.text, both);
	else if (said)
		add_row(round, ONLY_THEIRS, gpu, name, own.text, both);
	TEXT_APPEND(name, " (parser)");
	if (from_text.fact.state != FACT_ABSENT && !agrees(pair, &from_text, &before))
		add_row(round, DIFFERS, gpu, name, from_text.text, before.text);
}

static void add_link(json_t *flat, const struct link *link)
{
	if (fact_measured(link->width))
		json_object_set_new(flat, "pcie_width", json_integer(link->width.value));
	for (int64_t generation = 1; generation <= NEWEST_PCIE; generation++)
		if (fact_true(link->speed_mts) &&
		    fact_is(pcie_speed_mts(generation), link->speed_mts.value))
			json_object_set_new(flat, "pcie_generation", json_integer(generation));
}

/* A GPU's facts, with its counters, its link and its processes as plain keys. */
static json_t *flatten_gpu(const struct facts *facts, struct pci_address pci)
{
	struct gpu *gpu = facts_find_gpu(facts, pci);

	if (!gpu)
		return NULL;

	const struct tallies *processes = &gpu->health.processes;
	json_t *all = facts_to_json(&(struct facts){ .gpus = { .items = gpu, .count = 1 } });
	json_t *flat = json_incref(json_array_get(json_object_get(all, "gpus"), 0));
	int64_t mib = 0;

	json_decref(all);
	json_object_update(flat, json_object_get(flat, "counters"));
	json_object_del(flat, "counters");
	json_object_del(flat, "processes");
	for (size_t i = 0; i < processes->count; i++)
		mib += processes->items[i].value.value;
	if (fact_true(gpu->health.processes_listed))
		json_object_set_new(flat, "process_count",
				    json_integer((json_int_t)processes->count));
	if (mib)
		json_object_set_new(flat, "process_mib", json_integer(mib));
	LIST_EACH (link, &facts->links)
		if (pci_same(link->pci, pci))
			add_link(flat, link);
	return flat;
}

static json_t *flatten_driver(const struct facts *facts)
{
	json_t *flat = facts_to_json(&(struct facts){ .host = facts->host });
	const char *cuda = facts_detail(facts, "versions.cuda_driver");

	if (cuda[0])
		json_object_set_new(flat, "cuda_version", json_string(cuda));
	return flat;
}

static void compare_all(struct round *round, struct pci_address gpu)
{
	const struct facts *facts = &round->ours.survey.facts;
	json_t *read = gpu.known ? flatten_gpu(facts, gpu) : flatten_driver(facts);
	json_t *parsed =
		gpu.known ? flatten_gpu(&round->parsed, gpu) : flatten_driver(&round->parsed);
	const struct pair *pairs = gpu.known ? gpu_pairs : driver_pairs;

	for (const struct pair *pair = pairs; pair->fact; pair++)
		compare_pair(round, gpu, pair, read, parsed);
	for (const struct pair *pair = pairs; pair->fact; pair++)
		json_object_del(read, pair->fact);
	/* A fact that has yet to be given its pair. */
	for (void *at = gpu.known ? json_object_iter(read) : NULL; at;
	     at = json_object_iter_next(read, at)) {
		const char *key = json_object_iter_key(at);

		if (!pair_is_not_expected(key))
			add_row(round, ONLY_OURS, gpu, key, ours(read, key, 0).text, "");
	}
	json_decref(read);
	json_decref(parsed);
}

static void compare_gpus(struct round *round)
{
	const struct facts *facts = &round->ours.survey.facts;
	struct pci_set listed = { 0 };

	LIST_EACH (said, &round->before)
		if (strcmp(said->name, "Access") == 0)
			pci_set_add(&listed, said->gpu);
	for (size_t i = 0; i < listed.count; i++) {
		const struct gpu *gpu = facts_find_gpu(facts, listed.members[i]);

		if (gpu && gpu->health.access.state != FACT_ABSENT)
			compare_all(round, gpu->pci);
		else
			add_row(round, DIFFERS, listed.members[i], "the GPU", "not read", "listed");
	}
	/* In a container the bus shows GPUs that neither of us may open. */
	LIST_EACH (gpu, &facts->gpus)
		if (!pci_set_has(&listed, gpu->pci))
			add_row(round, fact_is(gpu->health.access, ACCESS_OK) ? DIFFERS : ONLY_OURS,
				gpu->pci, "the GPU",
				fact_is(gpu->health.access, ACCESS_OK) ? "read"
								       : "on the bus, not read",
				"not listed");
}

static void parse_as_product(struct facts *facts, const struct setup *setup, const char *query)
{
	struct parse_context context = { facts, &setup->rules, &setup->counter_rules };
	char *text = must_allocate(strdup(query));
	struct parser parser = { 0 };

	parser_start(&parser, &smi_query_format, &context);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		line = line_squeeze(line);
		if (line[0])
			parser.format->line(&context, parser.state, line);
	}
	parser_finish(&parser, &context);
	free(text);
}

static struct round *play(const struct setup *setup, struct deadline deadline)
{
	struct round *round = must_allocate(calloc(1, sizeof(*round)));

	smi_read(&round->before, deadline_share(deadline, 40));
	enforce_inspect(setup,
			(struct survey_request){ .deadline = deadline_share(deadline, 50),
						 .for_baseline = true },
			&round->ours);
	smi_read(&round->after, deadline);
	parse_as_product(&round->parsed, setup, round->before.query);
	compare_all(round, (struct pci_address){ 0 });
	compare_gpus(round);
	return round;
}

static void round_destroy(struct round *round)
{
	smi_free(&round->before);
	smi_free(&round->after);
	outcome_free(&round->ours);
	facts_free(&round->parsed);
	LIST_FREE(&round->rows);
	free(round);
}

static const char *why_not_compared(const struct round *round)
{
	bool any_gpu = false;

	LIST_EACH (said, &round->before)
		any_gpu |= said->gpu.known;
	if (!any_gpu)
		return "nvidia-smi lists no GPU";
	/* Our facts would be nvidia-smi's own. */
	return round->ours.survey.facts.host.nvml_missing ? "NVML cannot be loaded" : NULL;
}

static void write_rows(FILE *file, const struct round *round, enum verdict verdict)
{
	LIST_EACH (row, &round->rows)
		if (row->verdict == verdict)
			fprintf(file, "  %s\n", row->text);
}

static enum result report(const struct kit *kit, const struct round *round)
{
	const size_t *counts = round->counts;
	const char *why = why_not_compared(round);

	if (why) {
		fprintf(kit->summary, "NOT COMPARED: %s\n  nvidia-smi: %.*s\n  gpu-nhc: %s\n", why,
			(int)strcspn(round->before.query, "\n"), round->before.query,
			round->ours.survey.facts.host.driver_trouble);
	} else {
		fprintf(kit->summary,
			"Values (gpu-nhc | nvidia-smi): %zu same, %zu differ, %zu on one side "
			"only\n",
			counts[SAME], counts[DIFFERS], counts[ONLY_OURS] + counts[ONLY_THEIRS]);
		for (enum verdict verdict = DIFFERS; verdict < VERDICTS; verdict++)
			write_rows(kit->summary, round, verdict);
		fputs("\n== The values that are the same\n", kit->details);
		write_rows(kit->details, round, SAME);
	}
	fprintf(kit->details, "\n== What nvidia-smi said\n$ nvidia-smi -q\n%s\n%s",
		round->before.query, round->before.rest);
	return why ? RESULT_NOT_COMPARED : counts[DIFFERS] ? RESULT_DIFFERS : RESULT_SAME;
}

/* A value can leave and return between two readings, but not in every round. */
enum result kit_compare(struct kit *kit, struct deadline deadline)
{
	const int allowed_ms = deadline_left(deadline);
	struct round *best = play(kit->setup, deadline);

	for (int rounds = 1;
	     rounds < MOST_ROUNDS && best->counts[DIFFERS] && !why_not_compared(best) &&
	     deadline_left(deadline) > allowed_ms * 2 / 3;
	     rounds++) {
		struct round *next = play(kit->setup, deadline);
		const bool better =
			!why_not_compared(next) && next->counts[DIFFERS] < best->counts[DIFFERS];

		round_destroy(better ? best : next);
		best = better ? next : best;
	}

	const enum result result = report(kit, best);

	kit->facts = best->ours.survey.facts;
	best->ours.survey.facts = (struct facts){ 0 };
	round_destroy(best);
	return result;
}
