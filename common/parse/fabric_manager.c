#include "parse/fabric_manager.h"

#include <string.h>

#include "base/text.h"

const char *const fabric_manager_words[] = { "abricmanager", "abric manager", "abric Manager",
					     "NVSwitch", NULL };

static void read_switch_error(struct kernel_log *log, const struct pattern *error)
{
	struct pci_address pci = { 0 };
	struct note sxid;

	pci_parse(pattern_capture(error, "pci").text, &pci);
	TEXT_FORMAT(sxid.text, "nvidia-nvswitch0: SXid (PCI:%s): %s, %s,",
		    pci.known ? pci_format(pci).text : ".", pattern_capture(error, "code").text,
		    pattern_capture(error, "mild").text[0] ? "Non-fatal" : "Fatal");
	kernel_log_judge_quoted(log, sxid.text);
}

static bool has_word(const char *line)
{
	for (const char *const *word = fabric_manager_words; *word; word++)
		if (strstr(line, *word))
			return true;
	return false;
}

static bool read_message(struct fabric_manager_text *text, struct kernel_log *log, const char *line)
{
	static struct pattern switch_error = {
		"detected NVSwitch (?<mild>non-)?fatal error (?<code>\\d{1,9})"
		"(?:.* pci bus id (?<pci>[[:xdigit:]:.]+))?"
	};
	static struct pattern mismatch = {
		"driver interface version (?<own>[\\d.]+) don.{1,3}t match with "
		"driver version (?<driver>[\\d.]*\\d)"
	};
	static struct pattern failure = {
		"nvidia-fabricmanager\\.service(?:: Failed with result| failed| entered failed)|"
		"Failed to start .{0,40}NVIDIA fabric manager|aborting fabric manager|"
		"NVSwitch driver failed with error"
	};
	static struct pattern start = { "Started .{0,40}(?i)NVIDIA fabric manager|"
					"Successfully configured all the available" };

	if (pattern_matches(&switch_error, line)) {
		read_switch_error(log, &switch_error);
	} else if (strstr(line, "NV_WARN_NOTHING_TO_DO")) {
		text->needless = true;
	} else if (pattern_matches(&mismatch, line)) {
		facts_note(log->facts,
			   "the fabric manager is of version %s, and the driver of %s; install the "
			   "same of both",
			   pattern_capture(&mismatch, "own").text,
			   pattern_capture(&mismatch, "driver").text);
		text->logged = fact_of(false);
	} else if (pattern_matches(&failure, line)) {
		text->logged = fact_of(false);
	} else if (pattern_matches(&start, line)) {
		text->logged = fact_of(true);
	} else {
		return false;
	}
	text->has_failed |= fact_is(text->logged, false);
	return true;
}

bool fabric_manager_line(struct fabric_manager_text *text, struct kernel_log *log, const char *line)
{
	static struct pattern unit = { "^(?:\\S{1,4} )?(?<name>[\\w@.-]+)\\.service - " };
	static struct pattern chatter = { "\\[[\\w :]{20}\\] \\[(?:INFO|WARNING)\\] \\[tid \\d+\\]",
					  PATTERN_AT_START };
	const char *state = text->in_status ? text_after(line, "Active: ") : NULL;

	if (state) {
		const bool runs = text_after(state, "active") != NULL;

		text->active = fact_of(runs && !fact_is(text->active, false));
		text->in_status = false;
		return text->recognised = true;
	}
	if (strstr(line, ".service - ") && pattern_matches(&unit, line))
		return text->in_status = strcmp(pattern_capture(&unit, "name").text,
						"nvidia-fabricmanager") == 0;
	if (has_word(line) && read_message(text, log, line))
		return text->recognised = true;
	return text->in_status || (line[0] == '[' && pattern_matches(&chatter, line));
}

void fabric_manager_finish(const struct fabric_manager_text *text, struct facts *facts)
{
	const struct fact runs = fact_or(text->active, text->logged);

	if (text->needless && !fact_true(runs)) {
		facts->host.nvswitches = fact_of(0);
		facts_note(facts, "the fabric manager found no NVSwitch, and is needed only where "
				  "there are some");
	} else if (fact_measured(runs) && !fact_is(facts->host.fabric_manager, false)) {
		facts->host.fabric_manager = runs;
	}
	if (text->has_failed && fact_true(runs))
		facts_note(facts, "the fabric manager had failed, and has started since");
}
