#include "load/builtin/driver.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/trust.h"
#include "load/library.h"

#define CUDA_SONAME "libcuda.so.1"
#define HIP_NAME "libamdhip64.so"
#define FIRST_MAJOR_WITH_MMA 8

extern const char builtin_kernels_c[], builtin_kernels_h[];
extern const char builtin_kernels_sm_52[], builtin_kernels_sm_80[];

#define CUDA_VALUE(name, cuda, cuda_value, hip, hip_value) .name = cuda_value,
#define HIP_VALUE(name, cuda, cuda_value, hip, hip_value) .name = hip_value,
static const struct gpu_constants cuda_constants = { GPU_CONSTANTS(CUDA_VALUE) };
static const struct gpu_constants hip_constants = { GPU_CONSTANTS(HIP_VALUE) };

static const struct {
	unsigned int code;
	enum load_end end;
	const char *words;
} errors[] = {
#define ROW(name, code, end, words) { code, end, words },
	GPU_ERRORS(ROW)
#undef ROW
};

bool driver_fail(struct driver *driver, enum load_end end, const char *format, ...)
{
	va_list args;

	if (driver->trouble.end != LOAD_OK)
		return false;
	driver->trouble.end = end;
	va_start(args, format);
	text_copy_formatted(driver->trouble.why, sizeof(driver->trouble.why), format, args);
	va_end(args);
	return false;
}

bool driver_check(struct driver *driver, const char *symbol, unsigned int code)
{
	if (code == 0)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i].code == code)
			return driver_fail(driver, errors[i].end, "error %u in %s, %s", code,
					   symbol, errors[i].words);
	return driver_fail(driver, LOAD_NOT_RUN, "error %u in %s", code, symbol);
}

static bool uses_hip(const struct gpu *gpu)
{
	return fact_is(gpu->vendor, VENDOR_AMD);
}

/* NVIDIA's comes with the kernel's driver, and is wherever the loader finds it. */
static int find_library(const struct source *source, const struct gpu *gpu, char path[PATH_MAX],
			struct error *err)
{
	const struct config *config = source->config;
	const struct library cuda = { "gpu.cuda_library", config->cuda_library, CUDA_SONAME };
	const struct library hip = { "gpu.hip_library", config->hip_library,
				     HIP_NAME ".7 " HIP_NAME ".6 " HIP_NAME ".5" };

	if (uses_hip(gpu))
		return library_find(source, &hip, path, err);
	if (!fact_is(gpu->vendor, VENDOR_NVIDIA))
		return error_set(err, "there are kernels only for NVIDIA's and AMD's GPUs");
	if (config->cuda_library[0] || !source->root->live)
		return library_find(source, &cuda, path, err);
	memcpy(path, CUDA_SONAME, sizeof(CUDA_SONAME));
	return 0;
}

int driver_find(const struct source *source, const struct gpu *gpu, struct error *err)
{
	char path[PATH_MAX] = "";

	if (find_library(source, gpu, path, err) < 0)
		return -1;
	if (path[0] == '/' || library_is_known_to_loader(path))
		return 0;
	return error_set(err, CUDA_SONAME " is not installed; gpu.cuda_library can name it");
}

static void *resolve(struct driver *driver, void *library, const char *symbol)
{
	void *function = dlsym(library, symbol);

	if (!function)
		driver_fail(driver, LOAD_NOT_RUN, "the library lacks %s", symbol);
	return function;
}

