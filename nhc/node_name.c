#include "node_name.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cluster/slurm.h"
#include "config/salvage.h"
#include "config/syntax.h"
#include "state/store.h"

#define ALIASES_MS 3000

/* A bad config or catalogue must not keep a run from finding its last good one. */
static void list_aliases(const struct config *config, struct words *names)
{
	struct catalog catalog = { 0 };
	struct error ignored;

	if (catalog_load(&catalog, config->catalog_file, config->catalog_path, &ignored) < 0) {
		catalog_free(&catalog);
		catalog_load(&catalog, "", config->catalog_path, &ignored);
	}
	catalog.slurm_conf = slurm_conf_path(config);
	slurm_name_this_host(&(struct slurm){ &catalog, config, deadline_in(ALIASES_MS) }, names);
	catalog_free(&catalog);
}

bool node_name_look_up(const struct config_overrides *overrides, bool needed,
		       char name[HOST_NAME_MAX + 1])
{
	struct config config;
	struct words aliases = { 0 };
	struct error ignored;

	/* A snapshot is of another host. */
	if (overrides->node || getenv("SLURMD_NODENAME") || overrides->sysroot)
		return false;
	config_load(&config, overrides, &ignored);
	if (needed || config.varies_by_node)
		list_aliases(&config, &aliases);

	const bool found = aliases.count == 1;

	if (found)
		text_copy(name, HOST_NAME_MAX + 1, aliases.items[0]);
	words_free(&aliases);
	config_free(&config);
	return found;
}

/* The likeliest first. */
static void list_own_names(const struct config *config, struct words *names)
{
	char host[HOST_NAME_MAX + 1] = "";

	if (getenv("SLURMD_NODENAME"))
		words_add(names, "%s", getenv("SLURMD_NODENAME"));
	else
		list_aliases(config, names);
	gethostname(host, sizeof(host) - 1);
	if (!names->count)
		words_add(names, "%.*s", (int)strcspn(host, "."), host);
}

static bool is_set_apart(const struct config *config, const struct config_overrides *overrides,
			 const struct state *state, const char *own_name)
{
	char own_folder[PATH_MAX];

	if (config->state_dir_overridden || (config->sysroot[0] && !getenv("SLURMD_NODENAME")))
		return true;
	config_guess_state_dir(overrides->file, own_name, own_folder);
	/* With no state in it, the folder may be one that the node does not share. */
	return state->boot_id[0] && strcmp(own_folder, config->state_dir) != 0;
}

/* Where the state does not say whose it is. Returns whether it is taken for that of `name`. */
static bool presume_owner(const struct config *config, const struct config_overrides *overrides,
			  const struct state *state, char name[HOST_NAME_MAX + 1])
{
	struct words own = { 0 };
	bool found = false;

	list_own_names(config, &own);
	for (size_t i = 0; i < own.count && !found; i++)
		if ((found = config_same_node(own.items[i], name)) && !strchr(name, '.'))
			text_copy(name, HOST_NAME_MAX + 1, own.items[i]);
	found = found || is_set_apart(config, overrides, state, own.items[0]);
	words_free(&own);
	return found;
}

int node_name_require_local(const struct config_overrides *overrides, char name[HOST_NAME_MAX + 1],
			    struct error *err)
{
	struct config config;
	struct state state = { .clean_runs = 0 };
	struct error left_to_the_command;
	int rc = config_load(&config, overrides, err);

	text_copy(name, HOST_NAME_MAX + 1, config.node);
	if (rc == 0)
		store_read(config.state_dir, &state, &left_to_the_command);
	if (state.node[0] && config_same_node(state.node, name))
		text_copy(name, HOST_NAME_MAX + 1, state.node);
	else if (state.node[0])
		rc = error_set(err, "the state in %s is %s's; run this on %s", config.state_dir,
			       state.node, name);
	else if (rc == 0 && config.state_dir[0] && !presume_owner(&config, overrides, &state, name))
		rc = error_set(err,
			       "%s holds no state of %s, which is not this host; run this there",
			       config.state_dir, name);
	state_free(&state);
	config_free(&config);
	return rc;
}
