/* gpu-nhc fleet: status, check, report and sweep, and the sweep's own step. */
#include "fleet/fleet.h"

#include <string.h>

#include "acceptance/acceptance.h"
#include "base/log.h"
#include "base/text.h"
#include "fleet/history.h"
#include "fleet/rank.h"
#include "probe/supervise.h"

static int show(struct fleet *fleet)
{
	return fleet->invocation->baseline ? fleet_print_baseline(fleet) : fleet_compare(fleet);
}

static int check_nodes(void *context)
{
	struct fleet *fleet = context;
	struct error err;

	if (fleet_read_roll(fleet, &err) < 0 || fleet_await_epilogs(fleet, &err) < 0) {
		LIST_EACH (member, &fleet->members)
			fleet_remark_unreached(fleet, member, err.text);
		return show(fleet);
	}
	if (fleet->job)
		fleet_want_own_nodes(fleet);
	else
		fleet_want_nodes_with_room(fleet);
	fleet_gather(fleet);
	return show(fleet);
}

/* Its jobs end by themselves. */
static int check(struct fleet *fleet)
{
	return supervise(check_nodes, NULL, fleet);
}

static const struct {
	const char *name;
	const char *options;
	int (*take_operands)(struct fleet *fleet, char *const *operands, struct error *err);
	int (*run)(struct fleet *fleet);
} kinds[] = {
	{ "check", "b", fleet_add_hosts, check },
	{ "history", "IZX", NULL, fleet_history },
	{ "probe", "fVQWt", fleet_add_hosts, fleet_probe },
	{ "report", "b", fleet_read_files, show },
	{ "status", "", NULL, fleet_show_status },
	{ "sweep", "Sld", fleet_add_hosts, fleet_sweep },
	{ "rank", "S", NULL, fleet_rank },
};

int command_fleet(struct setup *setup, const struct invocation *invocation)
{
	struct fleet fleet = { .setup = setup, .invocation = invocation };
	const char *name = invocation->operands[0];
	int status = EXIT_USAGE;
	struct error err;
	size_t kind = 0;

	while (kind < ARRAY_SIZE(kinds) && strcmp(kinds[kind].name, name) != 0)
		kind++;
	if (kind == ARRAY_SIZE(kinds))
		log_error("no fleet command '%s'; expected status, history, check, probe, report "
			  "or sweep",
			  name);
	else if (!invocation->operands[1] && !text_has_word("status history", " ", name))
		log_error("fleet %s needs %s; try 'gpu-nhc fleet --help'", name,
			  strcmp(name, "report") == 0 ? "files" : "a list of nodes");
	else if (options_require_among(invocation, kinds[kind].options, &err) < 0 ||
		 (kinds[kind].take_operands &&
		  kinds[kind].take_operands(&fleet, invocation->operands + 1, &err) < 0))
		log_error("fleet %s: %s", name, err.text);
	else
		status = kinds[kind].run(&fleet);
	fleet_free(&fleet);
	return status;
}