bool driver_load(struct driver *driver, const struct source *source, const struct gpu *gpu)
{
	const bool hip = uses_hip(gpu);
	struct error err;

	*driver = (struct driver){ .constants = hip ? &hip_constants : &cuda_constants,
				   .is_hip = hip };
	if (find_library(source, gpu, driver->library_path, &err) == 0)
		driver->library = dlopen(driver->library_path, RTLD_LAZY | RTLD_LOCAL);
	else if (hip)
		return driver_fail(driver, LOAD_NOT_RUN, "%s", err.text);
	if (!driver->library && !hip)
		return driver_fail(driver, LOAD_NOT_RUN, "the CUDA driver cannot be loaded");
	if (!driver->library)
		return driver_fail(driver, LOAD_NOT_RUN, "HIP cannot be loaded: %s", dlerror());
#define RESOLVE(member, cuda_symbol, hip_symbol, ...)               \
	driver->member##_symbol = hip ? #hip_symbol : #cuda_symbol; \
	*(void **)&driver->member = resolve(driver, driver->library, driver->member##_symbol);
	GPU_FUNCTIONS(RESOLVE)
#undef RESOLVE
#define RESOLVE(symbol, ...) *(void **)&driver->symbol = resolve(driver, driver->library, #symbol);
	if (hip) {
		HIP_ONLY_FUNCTIONS(RESOLVE)
	} else {
		CUDA_ONLY_FUNCTIONS(RESOLVE)
	}
#undef RESOLVE
	return driver->trouble.end == LOAD_OK && CALL(driver, init, 0);
}

#define CALL_OWN(driver, symbol, ...) driver_check(driver, #symbol, (driver)->symbol(__VA_ARGS__))

bool driver_open(struct driver *driver, struct gpu_handle *gpu)
{
	return (driver->is_hip ||
		CALL_OWN(driver, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device)) &&
	       driver_select(driver, gpu);
}

bool driver_select(struct driver *driver, const struct gpu_handle *gpu)
{
	return driver->is_hip ? CALL_OWN(driver, hipSetDevice, gpu->device)
			      : CALL_OWN(driver, cuCtxSetCurrent, gpu->context);
}

bool driver_enable_peer(struct driver *driver, const struct gpu_handle *peer)
{
	return driver->is_hip ? CALL_OWN(driver, hipDeviceEnablePeerAccess, peer->device, 0)
			      : CALL_OWN(driver, cuCtxEnablePeerAccess, peer->context, 0);
}

struct compiler {
#define DECLARE(symbol, ...) unsigned int (*symbol)(__VA_ARGS__);
	HIPRTC_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Up to ROCm 6 it is a part of HIP's library, and since then it lies beside that. */
static bool load_compiler(struct driver *driver, struct compiler *compiler)
{
	const char *name = strstr(driver->library_path, HIP_NAME);
	void *library = driver->library;
	char path[PATH_MAX];

	if (!dlsym(library, "hiprtcCreateProgram") && name &&
	    TEXT_FORMAT(path, "%.*slibhiprtc.so%s", (int)(name - driver->library_path),
			driver->library_path, name + strlen(HIP_NAME)))
		library = trust_path(path, &(struct error){ 0 }) == 0
				  ? dlopen(path, RTLD_LAZY | RTLD_LOCAL)
				  : NULL;
	if (!library) {
		driver_fail(driver, LOAD_NOT_RUN, "hiprtc cannot be loaded");
		return false;
	}
#define RESOLVE(symbol, ...) *(void **)&compiler->symbol = resolve(driver, library, #symbol);
	HIPRTC_FUNCTIONS(RESOLVE)
#undef RESOLVE
	return driver->trouble.end == LOAD_OK;
}

/* Where KFD names no target, hiprtc asks HIP for the selected GPU's. The caller frees the result.
 */
static char *compile(struct driver *driver, struct fact gfx_target)
{
	char target[40];
	const char *options[] = { "-O2", "-ffp-contract=off", target };
	const int option_count = fact_true(gfx_target) ? 3 : 2;
	const char *header = builtin_kernels_h;
	const char *header_name = "kernels.h";
	struct compiler compiler;
	gpu_program program = NULL;
	size_t size = 0;
	char *code = NULL;

	if (!load_compiler(driver, &compiler))
		return NULL;
	TEXT_FORMAT(target, "--offload-arch=gfx%d%x%x", (int)(gfx_target.value / 10000),
		    (unsigned int)(gfx_target.value / 100 % 100),
		    (unsigned int)(gfx_target.value % 100));

	unsigned int result = compiler.hiprtcCreateProgram(&program, builtin_kernels_c, "kernels.c",
							   1, &header, &header_name);

	if (!result)
		result = compiler.hiprtcCompileProgram(program, option_count, options);
	if (!result)
		result = compiler.hiprtcGetCodeSize(program, &size);
	if (!result)
		result = compiler.hiprtcGetCode(program, code = must_allocate(malloc(size + 1)));
	if (!result)
		return code;
	free(code);
	driver_fail(driver, LOAD_NOT_RUN, "hiprtc gave error %u", result);
	return NULL;
}

bool driver_load_kernels(struct driver *driver, const struct gpu_handle *gpu,
			 const struct gpu *known, gpu_module *module)
{
	int major = 0;

	if (!driver->is_hip)
		return CALL(driver, get_attribute, &major, driver->constants->major_version,
			    gpu->device) &&
		       CALL(driver, load_module, module,
			    major >= FIRST_MAJOR_WITH_MMA ? builtin_kernels_sm_80
							  : builtin_kernels_sm_52);
	/* Earlier code is never freed, as HIP may load from it later. */
	if (!driver->code || strcmp(driver->code_model, known->model) != 0)
		driver->code = compile(driver, known->gfx_target);
	driver->code_model = known->model;
	return driver->code && CALL(driver, load_module, module, driver->code);
}

/* amdgpu comes with the kernel, and HIP's release is in its file's name. */
void driver_name_software(const struct source *source, const struct gpu *gpu)
{
	const uint32_t revision = hash_text(hash_text(HASH_START, builtin_kernels_c),
					    source->config->probe.environment);
	struct host *host = &source->facts->host;
	struct utsname system = { 0 };
	char library[PATH_MAX];
	char file[PATH_MAX];
	struct error ignored;

	TEXT_FORMAT(host->load_software, "%08x %s", revision, host->driver_version);
	if (uses_hip(gpu) && uname(&system) == 0 &&
	    find_library(source, gpu, library, &ignored) == 0 && realpath(library, file))
		TEXT_APPEND(host->load_software, "%s %s", strrchr(file, '/') + 1, system.release);
}
