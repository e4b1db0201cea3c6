/* What the checks of the installation share. Private to doctor/. */
#pragma once

#include "base/text.h"
#include "cluster/slurm.h"
#include "doctor/doctor.h"

/* The config that a program which Slurm starts will read. */
struct config_use {
	const char *user; /* NULL if that cannot be told */
	char file[PATH_MAX];
};

struct doctor_context {
	const struct setup *setup;
	struct slurm slurm;
	json_t *settings; /* the controller's */
	struct config_use hooks;
	struct config_use health;
	struct advice_list *advice;
};

/* Add advice, and return it so that it can be given a fix. */
struct advice *advise(struct advice_list *list, const char *check, enum status status,
		      const char *format, ...) PRINTF_LIKE(4);
void advise_fix(struct advice *advice, const char *format, ...) PRINTF_LIKE(2);

/* Whether root may rely on the file; if not, says so under `check`. */
bool doctor_trusts(struct advice_list *list, const char *check, const char *path);

/* One of the controller's settings; "" if it is unset. */
const char *doctor_setting(const struct doctor_context *doctor, const char *key);

/* Whether `program` is one of ours by this name, or a script that calls it. Fills in use->file. */
bool doctor_program_runs(const char *program, const char *name, struct config_use *use);

void doctor_check_plugin(struct doctor_context *doctor);
void doctor_check_health_program(struct doctor_context *doctor);
void doctor_check_prolog_settings(const struct doctor_context *doctor);
void doctor_check_requeue(const struct doctor_context *doctor);
void doctor_check_reboot(const struct doctor_context *doctor);
void doctor_check_config(const struct doctor_context *doctor);
void doctor_check_state_dir(const struct doctor_context *doctor);
void doctor_check_sweep(const struct doctor_context *doctor);
void doctor_check_gres(const struct doctor_context *doctor);
