/* The CUDA ordinals, asked of the CUDA driver itself: they depend on CUDA_DEVICE_ORDER,
 * CUDA_VISIBLE_DEVICES and the driver's idea of which GPU is fastest. No context is created. */
#include "accel/nvidia/cuda.h"

#include "accel/nvidia/cuda_driver.h"
#include "accel/nvidia/driver_access.h"

static void add_ordinal(const struct source *source, const struct cuda *cuda, int ordinal,
			struct facts *part)
{
	int device = 0;
	const struct pci_address pci = cuda_find_device(cuda, ordinal, &device);

	if (!facts_find_gpu(source->facts, pci))
		return;

	struct gpu *gpu = facts_add_gpu(part, pci);

	/* MIG instances share their GPU's address. */
	gpu->cuda_ordinal = fact_or(gpu->cuda_ordinal, fact_of(ordinal));
}

static void read_ordinals(const struct reader *reader)
{
	struct facts part = { 0 };
	struct cuda cuda = { 0 };
	struct pci_set judged = { 0 };

	LIST_EACH (gpu, &reader->source->facts->gpus)
		if (!gpu->set_aside && !driver_awaits_persistenced(reader->source, gpu))
			pci_set_add(&judged, gpu->pci);
	if (driver_confine(reader->source, &judged, &part))
		facts_note(&part,
			   "the CUDA ordinals are those of a process that sees only the GPUs "
			   "that have one");

	const bool loaded = cuda_load(&cuda, reader->source->config);
	unsigned int result = loaded ? cuda.cuInit(0) : CU_SUCCESS;
	int count = 0;

	if (!loaded)
		facts_note(&part,
			   "there are no CUDA ordinals, as the CUDA driver cannot be loaded");
	else if (result == 0)
		result = cuda.cuDeviceGetCount(&count);
	if (result && result != CU_ERROR_NO_DEVICE)
		facts_note(&part, "there are no CUDA ordinals, as the CUDA driver gave error %u",
			   result);
	for (int ordinal = 0; loaded && ordinal < count && ordinal < MOST_DEVICES; ordinal++)
		add_ordinal(reader->source, &cuda, ordinal, &part);
	reader_send(reader, &part);
}

static void ordinals_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	facts_note(reader->source->facts, "CUDA ordinals: %s", trouble->why.text);
}

struct reader cuda_reader(void)
{
	return (struct reader){ .name = "cuda", .read = read_ordinals, .missed = ordinals_missed };
}
