#include "cluster/call.h"

#include <unistd.h>

#include "base/text.h"
#include "catalog/command.h"

/* Slurm's own clients give up on a dead controller after nine or ten seconds. */
#define CALL_MS 10000

const char *slurm_named_conf(const struct config *config)
{
	const char *path = config->slurm_conf[0] ? config->slurm_conf : getenv("SLURM_CONF");

	return path && path[0] ? path : NULL;
}

struct slurm_variable slurm_client_variable(const struct config *config)
{
	const char *server = getenv("SLURM_CONF_SERVER");
	struct slurm_variable variable = { "" };

	if (slurm_named_conf(config))
		TEXT_FORMAT(variable.text, "SLURM_CONF=%s", slurm_named_conf(config));
	else if (server && server[0])
		TEXT_FORMAT(variable.text, "SLURM_CONF_SERVER=%s", server);
	return variable;
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	struct call *call = context;

	if (line[0])
		TEXT_COPY(call->last_line, line);
	if (call->on_line)
		call->on_line(call->context, line);
	return 0;
}

int slurm_call(const struct slurm *slurm, const char *entry, const char *const *argv,
	       struct call call, struct error *err)
{
	struct command command = { .entry = entry,
				   .argv = argv,
				   .on_line = take_line,
				   .context = &call,
				   .run_as = call.run_as,
				   .output_limit_mib = call.output_limit_mib };
	const char *conf = slurm_named_conf(slurm->config);
	const struct slurm_variable variable = slurm_client_variable(slurm->config);
	const char *const variables[] = { variable.text, NULL };

	/* scontrol would wait a minute for the file to appear. */
	if (conf && access(conf, R_OK) < 0)
		return error_from_errno(err, "cannot read %s", conf);
	if (variable.text[0])
		command.variables = variables;

	const int status = command_run(
		&command, slurm->catalog,
		deadline_within(slurm->deadline, call.limit_ms ? call.limit_ms : CALL_MS), err);

	if (status > 0)
		return error_set(err, "%s exited with %d: %s", argv[0], status, call.last_line);
	return status;
}
