/* Between the plugin and its worker. */
#pragma once

/* The worker's first argument. */
#define HOOK_PROLOG "prolog"
#define HOOK_EPILOG "epilog"
#define HOOK_STEP "step"
#define HOOK_RESTART "restart" /* the batch step of a job that has been requeued */
#define HOOK_TASK_FAILED "task-failed"
#define ALL_HOOKS HOOK_PROLOG " " HOOK_EPILOG " " HOOK_STEP " " HOOK_RESTART " " HOOK_TASK_FAILED

/* Starts each line of its output that is for the job's user. The others are for the log. */
#define WORKER_TELLS_USER "> "

/* The worker's exit status when it refuses a job, or has one restarted elsewhere. The plugin fails
 * its hook for this one alone, so that no crash, loader error or missing library can pass for a
 * refusal. */
#define WORKER_REFUSES_JOB 10

/* The worker gives up by itself after this long; the plugin's timeout is for a worker that cannot.
 */
#define WORKER_TIME_LIMIT_S 57
