/* What the parts of the examination share. Private to doctor/. */
#pragma once

#include "base/text.h"
#include "cluster/slurm.h"
#include "doctor/doctor.h"

/* The config that a program which Slurm starts will read. */
struct config_use {
	const char *user; /* NULL if that cannot be told */
	char file[PATH_MAX];
};

struct exam {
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
bool exam_trusts(struct advice_list *list, const char *check, const char *path);

/* One of the controller's settings; "" if it is unset. */
const char *exam_setting(const struct exam *exam, const char *key);

/* Whether `program` is one of ours by this name, or a script that calls it. Fills in use->file. */
bool exam_program_runs(const char *program, const char *name, struct config_use *use);

void examine_plugin(struct exam *exam);
void examine_health_program(struct exam *exam);
void examine_prolog_settings(const struct exam *exam);
void examine_requeue(const struct exam *exam);
void examine_reboot(const struct exam *exam);
void examine_config(const struct exam *exam);
void examine_state_dir(const struct exam *exam);
void examine_sweep(const struct exam *exam);
void examine_gres(const struct exam *exam);
