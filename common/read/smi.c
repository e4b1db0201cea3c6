/* `nvidia-smi -q`, where NVML cannot be loaded and in snapshots. */
#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "catalog/command.h"
#include "parse/smi_text.h"
#include "read/readers.h"

#define ENTRY "nvidia_smi_q"
#define SAVED "commands/" ENTRY ".txt"

enum outcome { SMI_MISSING, SMI_FAILED, SMI_READ };

static int parse_line(void *parser, char *line, size_t length UNUSED, struct error *err)
{
	return smi_text_line(parser, line, err);
}

static enum outcome read_saved(const struct source *source, struct smi_text *parser,
			       struct reader_trouble *trouble)
{
	const int fd = sysroot_open_file(source->root, SAVED);

	if (fd < 0) {
		error_from_errno(&trouble->why, SAVED);
		return trouble->why.code == ENOENT ? SMI_MISSING : SMI_FAILED;
	}

	const int rc = lines_read(fd, SAVED, parse_line, parser, &trouble->why);

	close(fd);
	return rc < 0 ? SMI_FAILED : SMI_READ;
}

static enum outcome run_tool(const struct source *source, struct smi_text *parser,
			     struct deadline deadline, struct reader_trouble *trouble)
{
	static const char *const argv[] = { "nvidia-smi", "-q", NULL };
	struct command command = {
		.entry = ENTRY, .argv = argv, .on_line = parse_line, .context = parser
	};
	struct child child;

	if (reader_is_blocked(source, ENTRY, trouble))
		return SMI_FAILED;
	if (command_prepare(&command, source->catalog, &child, &trouble->why) < 0)
		return trouble->why.code == ENOENT ? SMI_MISSING : SMI_FAILED;
	children_run(&child, 1, deadline);
	if (!reader_account_for(source, ENTRY, &child, trouble))
		return SMI_FAILED;
	/* Only a process name with line breaks in it can start a second section for a GPU. */
	if (parser->fields.repeated_gpu) {
		error_set(&trouble->why, "nvidia-smi lists a GPU twice");
		return SMI_FAILED;
	}
	return SMI_READ;
}

static void take_gpu(struct gpu *gpu, const struct gpu *told)
{
	gpu->health = told->health;
	gpu->minor = fact_or(gpu->minor, told->minor);
	if (told->model[0])
		TEXT_COPY(gpu->model, told->model);
	if (told->uuid[0])
		TEXT_COPY(gpu->uuid, told->uuid);
	TEXT_COPY(gpu->serial, told->serial);
}

static void take_facts(const struct source *source, const struct facts *told)
{
	struct facts *facts = source->facts;
	/* Within a job or a container, nvidia-smi counts only the GPUs that it may use. */
	const bool sees_all = fact_is(told->host.driver_gpus, (int64_t)told->gpus.count) &&
			      (!source->root->live || geteuid() == 0);
	const bool bus_known = facts->gpus.count > 0;

	facts->host.driver_fault = told->host.driver_fault;
	facts->host.driver_gpus = told->host.driver_gpus;
	TEXT_COPY(facts->host.driver_trouble, told->host.driver_trouble);
	TEXT_COPY(facts->host.driver_version, told->host.driver_version);
	LIST_EACH (gpu, &told->gpus)
		if (!bus_known)
			facts_add_gpu(facts, gpu->pci);
	LIST_EACH (gpu, &facts->gpus) {
		const struct gpu *match = facts_find_gpu(told, gpu->pci);

		if (!gpu_wants_driver(gpu))
			continue;
		if (match)
			take_gpu(gpu, match);
		else if (sees_all)
			gpu->health.access = fact_of(ACCESS_NOT_LISTED);
	}
	/* sysfs shows every link up to the root, and nvidia-smi only the first. */
	LIST_EACH (link, &told->links)
		if (!bus_known)
			*LIST_APPEND(&facts->links) = *link;
	LIST_EACH (note, &told->notes)
		facts_note(facts, "%s", note->text);
}

bool read_smi(const struct source *source, struct deadline deadline)
{
	struct facts told = { 0 };
	struct smi_text parser = { .fields.facts = &told };
	struct reader_trouble trouble = { 0 };
	enum outcome outcome = source->root->live ? run_tool(source, &parser, deadline, &trouble)
						  : read_saved(source, &parser, &trouble);

	if (outcome == SMI_READ && !parser.fields.recognised) {
		error_set(&trouble.why, "the output of nvidia-smi -q is not recognised");
		outcome = SMI_FAILED;
	}
	if (outcome == SMI_READ)
		take_facts(source, &told);
	if (outcome == SMI_FAILED) {
		/* One process reads every GPU, so none of them can be blamed for it. */
		source->facts->host.driver_fault =
			trouble.stuck_for_long ? fact_of(DRIVER_FAILED) : fact_unreadable();
		TEXT_COPY(source->facts->host.driver_trouble, trouble.why.text);
	}
	facts_free(&told);
	return outcome != SMI_MISSING;
}
