/* Using a GPU as a job would, through the CUDA driver alone: a context, a pattern through its
 * memory, and a kernel with a known answer. */
#include <linux/mempolicy.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "accel/nvidia/cuda_driver.h"
#include "accel/nvidia/driver_access.h"
#include "accel/nvidia/readers.h"
#include "base/text.h"

/* Enough blocks to keep every multiprocessor of the largest GPU busy. */
#define WORDS (8U << 20)
#define BYTES (WORDS * sizeof(uint32_t))
#define THREADS 256U
#define UPLOADS 64
#define BATCHES 5
#define MULTIPLIER 1664525
#define LITERAL(number) #number
#define TEXT_OF(number) LITERAL(number)
#define MULTIPLIER_TEXT TEXT_OF(MULTIPLIER)

/* words[i] = words[i] * MULTIPLIER + i, plus the square of its low 12 bits in floating point, which
 * is exact. The driver compiles it for any GPU from Maxwell on. */
static const char kernel[] = ".version 6.0\n"
			     ".target sm_50\n"
			     ".address_size 64\n"
			     ".visible .entry scramble(.param .u64 words)\n"
			     "{\n"
			     ".reg .u32 block, size, thread, i, word, low;\n"
			     ".reg .u64 at;\n"
			     ".reg .f32 real;\n"
			     "ld.param.u64 at, [words];\n"
			     "cvta.to.global.u64 at, at;\n"
			     "mov.u32 block, %ctaid.x;\n"
			     "mov.u32 size, %ntid.x;\n"
			     "mov.u32 thread, %tid.x;\n"
			     "mad.lo.u32 i, block, size, thread;\n"
			     "mad.wide.u32 at, i, 4, at;\n"
			     "ld.global.u32 word, [at];\n"
			     "and.b32 low, word, 4095;\n"
			     "cvt.rn.f32.u32 real, low;\n"
			     "mul.rn.f32 real, real, real;\n"
			     "cvt.rzi.u32.f32 low, real;\n"
			     "mad.lo.u32 word, word, " MULTIPLIER_TEXT ", i;\n"
			     "add.u32 word, word, low;\n"
			     "st.global.u32 [at], word;\n"
			     "ret;\n"
			     "}\n";

/* Any other error says nothing of the GPU. */
static const struct {
	unsigned int code;
	enum cuda_result result;
	const char *text;
} errors[] = {
	{ CU_ERROR_OUT_OF_MEMORY, CUDA_TEST_NOT_RUN, "out of memory" },
	{ CU_ERROR_DEVICE_UNAVAILABLE, CUDA_TEST_NOT_RUN, "busy" },
	{ CU_ERROR_SYSTEM_NOT_READY, CUDA_TEST_NOT_READY, "the fabric is not ready" },
	{ CU_ERROR_NOT_INITIALIZED, CUDA_TEST_ERROR, "not initialised" },
	{ CU_ERROR_ECC_UNCORRECTABLE, CUDA_TEST_ERROR, "uncorrectable ECC error" },
	{ CU_ERROR_NVLINK_UNCORRECTABLE, CUDA_TEST_ERROR, "uncorrectable NVLink error" },
	{ CU_ERROR_CONTAINED, CUDA_TEST_ERROR, "contained hardware error" },
	{ CU_ERROR_ILLEGAL_ADDRESS, CUDA_TEST_ERROR, "illegal address" },
	{ CU_ERROR_HARDWARE_STACK_ERROR, CUDA_TEST_ERROR, "stack error" },
	{ CU_ERROR_ILLEGAL_INSTRUCTION, CUDA_TEST_ERROR, "illegal instruction" },
	{ CU_ERROR_MISALIGNED_ADDRESS, CUDA_TEST_ERROR, "misaligned address" },
	{ CU_ERROR_INVALID_ADDRESS_SPACE, CUDA_TEST_ERROR, "invalid address space" },
	{ CU_ERROR_INVALID_PC, CUDA_TEST_ERROR, "invalid program counter" },
	{ CU_ERROR_LAUNCH_FAILED, CUDA_TEST_ERROR, "launch failed" },
	{ CU_ERROR_UNKNOWN, CUDA_TEST_ERROR, "unknown error" },
};

