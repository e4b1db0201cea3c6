/* Between the plugin and its worker. */
#pragma once

/* The worker's exit status when it refuses a job. The plugin fails the prolog for this one alone,
 * so that no crash, loader error or missing library can pass for a refusal. */
#define WORKER_REFUSES_JOB 10

/* The worker gives up by itself after this long; the plugin's timeout is for a worker that cannot.
 */
#define WORKER_TIME_LIMIT_S 57
