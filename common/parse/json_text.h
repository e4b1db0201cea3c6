/* JSON from lldpctl, amd-smi, rocm-smi, nccl-tests and CUDA's version file, told apart by its
 * shape. */
#pragma once

#include "parse/format.h"

/* Whether json_format, with this state, is inside a document. */
bool json_format_is_open(const void *state);

/* Each returns whether the document was its tool's. */
bool lldp_read_json(struct facts *facts, json_t *document);
bool amd_smi_read_json(struct facts *facts, json_t *document);
bool rocm_smi_read_json(struct facts *facts, json_t *document);