struct test_run {
	struct cuda cuda;
	struct gpu *gpu; /* receives the result */
	cu_context context;
	cu_address memory;
	uint32_t *words;
};

static bool give_up(struct gpu *gpu, const char *why)
{
	gpu->cuda_result = fact_of(CUDA_TEST_NOT_RUN);
	TEXT_COPY(gpu->cuda_trouble, why);
	return false;
}

static bool succeeded(const struct test_run *test, const char *call, unsigned int code)
{
	struct gpu *gpu = test->gpu;

	if (code == CU_SUCCESS)
		return true;
	gpu->cuda_result = fact_of(CUDA_TEST_NOT_RUN);
	TEXT_FORMAT(gpu->cuda_trouble, "error %u in %s", code, call);
	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		if (errors[i].code == code) {
			gpu->cuda_result = fact_of(errors[i].result);
			TEXT_APPEND(gpu->cuda_trouble, ", %s", errors[i].text);
		}
	}
	return false;
}

#define CALL(test, symbol, ...) succeeded(test, #symbol, (test)->cuda.symbol(__VA_ARGS__))

/* No two words are alike, so that a fault of addressing shows too. */
static uint32_t pattern(uint32_t i)
{
	return i * 2654435761U;
}

static uint32_t inverse_pattern(uint32_t i)
{
	return ~pattern(i);
}

static uint32_t answer(uint32_t i)
{
	const uint32_t word = inverse_pattern(i);

	return word * MULTIPLIER + i + (word & 4095) * (word & 4095);
}

static bool reads_back(const struct test_run *test, uint32_t (*expected)(uint32_t i),
		       const char *what)
{
	size_t wrong = 0;

	memset(test->words, 0, BYTES);
	if (!CALL(test, cuMemcpyDtoH_v2, test->words, test->memory, BYTES))
		return false;
	for (uint32_t i = 0; i < WORDS; i++)
		wrong += test->words[i] != expected(i);
	if (wrong) {
		test->gpu->cuda_result = fact_of(CUDA_TEST_WRONG);
		TEXT_FORMAT(test->gpu->cuda_trouble, "%s in %zu of %u words", what, wrong, WORDS);
	}
	return !wrong;
}

static bool keeps(const struct test_run *test, uint32_t (*word)(uint32_t i))
{
	for (uint32_t i = 0; i < WORDS; i++)
		test->words[i] = word(i);
	return CALL(test, cuMemcpyHtoD_v2, test->memory, test->words, BYTES) &&
	       reads_back(test, word, CUDA_LOSES_PATTERN);
}

static bool computes(struct test_run *test)
{
	void *parameters[] = { &test->memory };
	cu_module module = NULL;
	cu_function function = NULL;

	return CALL(test, cuModuleLoadData, &module, kernel) &&
	       CALL(test, cuModuleGetFunction, &function, module, "scramble") &&
	       CALL(test, cuLaunchKernel, function, WORDS / THREADS, 1, 1, THREADS, 1, 1, 0, NULL,
		    parameters, NULL) &&
	       succeeded(test, "cuCtxSynchronize", test->cuda.cuCtxSynchronize()) &&
	       reads_back(test, answer, CUDA_MISCALCULATES);
}

/* Pinned memory on another socket would make a sound GPU look slow. */
static void prefer_memory_of(struct fact numa)
{
	const unsigned long nodes = 1UL << (numa.value & 63);

	if (fact_measured(numa) && numa.value >= 0 && numa.value < 63)
		syscall(SYS_set_mempolicy, MPOL_PREFERRED, &nodes, 64UL);
}

