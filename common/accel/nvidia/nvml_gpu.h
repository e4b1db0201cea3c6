/* Asking NVML about one GPU. Only ever called in a child. */
#pragma once

#include "accel/nvidia/nvml_abi.h"
#include "config/config.h"
#include "model/facts.h"
#include "model/load.h"

/* A function that the library lacks is NULL. */
struct nvml {
#define DECLARE(symbol, ...) unsigned int (*symbol)(__VA_ARGS__);
	NV_FUNCTIONS(DECLARE)
#undef DECLARE
};

#define NVML_CALL(nvml, symbol, ...) \
	((nvml)->symbol ? (nvml)->symbol(__VA_ARGS__) : NV_ERROR_FUNCTION_NOT_FOUND)

/* Fill in the table, or say in `host` why not. The library is not yet started. */
bool nvml_load(struct nvml *nvml, const struct config *config, struct host *host);

/* What a prolog has no time for. */
struct nvml_extras {
	bool labels;
	bool use; /* its memory and processes */
	bool power_limit;
	bool ecc_mode;
};

/* Fill in the identity and health of `gpu`. What was skipped for want of root is noted in `part`.
 */
void nvml_read_gpu(const struct nvml *nvml, nv_device device, struct nvml_extras extras,
		   struct gpu *gpu, struct facts *part);

/* What fails, or is invalid, is absent. */
struct gpu_sample nvml_sample_gpu(const struct nvml *nvml, nv_device device);
