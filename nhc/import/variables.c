/* Lines of nhc.conf that set variables. */
#include <string.h>

#include "base/text.h"
#include "translate.h"

#define USUAL_DEADLINE_S 45
#define LONGEST_DEADLINE_S 50

/* The first row whose shell patterns match the name gives the note. */
static const struct {
	const char *names;
	const char *note;
} variables[] = {
	{ "MARK_OFFLINE", "gpu-nhc drains a node unless mode = observe applies to it." },
	{ "TIMEOUT", "deadline.health limits a run, to 45 s by default." },
	{ "NHC_CHECK_ALL NHC_CHECK_FORKED DETACHED_MODE* RESULTFILE",
	  "Nothing to do: gpu-nhc runs every check, each under a deadline." },
	{ "DEBUG VERBOSE SILENT TS LOGFILE", "Nothing to do: gpu-nhc logs to syslog." },
	{ "NHC_RM", "Nothing to do: gpu-nhc works with Slurm alone." },
	{ "HOSTNAME HOSTNAME_S", "Nothing to do: gpu-nhc asks Slurm for the node's name." },
	{ "PATH SLURM_SCONTROL SLURM_SINFO",
	  "If Slurm's or other programs are in an unusual folder, set catalog.path." },
	{ "SLURM_CONF", "If slurm.conf is in an unusual place, set slurm_conf." },
	{ "IGNORE_EMPTY_NOTE", "gpu-nhc never replaces or lifts an admin's drain." },
	{ "OFFLINE_NODE ONLINE_NODE",
	  "gpu-nhc drains and resumes by itself. To be told of it, set notify.command." },
	{ "MCELOG*", "To change the limit of memory errors, set counter.edac_ce.fail." },
	{ "*HEALTHMON*", "To run a tool such as 'dcgmi diag' on idle nodes, set site.probe.NAME." },
	{ "*", "It is not passed on. If a site script needs it, set it in that script." },
};

static void translate_variable(struct nhc_line *line, const char *name, const char *value)
{
	int64_t number = 0;
	const bool is_number = text_to_integer(value, &number);
	size_t row = 0;

	if (strcmp(name, "MARK_OFFLINE") == 0 && is_number && number != 1) {
		line_set(line, "mode", UNORDERED, "observe");
		line_note(line, "With this, gpu-nhc never drains these nodes either. Remove it "
				"once it should.");
		return;
	}
	/* A shorter limit would only keep checks from finishing. */
	if (strcmp(name, "TIMEOUT") == 0 && is_number && number > USUAL_DEADLINE_S) {
		line_set(line, "deadline.health", UNORDERED, "%lld",
			 (long long)(number < LONGEST_DEADLINE_S ? number : LONGEST_DEADLINE_S));
		line_note(line,
			  "Slurm ends a health program after 60 s, so a run has at most 50. Run "
			  "a slow test as site.probe.NAME.");
		return;
	}
	while (!text_matches_glob(variables[row].names, name))
		row++;
	line_note(line, "%s: %s", name, variables[row].note);
}

void translate_variables(const struct nhc_call *call)
{
	const bool is_declared = !strchr(call_argument(call, 0), '=');

	if (call->words->count == 1 && is_declared)
		line_refuse_arguments(call->line, "a variable");
	for (size_t i = is_declared; i < call->words->count; i++) {
		const char *word = call_argument(call, i);
		const size_t length = strcspn(word, "=");

		if (!word[length] && !is_declared) {
			line_refuse(call->line,
				    "It runs a command with variables of its own. " USE_A_SCRIPT);
			return;
		}

		char *name = must_allocate(strndup(word, length));

		translate_variable(call->line, name, word + length + (word[length] == '='));
		free(name);
	}
}
