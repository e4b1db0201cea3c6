#include "survey/setup.h"

#include <errno.h>

#include "base/trust.h"
#include "config/data_file.h"

static int load_rules(struct setup *setup, struct error *err)
{
	const char *site = setup->config.kernel_rules;
	json_t *entries = data_file_load(builtin_kernel_rules, site, err);

	if (!entries)
		return -1;
	return kernel_rules_init(&setup->rules, entries, site[0], err) < 0
		       ? error_prefix(err, "%s", site)
		       : 0;
}

static int load(struct setup *setup, const struct config_overrides *overrides, struct error *err)
{
	const struct config *config = &setup->config;

	if (config_load(&setup->config, overrides, err) < 0 ||
	    sysroot_open(&setup->root, config->sysroot, err) < 0)
		return -1;
	/* A library that is missing is the node's condition, not a mistake in the config. */
	if (config->nvml_library[0] && trust_path(config->nvml_library, err) < 0 &&
	    err->code != ENOENT)
		return error_prefix(err, "gpu.nvml_library");
	if (catalog_load(&setup->catalog, config->catalog_file, config->catalog_path, err) < 0 ||
	    platforms_load(&setup->platforms, config->gpu_platforms, err) < 0)
		return -1;
	return load_rules(setup, err);
}

struct setup *setup_create(const struct config_overrides *overrides, struct error *err)
{
	struct setup *setup = must_allocate(calloc(1, sizeof(*setup)));

	setup->root.fd = -1;
	if (load(setup, overrides, err) == 0)
		return setup;
	setup_destroy(setup);
	return NULL;
}

void setup_destroy(struct setup *setup)
{
	if (!setup)
		return;
	kernel_rules_free(&setup->rules);
	platforms_free(&setup->platforms);
	catalog_free(&setup->catalog);
	sysroot_close(&setup->root);
	config_free(&setup->config);
	free(setup);
}
