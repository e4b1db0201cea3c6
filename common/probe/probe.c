/* What the probes share while they run. */
#include "probe/probe.h"

#include <stdarg.h>

#include "base/text.h"
#include "load/runner.h"
#include "probe/supervise.h"

bool probe_may_go_on(struct probe_run *run)
{
	if (!run->stop.text[0] && !told_to_stop())
		reservation_confirm(&run->reservation, &run->stop);
	if (told_to_stop())
		error_set(&run->stop, "it was stopped by a signal or by a job's prolog");
	return !run->stop.text[0] && (run->probe->outlasts_stuck_load || !loads_are_stuck());
}

struct finding *probe_find(struct probe_run *run, enum status status, const struct device *device,
			   const char *format, ...)
{
	const struct check *check = check_find(run->probe->check);
	struct finding *finding = LIST_APPEND(&run->findings);
	va_list args;

	*finding =
		(struct finding){ .status = status,
				  .severity = check->severity,
				  .action = status == STATUS_FAIL ? check->action : ACTION_NONE };
	if (device)
		finding->device = *device;
	TEXT_COPY(finding->check, check->name);
	va_start(args, format);
	text_copy_formatted(finding->message, sizeof(finding->message), format, args);
	va_end(args);
	return finding;
}
