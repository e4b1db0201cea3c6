/* The least that a prolog could cost: floor LIBRARY LIST GPU... reads each file of LIST once, and
 * makes the prolog's NVML calls on each GPU. It judges nothing, has no deadline and keeps nothing.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "accel/nvidia/nvml_gpu.h"

static int read_files(const char *list_path)
{
	FILE *list = fopen(list_path, "re");
	char path[PATH_MAX];
	char bytes[8192];
	int rc = list ? 0 : -1;

	while (rc == 0 && fgets(path, sizeof(path), list)) {
		path[strcspn(path, "\n")] = '\0';

		const int fd = open(path, O_RDONLY | O_CLOEXEC);

		rc = fd < 0 || read(fd, bytes, sizeof(bytes)) < 0 ? -1 : close(fd);
	}
	if (list)
		fclose(list);
	return rc;
}

int main(int argc, char **argv)
{
	void *library = argc > 3 ? dlopen(argv[1], RTLD_LAZY) : NULL;
	static struct facts notes;
	static struct gpu gpu;
	struct nvml nvml;

	if (!library || read_files(argv[2]) < 0)
		return 1;
#define RESOLVE(symbol, ...) *(void **)&nvml.symbol = dlsym(library, #symbol);
	NV_FUNCTIONS(RESOLVE)
	if (nvml.nvmlInit_v2() != NV_SUCCESS)
		return 1;
	for (int i = 3; i < argc; i++) {
		nv_device device = NULL;

		if (nvml.nvmlDeviceGetHandleByPciBusId_v2(argv[i], &device) != NV_SUCCESS)
			return 1;
		nvml_read_gpu(&nvml, device, (struct nvml_extras){ .labels = false }, &gpu, &notes);
	}
	return (int)nvml.nvmlShutdown();
}
