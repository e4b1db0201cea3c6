/* What the fields of `nvidia-smi -q` mean, in its text and its XML form alike. */
#pragma once

#include "model/facts.h"

#define SMI_NAME_SIZE 64

struct smi_fields {
	struct facts *facts;
	bool recognised;
	bool repeated_gpu; /* some GPU had two sections */

	/* What names the GPU being read; nothing does before the first header. */
	struct pci_address gpu;
	struct fact number;
	char uuid[PART_ID_SIZE];

	bool in_volatile; /* as against the aggregate ECC counts */
	int64_t ecc_sum;
	int64_t corrected_sum;
	int64_t retired_sum;
};

/* The values that follow are of the GPU that is like `key`. */
int smi_fields_start_gpu(struct smi_fields *fields, const struct gpu *key, struct error *err);

/* A heading or an XML element begins. Names are matched without regard to case or punctuation. */
void smi_fields_heading(struct smi_fields *fields, const char *heading);

/* A value directly under `heading`. Returns false for a field that no check uses. */
bool smi_fields_value(struct smi_fields *fields, const char *heading, const char *key,
		      const char *value);

/* The GPU gives "ERR!" for every reading. */
void smi_fields_all_errors(struct smi_fields *fields);

/* Take in a line if it is one of nvidia-smi's complaints about the driver or a GPU. */
bool smi_fields_complaint(struct smi_fields *fields, const char *line);

/* As facts_add_gpu_like, for a GPU that nvidia-smi shows. */
struct gpu *smi_add_gpu(struct facts *facts, const struct gpu *key);
