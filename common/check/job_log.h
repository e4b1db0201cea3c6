/* Which error in a job's log ended it, and whose it was. */
#pragma once

#include "model/explanation.h"

/* The verdict points into the log. */
struct job_verdict job_log_judge(const struct job_log *log);

/* The hardware and the network fail, the program only warns, and the rest is unknown. */
struct finding job_log_finding(const struct job_verdict *verdict);
