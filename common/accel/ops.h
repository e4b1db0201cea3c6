/* What a maker's folder gives to accel/. Any function may be NULL. */
#pragma once

#include "accel/accel.h"

struct accel_ops {
	/* These three run in the child that lists the bus. The first knows a GPU whose ids cannot
	 * be read, the second a card among devices of the class VGA. */
	bool (*recognises)(const struct sysroot *root, struct pci_address pci);
	bool (*is_card)(const struct sysroot *root, struct pci_address pci);
	void (*describe_listed)(const struct sysroot *root, struct facts *part);

	struct reader (*list_reader)(void);
	void (*compare_lists)(struct facts *facts);
	const char *(*why_set_aside)(const struct source *source, const struct gpu *gpu);

	/* A maker has either a child for each GPU, or the three steps. Those get only its own GPUs.
	 */
	void (*read_gpu)(const struct source *source, const struct gpu *known, struct gpu *gpu,
			 struct facts *part);
	void (*start_reading)(const struct accel_reading *reading);
	int64_t (*await_reading)(const struct accel_reading *reading, struct deadline deadline,
				 struct deadline latest);
	void (*finish_reading)(const struct accel_reading *reading, struct deadline deadline);
	void (*update_recording)(const struct source *source, struct gpu *gpu);

	void (*name_tools)(const struct facts *facts, struct words *entries);
	bool (*must_stay_closed)(const struct source *source);
	void (*name_visible)(const struct facts *facts, const struct gpu *gpu, struct words *names);
	struct gpu_sample (*sample)(const struct source *source, const struct gpu *gpu);
};

extern const struct accel_ops amd_ops, gaudi_ops, intel_max_ops, nvidia_ops;

/* By enum vendor_id. */
extern const struct accel_ops *const accel_makers[VENDOR_COUNT];

struct reader accel_bus_reader(void);

/* For `describe_listed`: set `bound` and `driver_loaded` of a maker's GPUs by their driver links.
 */
void accel_find_drivers(const struct sysroot *root, enum vendor_id vendor, struct facts *part);

/* The N of the entry "PREFIXN" in a folder of a PCI function, or absent. */
struct fact accel_numbered_entry(const struct sysroot *root, struct pci_address pci,
				 const char *folder, const char *prefix);

/* The `missed` of a reader of one GPU. */
void gpu_reader_missed(const struct reader *reader, const struct reader_trouble *trouble);
