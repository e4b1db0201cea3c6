/* Which of our programs Slurm starts, and with which config. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "config/program_names.h"
#include "doctor/context.h"
#include "install_paths.h"

#define SEPARATORS " \t\"';"
/* What a health run may add to deadline.health, for notify.command. */
#define AFTER_DEADLINE_S 5
#define LONGEST_SCRIPT_LINES 1000

struct search {
	const char *name;
	struct config_use *use;
	size_t lines;
	bool found;
};

static int search_line(void *context, char *line, size_t length, struct error *err)
{
	struct search *search = context;
	const char *previous = "";
	bool after_name = false;

	if (strlen(line) != length || ++search->lines > LONGEST_SCRIPT_LINES)
		return error_set(err, "not a script");
	line[strcspn(line, "#")] = '\0';
	for (const char *word; (word = strsep(&line, SEPARATORS));) {
		const char *file = text_has_word("-c --config", " ", previous)
					   ? word
					   : text_after(word, "--config=");

		if (!word[0])
			continue;
		if (after_name && file)
			TEXT_FORMAT(search->use->file, "%s", file[0] == '/' ? file : "");
		after_name |= strcmp(basename(word), search->name) == 0 ||
			      (strcmp(basename(previous), "gpu-nhc") == 0 &&
			       strcmp(word, "enforce") == 0 &&
			       strcmp(search->name, HEALTHCHECK_FILE) == 0);
		previous = word;
	}
	search->found |= after_name;
	return 0;
}

bool doctor_program_runs(const char *program, const char *name, struct config_use *use)
{
	struct search search = { .name = name, .use = use };
	struct error ignored;

	TEXT_FORMAT(use->file, "%s", config_default_file());
	if (strcmp(basename(program), name) == 0)
		return true;

	const int fd = file_open_regular(program, &ignored);

	if (fd >= 0) {
		lines_read(fd, program, search_line, &search, &ignored);
		close(fd);
	}
	return search.found;
}

static void check_health_schedule(const struct doctor_context *doctor)
{
	const char *states = doctor_setting(doctor, "HealthCheckNodeState");
	const bool any =
		!states[0] || strcmp(states, "CYCLE") == 0 || text_has_word(states, ",", "ANY");
	int64_t interval = 0;

	text_leading_integer(doctor_setting(doctor, "HealthCheckInterval"), &interval);
	if (!interval)
		advise_fix(advise(doctor->advice, "doctor.health_interval", STATUS_FAIL,
				  "HealthCheckInterval is 0, so the health program never runs"),
			   "in slurm.conf: HealthCheckInterval=300");
	else if (!any && !text_has_word(states, ",", "IDLE"))
		advise_fix(advise(doctor->advice, "doctor.health_interval", STATUS_FAIL,
				  "HealthCheckNodeState=%s leaves drained nodes out, so they are "
				  "never resumed",
				  states),
			   "in slurm.conf: HealthCheckNodeState=ANY,CYCLE");
	else if (!any &&
		 !(text_has_word(states, ",", "ALLOC") && text_has_word(states, ",", "MIXED")))
		advise_fix(advise(doctor->advice, "doctor.health_interval", STATUS_WARN,
				  "HealthCheckNodeState=%s leaves busy nodes out, so a node that "
				  "always has a job gets no health run",
				  states),
			   "in slurm.conf: HealthCheckNodeState=ANY,CYCLE");
	else
		advise(doctor->advice, "doctor.health_interval", STATUS_OK,
		       "the health program runs every %lld s, on drained nodes too",
		       (long long)interval);
}

/* Before 26.05 Slurm has no such setting, and allows a minute. Unset, it may be shown as 0. */
static void check_health_timeout(const struct doctor_context *doctor)
{
	const int64_t needed = doctor->setup->config.health_deadline_s + AFTER_DEADLINE_S;
	int64_t seconds = 0;

	if (text_leading_integer(doctor_setting(doctor, "HealthCheckTimeout"), &seconds) &&
	    seconds && seconds < needed)
		advise_fix(advise(doctor->advice, "doctor.health_timeout", STATUS_FAIL,
				  "HealthCheckTimeout is %lld s, and a run on a node with a hung "
				  "device "
				  "may take %lld s, so Slurm may kill it before it drains the node",
				  (long long)seconds, (long long)needed),
			   "in slurm.conf: HealthCheckTimeout=60");
}

void doctor_check_health_program(struct doctor_context *doctor)
{
	static const char check[] = "doctor.health_program";
	static const char fix[] = "in slurm.conf: HealthCheckProgram=" BIN_DIR "/" HEALTHCHECK_FILE;
	const char *program = doctor_setting(doctor, "HealthCheckProgram");

	if (sysroot_has(&doctor->setup->root,
			"etc/systemd/system/timers.target.wants/gpu-nhc.timer")) {
		advise(doctor->advice, check, STATUS_OK, "gpu-nhc.timer is enabled");
		return;
	}
	if (!program[0]) {
		advise_fix(advise(doctor->advice, check, STATUS_FAIL,
				  "HealthCheckProgram is unset, so there are no health runs, and "
				  "drained nodes are never resumed"),
			   "%s", fix);
	} else if (access(program, X_OK) < 0) {
		advise_fix(advise(doctor->advice, check, STATUS_FAIL,
				  "HealthCheckProgram is %s, which cannot be run", program),
			   "%s", fix);
	} else if (!doctor_program_runs(program, HEALTHCHECK_FILE, &doctor->health)) {
		advise_fix(advise(doctor->advice, check, STATUS_FAIL,
				  "HealthCheckProgram is %s, which does not seem to call gpu-nhc",
				  program),
			   "%s", fix);
	} else if (doctor_trusts(doctor->advice, check, program)) {
		doctor->health.user = "the health program";
		advise(doctor->advice, check, STATUS_OK, "HealthCheckProgram is %s", program);
	}
	check_health_schedule(doctor);
	check_health_timeout(doctor);
}
