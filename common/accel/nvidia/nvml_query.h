/* Calls on one GPU, and the facts that their results stand for. Private to the NVML reader. */
#pragma once

#include "accel/nvidia/nvml_gpu.h"

#define MOST_NVLINKS 64

struct query {
	const struct nvml *nvml;
	nv_device device;
	struct gpu_health *health;
	unsigned int result; /* of the last call */
	bool denied;
	uint64_t active_nvlinks; /* a bit for each */
};

/* Call an NVML function on the GPU, and say whether it succeeded. */
#define ASK(query, symbol, ...) \
	query_answered(query, NVML_CALL((query)->nvml, symbol, (query)->device, __VA_ARGS__))

#define FIELD_ID(name) ((nv_field){ .id = NV_FI_DEV_##name })

bool query_answered(struct query *query, unsigned int result);

/* The fact for a value that the last call gave, or failed to give. */
struct fact query_outcome(const struct query *query, int64_t value, int64_t least, int64_t most);
struct fact query_flag(const struct query *query, unsigned int value);

/* A field has a result of its own, beside that of the call. */
struct fact query_field(struct query *query, nv_field field, int64_t least, int64_t most);
int64_t query_field_value(const nv_field *field);

/* nvml_details.c */
void nvml_read_labels(struct query *query, struct gpu *gpu);
void nvml_read_persistence(struct query *query);
void nvml_read_use(struct query *query);
void nvml_read_counters(struct query *query);

/* nvml_links.c. The second is for health runs, and needs the GPU's labels. */
void nvml_read_nvlink_counters(struct query *query);
void nvml_read_newer_links(struct query *query, const struct gpu *gpu);
