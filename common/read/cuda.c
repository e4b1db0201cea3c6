/* The CUDA ordinals, asked of the CUDA driver itself: they depend on CUDA_DEVICE_ORDER,
 * CUDA_VISIBLE_DEVICES and the driver's idea of which GPU is fastest. No context is created. */
#include <dlfcn.h>

#include "read/readers.h"

#define CUDA_SONAME "libcuda.so.1"
#define CUDA_ERROR_NO_DEVICE 100

struct cuda {
	int (*init)(unsigned int flags);
	int (*count)(int *count);
	int (*get)(int *device, int ordinal);
	int (*bus_id)(char *text, int size, int device);
};

static bool load(struct cuda *cuda, const struct config *config)
{
	void *library = dlopen(config->cuda_library[0] ? config->cuda_library : CUDA_SONAME,
			       RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return false;
	*(void **)&cuda->init = dlsym(library, "cuInit");
	*(void **)&cuda->count = dlsym(library, "cuDeviceGetCount");
	*(void **)&cuda->get = dlsym(library, "cuDeviceGet");
	*(void **)&cuda->bus_id = dlsym(library, "cuDeviceGetPCIBusId");
	return cuda->init && cuda->count && cuda->get && cuda->bus_id;
}

static void add_ordinal(const struct source *source, const struct cuda *cuda, int ordinal,
			struct facts *part)
{
	struct pci_address pci;
	char address[32] = "";
	int device = 0;

	if (cuda->get(&device, ordinal) || cuda->bus_id(address, sizeof(address) - 1, device) ||
	    !pci_parse(address, &pci) || !facts_find_gpu(source->facts, pci))
		return;

	struct gpu *gpu = facts_add_gpu(part, pci);

	/* MIG instances share their GPU's address. */
	gpu->cuda_ordinal = fact_or(gpu->cuda_ordinal, fact_of(ordinal));
}

static void read_ordinals(const struct reader *reader)
{
	struct facts part = { 0 };
	struct cuda cuda = { 0 };
	const bool loaded = load(&cuda, reader->source->config);
	int result = loaded ? cuda.init(0) : 0;
	int count = 0;

	if (!loaded)
		facts_note(&part,
			   "there are no CUDA ordinals, as the CUDA driver cannot be loaded");
	else if (result == 0)
		result = cuda.count(&count);
	if (result && result != CUDA_ERROR_NO_DEVICE)
		facts_note(&part, "there are no CUDA ordinals, as the CUDA driver gave error %d",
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
