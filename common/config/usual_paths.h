/* Where things are, unless the config says otherwise. */
#pragma once

#include "install_paths.h"

#define DEFAULT_CONFIG_FILE SYSCONF_DIR "/gpu-nhc/gpu-nhc.conf"
#define DEFAULT_STATE_DIR LOCALSTATE_DIR "/lib/gpu-nhc"

/* Below the state directory: a file for each job that has yet to be told something, by its id. */
#define NOTICES_FOLDER "jobs/notices"
/* Ends the name of an empty file there, for a job that has been requeued. Slurm tells only the
 * prolog: S_SLURM_RESTART_COUNT is always 0 in a step. */
#define RESTARTED_ENDING ".restarted"
