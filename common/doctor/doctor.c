#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/trust.h"
#include "doctor/exam.h"

#define SLURM_MS 30000

struct advice *advise(struct advice_list *list, const char *check, enum status status,
		      const char *format, ...)
{
	struct advice *advice = LIST_APPEND(list);
	va_list args;

	*advice = (struct advice){ .check = check, .status = status };
	va_start(args, format);
	text_copy_formatted(advice->message.text, sizeof(advice->message.text), format, args);
	va_end(args);
	return advice;
}

void advise_fix(struct advice *advice, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_copy_formatted(advice->fix.text, sizeof(advice->fix.text), format, args);
	va_end(args);
}

bool exam_trusts(struct advice_list *list, const char *check, const char *path)
{
	char culprit[PATH_MAX];
	struct error err;

	if (trust_path_for_root(path, culprit, &err) == 0)
		return true;

	struct advice *advice = advise(list, check, STATUS_FAIL, "%s", err.text);

	if (err.code == ENOENT)
		advise_fix(advice, "create or install %s, or correct the path", path);
	else
		advise_fix(advice, "run: chown root %s && chmod go-w %s", culprit, culprit);
	return false;
}

const char *exam_setting(const struct exam *exam, const char *key)
{
	const char *value = json_string_value(json_object_get(exam->settings, key));

	return value ? value : "";
}

/* Returns whether the controller answers. */
static bool examine_controller(struct exam *exam)
{
	struct slurm_node node;
	struct error err;

	if (!slurm_conf_path(exam->slurm.config))
		error_set(&err, "slurm.conf was not found");
	if (!slurm_conf_path(exam->slurm.config) ||
	    slurm_read_settings(&exam->slurm, exam->settings, &err) < 0) {
		advise_fix(advise(exam->advice, "doctor.slurm", STATUS_UNKNOWN,
				  "cannot read Slurm's settings: %s", err.text),
			   "start slurmctld, or in gpu-nhc.conf: slurm_conf = FILE, catalog.path = "
			   "FOLDER_OF_SCONTROL");
		return false;
	}
	if (slurm_read_node(&exam->slurm, &node, &err) < 0)
		advise_fix(advise(exam->advice, "doctor.slurm", STATUS_FAIL, "%s", err.text),
			   "run doctor on a compute node, with --node NAME if Slurm calls it "
			   "otherwise");
	else
		advise(exam->advice, "doctor.slurm", STATUS_OK,
		       "the controller answers, and knows %s", exam->slurm.config->node);
	return true;
}

void doctor_examine(const struct setup *setup, struct advice_list *advice)
{
	struct exam exam = { .setup = setup,
			     .slurm = { &setup->catalog, &setup->config, deadline_in(SLURM_MS) },
			     .settings = must_allocate(json_object()),
			     .advice = advice };

	if (examine_controller(&exam)) {
		examine_plugin(&exam);
		examine_health_program(&exam);
		examine_prolog_settings(&exam);
		examine_requeue(&exam);
		examine_reboot(&exam);
	}
	examine_config(&exam);
	examine_state_dir(&exam);
	examine_gres(&exam);
	examine_sweep(&exam);
	json_decref(exam.settings);
}

void doctor_explain_trouble(const struct config_overrides *overrides, const struct error *trouble,
			    struct advice_list *advice)
{
	const char *file = overrides->file ? overrides->file : config_default_file();
	struct error err;

	if ((trust_path(file, &err) < 0 && err.code != ENOENT) &&
	    !exam_trusts(advice, "doctor.config", file))
		return;
	advise_fix(advise(advice, "doctor.config", STATUS_FAIL, "%s", trouble->text),
		   "correct that; until then nothing is checked");
}
