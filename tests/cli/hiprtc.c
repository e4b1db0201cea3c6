/* hiprtc LIBRARY GFX_TARGET_VERSION: has the engine compile its kernels with that real HIP library,
 * and writes the code that it would load to standard output. See kernels.bats. */
#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>

#include "base/text.h"
#include "load/builtin/driver.h"

/* The table of sections comes last. */
static unsigned int write_code(gpu_module *module UNUSED, const void *code)
{
	const Elf64_Ehdr *elf = code;
	const size_t size = elf->e_shoff + (size_t)elf->e_shnum * elf->e_shentsize;

	return fwrite(code, size, 1, stdout) != 1;
}

int main(int argc, char **argv)
{
	static struct driver driver = { .load_module = write_code,
					.load_module_symbol = "fwrite",
					.is_hip = true };
	static struct gpu gpu = { .gfx_target.state = FACT_MEASURED };
	gpu_module module;

	if (argc != 3 || !text_to_integer(argv[2], &gpu.gfx_target.value) ||
	    !TEXT_FORMAT(driver.library_path, "%s", argv[1]))
		return 2;
	driver.library = dlopen(driver.library_path, RTLD_LAZY | RTLD_LOCAL);
	if (driver.library &&
	    driver_load_kernels(&driver, &(struct gpu_handle){ 0 }, &gpu, &module))
		return 0;
	fprintf(stderr, "%s\n", driver.library ? driver.trouble.why : dlerror());
	return 1;
}
