/* The only place that talks to Slurm. It goes through Slurm's own clients, so that the programs
 * survive a Slurm upgrade and run where there is no Slurm. */
#pragma once

#include "base/deadline.h"
#include "base/words.h"
#include "catalog/catalog.h"
#include "cluster/node.h"
#include "config/config.h"

struct slurm {
	const struct catalog *catalog;
	const struct config *config;
	struct deadline deadline; /* for all calls together */
};

/* The slurm.conf that the config or the environment names, or NULL. */
const char *slurm_named_conf(const struct config *config);

/* That one, else one in a usual place, else NULL. */
const char *slurm_conf_path(const struct config *config);

/* "SLURM_CONF=..." for a named one, else the environment's "SLURM_CONF_SERVER=...", else empty. */
struct slurm_variable {
	char text[PATH_MAX + sizeof("SLURM_CONF_SERVER=")];
};
struct slurm_variable slurm_client_variable(const struct config *config);

/* Whether Slurm's clients can find a controller. A configless login host has no slurm.conf. */
bool slurm_is_configured(const struct config *config);

/* Fill the empty `names` with each NodeName that slurm.conf gives to this host. */
void slurm_name_this_host(const struct slurm *slurm, struct words *names);

/* Its cost does not grow with the cluster, unless the node is in no partition. The view may be
 * stale, and then says so. err->code is ESRCH if the controller answers, and has no such node. */
int slurm_read_node(const struct slurm *slurm, struct slurm_node *node, struct error *err);

/* Likewise, but where the view may be stale, this fetches the whole cluster's node table. */
int slurm_read_node_exactly(const struct slurm *slurm, struct slurm_node *node, struct error *err);

/* Wait until the deadline for a dynamic node to register. Returns whether it has. */
bool slurm_await_node(const struct slurm *slurm);

/* A call that failed may still take effect, when a frozen controller wakes. */
int slurm_drain(const struct slurm *slurm, const char *reason, struct error *err);
int slurm_undrain(const struct slurm *slurm, struct error *err);

/* Put the record into the node's Extra, or with NULL take it out, and keep all else that is there.
 * Slurm can only replace the whole field, so this first reads the node again, into `node`. */
int slurm_write_record(const struct slurm *slurm, json_t *record, struct slurm_node *node,
		       struct error *err);

/* Slurm takes an undrained node for silent until it has answered a ping, and an srun that finds one
 * among its nodes waits for minutes before it tries again. */
void slurm_await_ping(const struct slurm *slurm);

/* Reboot a drained node once its jobs have ended. It comes back drained, and with this reason. */
int slurm_reboot(const struct slurm *slurm, const char *reason, struct error *err);

/* Fill `settings`, an object, with the controller's own, as strings; one that is unset is left out.
 */
int slurm_read_settings(const struct slurm *slurm, json_t *settings, struct error *err);

/* The release that is installed on this node, like "24.11". */
int slurm_read_release(const struct slurm *slurm, int *major, int *minor, struct error *err);

typedef void slurm_node_visitor(void *context, const char *name, const struct slurm_node *node);

/* Call `visit` once for each node of the cluster that is in a partition. */
int slurm_each_node(const struct slurm *slurm, slurm_node_visitor *visit, void *context,
		    struct error *err);
