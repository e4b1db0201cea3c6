#include "load/nccl_setup.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/trust.h"
#include "load/library.h"

/* It can set any variable, and so name a plugin. */
#define SYSTEM_CONFIG "/etc/nccl.conf"

struct value {
	char text[PATH_MAX];
};

/* In probe.environment; empty if it is not set. */
static struct value site_value(const struct config *config, const char *name)
{
	struct words variables = { 0 };
	struct value value = { "" };

	words_split(&variables, config->probe.environment, " ");
	LIST_EACH (variable, &variables) {
		const char *rest = text_after(*variable, name);

		if (rest && *rest == '=')
			TEXT_FORMAT(value.text, "%s", rest + 1);
	}
	words_free(&variables);
	return value;
}

/* A plugin's bare name is looked up by the loader, in the system's folders. */
static int trust_what_it_reads(const struct config *config, struct error *err)
{
	const struct value file = site_value(config, "NCCL_CONF_FILE");
	struct words plugins = { 0 };
	int rc = access(SYSTEM_CONFIG, F_OK) == 0 ? trust_path(SYSTEM_CONFIG, err) : 0;

	if (rc == 0 && file.text[0])
		rc = trust_path(file.text, err);
	words_split(&plugins, site_value(config, "NCCL_NET_PLUGIN").text, ",");
	LIST_EACH (plugin, &plugins)
		if (rc == 0 && strchr(*plugin, '/'))
			rc = trust_path(*plugin, err);
	words_free(&plugins);
	return rc;
}

int nccl_find_library(const struct load_request *request, char path[PATH_MAX], struct error *err)
{
	const struct config *config = request->source->config;
	const struct library library = { "gpu.nccl_library", config->nccl_library,
					 fact_is(request->gpus[0]->vendor, VENDOR_AMD)
						 ? "librccl.so.1"
						 : "libnccl.so.2" };

	return library_find(request->source, &library, path, err) < 0
		       ? -1
		       : trust_what_it_reads(config, err);
}

void nccl_add_variables(const struct config *config, struct words *variables)
{
	/* No listener that any user could query, and no file of root's in a place that was chosen
	 * for jobs. */
	words_split(variables,
		    "NCCL_RAS_ENABLE=0 NCCL_DEBUG_FILE=/dev/null NCCL_TOPO_DUMP_FILE=/dev/null "
		    "NCCL_GRAPH_DUMP_FILE=/dev/null",
		    " ");
	/* No code but the library's own, and a network plugin that the site has named to us. */
	words_split(variables,
		    "NCCL_ENV_PLUGIN=none NCCL_TUNER_PLUGIN=none NCCL_PROFILER_PLUGIN=none "
		    "NCCL_GIN_PLUGIN=none NCCL_RMA_PLUGIN=none",
		    " ");
	if (!site_value(config, "NCCL_NET_PLUGIN").text[0])
		words_add(variables, "NCCL_NET_PLUGIN=none");
	/* A call that returned early would be taken for an error. */
	words_add(variables, "NCCL_COMM_BLOCKING=1");
}

void nccl_require_rdma(const struct config *config, struct words *variables)
{
	if (!site_value(config, "NCCL_NET").text[0])
		words_add(variables, "NCCL_NET=IB");
}

int nccl_refuse_sockets(const struct config *config, struct error *err)
{
	return strcasecmp(site_value(config, "NCCL_NET").text, "Socket") == 0
		       ? error_set(err, "probe.environment has NCCL_NET=Socket, which leaves the "
					"NICs out")
		       : 0;
}
