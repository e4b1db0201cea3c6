#include "accel/nvidia/cuda_driver.h"

#include <dlfcn.h>

#define CUDA_SONAME "libcuda.so.1"

bool cuda_load(struct cuda *cuda, const struct config *config)
{
	void *library = dlopen(config->cuda_library[0] ? config->cuda_library : CUDA_SONAME,
			       RTLD_LAZY | RTLD_LOCAL);
	bool whole = true;

	if (!library)
		return false;
#define RESOLVE(symbol, ...)                               \
	*(void **)&cuda->symbol = dlsym(library, #symbol); \
	whole &= cuda->symbol != NULL;
	CU_FUNCTIONS(RESOLVE)
#undef RESOLVE
	return whole;
}

struct pci_address cuda_find_device(const struct cuda *cuda, int ordinal, int *device)
{
	struct pci_address pci = { 0 };
	char address[32] = "";

	if (cuda->cuDeviceGet(device, ordinal) == CU_SUCCESS &&
	    cuda->cuDeviceGetPCIBusId(address, sizeof(address) - 1, *device) == CU_SUCCESS)
		pci_parse(address, &pci);
	return pci;
}
