#include "survey/saved_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/gzip_lines.h"
#include "base/text.h"
#include "parse/saved_input.h"
#include "read/topology_xml.h"
#include "survey/saved_nodes.h"

/* A file that `collect` saved is named for its interface: ethtool_dom.eth0.txt. */
static void take_argument(char *argument, size_t size, const char *path)
{
	const char *name = basename(path);
	const char *first = strchr(name, '.');
	const char *last = strrchr(name, '.');

	if (text_after(name, "ethtool") && first != last)
		text_append(argument, size, "%.*s", (int)(last - first - 1), first + 1);
}

struct ending {
	bool shows_something;
	struct error failure;
};

static void end_text(void *context, struct saved_text *text)
{
	struct ending *ending = context;
	struct facts *facts = text->context.facts;

	if (text->topology.length && !ending->failure.text[0])
		topology_xml_read(&text->topology, facts, &ending->failure);
	/* nvidia-smi -q is recognised by its first lines, which tell nothing yet. */
	ending->shows_something |= text->context.recognised || text->log.recognised ||
				   text->manager.recognised || text->topology.length ||
				   facts->gpus.count ||
				   facts->host.driver_fault.state != FACT_ABSENT;
}

/* A file that tells nothing is no failure yet, but fills `refusal` if that is empty. */
static int read_file(const char *path, struct saved_input *input, struct facts *unnamed,
		     struct error *refusal, struct error *err)
{
	const char *name = NULL;
	const int fd = file_open_input(path, &name, err);
	char argument[FORMAT_ARGUMENT_SIZE] = "";
	struct ending ending = { false };

	if (fd < 0)
		return -1;
	take_argument(argument, sizeof(argument), path);
	saved_input_begin_file(input, name, argument);

	bool cut_short = false;
	const int rc = gzip_lines_read(fd, name, saved_input_line, input, &cut_short, err);
	const bool recognised = saved_input_end_file(input, end_text, &ending);

	if (cut_short)
		facts_note(unnamed, "%s is truncated, and was read only in part", name);
	if (rc == 0 && ending.failure.text[0])
		return error_set(err, "%s: %s", name, ending.failure.text);
	if (!refusal->text[0] && !recognised)
		error_set(refusal, "%.150s is not recognised; explain reads %s", name,
			  SAVED_TEXT_KINDS);
	else if (!refusal->text[0] && !ending.shows_something)
		error_set(refusal, "%s: the text ends before it shows any GPU", name);
	return rc;
}

int saved_files_explain(char *const *names, const struct setup *setup,
			struct explanation *explanation, struct error *err)
{
	struct saved_input *input = saved_input_create(
		explanation, &(struct parse_context){ NULL, &setup->rules, &setup->counter_rules });
	struct facts *unnamed = &explanation->nodes.items[0]->facts;
	struct error refusal = { 0 };
	int rc = 0;

	for (; *names && rc == 0; names++)
		rc = read_file(*names, input, unnamed, &refusal, err);
	saved_input_destroy(input);
	if (rc < 0)
		return -1;
	/* Of a job with a file for each rank, most files show no error. */
	if (refusal.text[0] && !explanation->job.errors.count && !explanation->job.recognised) {
		*err = refusal;
		return -1;
	}

	const struct notes of_files = unnamed->notes;

	unnamed->notes = (struct notes){ 0 };
	saved_nodes_judge(explanation, setup);
	LIST_EACH (note, &of_files)
		notes_add(&explanation->nodes.items[0]->facts.notes, note->text);
	free(of_files.items);
	return 0;
}

int saved_files_judge(char *const *names, const struct setup *setup, struct facts *facts,
		      struct findings *findings, struct error *err)
{
	struct explanation explanation = { 0 };
	int rc = saved_files_explain(names, setup, &explanation, err);

	if (rc == 0 && explanation.nodes.count > 1)
		rc = error_set(err, "the text is from %zu hosts; give the text of one host",
			       explanation.nodes.count);
	if (rc == 0) {
		struct saved_node *node = explanation.nodes.items[0];

		*facts = node->facts;
		*findings = node->findings;
		*node = (struct saved_node){ .name = node->name };
	}
	explanation_free(&explanation);
	return rc;
}
