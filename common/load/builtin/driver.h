/* CUDA or HIP behind one table, and the kernels' code for each. Only in a child. */
#pragma once

#include "load/builtin/gpu_api.h"
#include "model/load.h"
#include "read/source.h"

struct gpu_constants {
#define DECLARE(name, ...) unsigned int name;
	GPU_CONSTANTS(DECLARE)
#undef DECLARE
};

/* A GPU as its driver knows it. */
struct gpu_handle {
	int device;
	gpu_context context; /* CUDA's alone */
};

struct driver {
#define DECLARE(member, cuda, hip, ...)      \
	unsigned int (*member)(__VA_ARGS__); \
	const char *member##_symbol;
	GPU_FUNCTIONS(DECLARE)
#undef DECLARE
#define DECLARE(symbol, ...) unsigned int (*symbol)(__VA_ARGS__);
	CUDA_ONLY_FUNCTIONS(DECLARE)
	HIP_ONLY_FUNCTIONS(DECLARE)
#undef DECLARE
	const struct gpu_constants *constants;
	bool is_hip;
	char library_path[PATH_MAX];
	void *library;
	const char *code;           /* that hiprtc has made, */
	const char *code_model;     /* for this model of GPU */
	struct measurement trouble; /* the first; LOAD_OK until then */
};

/* Every function here and above it that returns a bool returns false after it has set `trouble`. */

bool driver_load(struct driver *driver, const struct source *source, const struct gpu *gpu);

/* Take a call's result. */
bool driver_check(struct driver *driver, const char *symbol, unsigned int code);
#define CALL(driver, member, ...) \
	driver_check(driver, (driver)->member##_symbol, (driver)->member(__VA_ARGS__))

/* Set `trouble`, unless it is set. */
bool driver_fail(struct driver *driver, enum load_end end, const char *format, ...) PRINTF_LIKE(3);

/* Create the context that NCCL would use too, and select it. */
bool driver_open(struct driver *driver, struct gpu_handle *gpu);
bool driver_select(struct driver *driver, const struct gpu_handle *gpu);

/* Let the selected GPU reach another's memory. */
bool driver_enable_peer(struct driver *driver, const struct gpu_handle *peer);

/* For the selected GPU. */
bool driver_load_kernels(struct driver *driver, const struct gpu_handle *gpu,
			 const struct gpu *known, gpu_module *module);

/* These two are for the parent, and load nothing. */

/* Whether the GPU's maker has a library here that root may load. */
int driver_find(const struct source *source, const struct gpu *gpu, struct error *err);

/* Set the host's `load_software`: what a result may owe to, other than the hardware. */
void driver_name_software(const struct source *source, const struct gpu *gpu);
