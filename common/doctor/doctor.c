#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/trust.h"
#include "doctor/context.h"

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

bool doctor_trusts(struct advice_list *list, const char *check, const char *path)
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

const char *doctor_setting(const struct doctor_context *doctor, const char *key)
{
	const char *value = json_string_value(json_object_get(doctor->settings, key));

	return value ? value : "";
}

/* Returns whether the controller answers. */
static bool check_controller(struct doctor_context *doctor)
{
	struct slurm_node node;
	struct error err;

	if (!slurm_conf_path(doctor->slurm.config))
		error_set(&err, "slurm.conf was not found");
	if (!slurm_conf_path(doctor->slurm.config) ||
	    slurm_read_settings(&doctor->slurm, doctor->settings, &err) < 0) {
		advise_fix(advise(doctor->advice, "doctor.slurm", STATUS_UNKNOWN,
				  "cannot read Slurm's settings: %s", err.text),
			   "start slurmctld, or in gpu-nhc.conf: slurm_conf = FILE, catalog.path = "
			   "FOLDER_OF_SCONTROL");
		return false;
	}
	if (slurm_read_node(&doctor->slurm, &node, &err) < 0)
		advise_fix(advise(doctor->advice, "doctor.slurm", STATUS_FAIL, "%s", err.text),
			   "run doctor on a compute node; add --node NAME if its NodeName is not "
			   "its host name");
	else
		advise(doctor->advice, "doctor.slurm", STATUS_OK,
		       "the controller answers, and knows %s", doctor->slurm.config->node);
	return true;
}

void doctor_check_installation(const struct setup *setup, struct advice_list *advice)
{
	struct doctor_context doctor = { .setup = setup,
					 .slurm = { &setup->catalog, &setup->config,
						    deadline_in(SLURM_MS) },
					 .settings = must_allocate(json_object()),
					 .advice = advice };

	if (check_controller(&doctor)) {
		doctor_check_plugin(&doctor);
		doctor_check_health_program(&doctor);
		doctor_check_prolog_settings(&doctor);
		doctor_check_requeue(&doctor);
		doctor_check_reboot(&doctor);
	}
	doctor_check_config(&doctor);
	doctor_check_state_dir(&doctor);
	doctor_check_gres(&doctor);
	doctor_check_sweep(&doctor);
	json_decref(doctor.settings);
}

void doctor_report_bad_config(const struct config_overrides *overrides, const struct error *trouble,
			      struct advice_list *advice)
{
	const char *file = overrides->file ? overrides->file : config_default_file();
	struct error err;

	if ((trust_path(file, &err) < 0 && err.code != ENOENT) &&
	    !doctor_trusts(advice, "doctor.config", file))
		return;
	advise_fix(
		advise(advice, "doctor.config", STATUS_FAIL, "%s", trouble->text),
		"correct it ('gpu-nhc config check' lists every error); until then the node uses "
		"its last good config, if it has one");
}