static bool queue_uploads(const struct test_run *test, const void *pinned)
{
	for (int i = 0; i < UPLOADS; i++)
		if (!CALL(test, cuMemcpyHtoDAsync_v2, test->memory, pinned, BYTES, NULL))
			return false;
	return true;
}

static double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The best of several batches, as an idle link takes a moment to speed up. Its state is read while
 * one more is under way. */
static bool uploads(const struct test_run *test, const struct reader *reader)
{
	void *pinned = NULL;

	prefer_memory_of(facts_find_gpu(reader->source->facts, reader->gpu)->numa);
	if (!CALL(test, cuMemAllocHost_v2, &pinned, BYTES))
		return false;
	for (int batch = 0; batch <= BATCHES; batch++) {
		const double start = seconds_now();

		if (!queue_uploads(test, pinned))
			return false;
		if (batch == BATCHES)
			pci_links_reader().read(reader);
		if (!succeeded(test, "cuCtxSynchronize", test->cuda.cuCtxSynchronize()))
			return false;
		test->gpu->upload_mb_s = fact_max(test->gpu->upload_mb_s,
						  fact_of((int64_t)((double)BYTES * UPLOADS / 1e6 /
								    (seconds_now() - start))));
	}
	return true;
}

static bool open_context(struct test_run *test, const struct source *source)
{
	const struct gpu *known = facts_find_gpu(source->facts, test->gpu->pci);
	int device = 0;

	setenv("CUDA_VISIBLE_DEVICES", known->uuid, true);
	setenv("CUDA_CACHE_DISABLE", "1", true);
	/* The usual place is in /tmp, where any user could answer as the MPS server. */
	setenv("CUDA_MPS_PIPE_DIRECTORY", "/dev/null/none", true);
	if (!cuda_load(&test->cuda, source->config))
		return give_up(test->gpu, "the CUDA driver cannot be loaded");
	if (!CALL(test, cuInit, 0))
		return false;
	if (!pci_same(cuda_find_device(&test->cuda, 0, &device), known->pci))
		return give_up(test->gpu, "the CUDA driver does not list this GPU");
	return CALL(test, cuCtxCreate_v2, &test->context, 0, device);
}

static void run(const struct reader *reader, bool with_bandwidth)
{
	struct facts part = { 0 };
	struct test_run test = { .gpu = facts_add_gpu(&part, reader->gpu),
				 .words = must_allocate(malloc(BYTES)) };

	driver_confine(reader->source, &(struct pci_set){ 1, { reader->gpu } }, &part);

	const bool opened = open_context(&test, reader->source);

	if (opened && CALL(&test, cuMemAlloc_v2, &test.memory, BYTES) && keeps(&test, pattern) &&
	    keeps(&test, inverse_pattern) && computes(&test) &&
	    (!with_bandwidth || uploads(&test, reader)))
		test.gpu->cuda_result = fact_of(CUDA_TEST_PASSED);
	reader_send(reader, &part);
	if (opened)
		test.cuda.cuCtxDestroy_v2(test.context);
	free(test.words);
}

static void run_test(const struct reader *reader)
{
	run(reader, false);
}

static void run_probe(const struct reader *reader)
{
	run(reader, true);
}

static void test_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	struct gpu *gpu = facts_find_gpu(reader->source->facts, reader->gpu);

	if (!fact_measured(gpu->cuda_result))
		give_up(gpu, trouble->why.text);
}

struct reader cuda_test_reader(struct pci_address gpu)
{
	struct reader reader = { .read = run_test, .missed = test_missed, .gpu = gpu };

	TEXT_FORMAT(reader.name, STUCK_CUDA_TEST "%s", pci_format(gpu).text);
	return reader;
}

struct reader cuda_probe_reader(struct pci_address gpu)
{
	struct reader reader = cuda_test_reader(gpu);

	reader.read = run_probe;
	return reader;
}
