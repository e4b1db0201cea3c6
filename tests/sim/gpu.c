#include "gpu.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MOST_ALLOCATIONS 256
#define MIB (1 << 20)
#define MEMORY_GB_S 3000
#define PEER_GB_S 370
#define SLOW_LINK_SHARE 0.4
#define COMPUTE_PROHIBITED 2

struct sim_gpu sim_gpus[MOST_GPUS];
int sim_gpu_count;
struct sim_gpu *sim_current;

static struct allocation {
	unsigned char *bytes;
	size_t size;
	struct sim_gpu *owner;
} allocations[MOST_ALLOCATIONS];
static size_t allocation_count;

long long sim_knob(const struct sim_gpu *gpu, const char *name, long long usual)
{
	knob_number(gpu->address, name, &usual);
	return usual;
}

void sim_load_text(const char *device, const char *name, char *text, size_t size)
{
	char folder[128];

	snprintf(folder, sizeof(folder), "../load/%s", device);
	knob_text(folder, name, text, size);
}

long long sim_load_knob(const char *device, const char *name, long long usual)
{
	char text[32] = "";

	sim_load_text(device, name, text, sizeof(text));
	return text[0] ? strtoll(text, NULL, 10) : usual;
}

static void read_stuck_bit(struct sim_gpu *gpu)
{
	int *const fields[] = { &gpu->stuck.bit, &gpu->stuck.level, &gpu->stuck.sm,
				&gpu->stuck.format };
	char text[64] = "";
	char *rest = text;

	gpu->stuck = (struct stuck_bit){ -1, 1, 77, -1 };
	sim_load_text(gpu->address, "stuck_bit", text, sizeof(text));
	for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]) && *rest; i++)
		*fields[i] = (int)strtol(rest, &rest, 10);
}

static void read_faults(struct sim_gpu *gpu)
{
	gpu->free_bytes = (size_t)sim_knob(gpu, "cuda_free_mib", 4) * MIB;
	gpu->upload_gb_s = sim_knob(gpu, "upload_gb_s", 55);
	gpu->stuck_cell_bits = (uint32_t)sim_knob(gpu, "cuda_flips", 0);
	gpu->flipped_result_bits = (uint32_t)sim_knob(gpu, "cuda_miscalculates", 0);
	gpu->percent = sim_load_knob(gpu->address, "percent", 100);
	gpu->memory_percent = sim_load_knob(gpu->address, "memory_percent", 100);
	sim_load_text(gpu->address, "behaviour", gpu->behaviour, sizeof(gpu->behaviour));
	sim_load_text(gpu->address, "slow_link", gpu->slow_link, sizeof(gpu->slow_link));
	sim_load_text(gpu->address, "bad_link", gpu->bad_link, sizeof(gpu->bad_link));
	gpu->stuck_cell_bits |= (uint32_t)sim_load_knob(gpu->address, "stuck_cell", 0);
	read_stuck_bit(gpu);
}

static void set_knob(const struct sim_gpu *gpu, const char *name, long long value)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", knobs_folder(), gpu->address, name);

	FILE *file = fopen(path, "we");

	if (file) {
		fprintf(file, "%lld\n", value);
		fclose(file);
	}
}

/* A test's own process is left in the knob. */
static void show_process(const struct sim_gpu *gpu)
{
	const long long listed = sim_knob(gpu, "process", 0);

	if (listed <= 0 || kill((pid_t)listed, 0) < 0)
		set_knob(gpu, "process", getpid());
}

static void count_ecc_error(const struct sim_gpu *gpu)
{
	char counter[32] = "";

	sim_load_text(gpu->address, "ecc_cell", counter, sizeof(counter));
	if (counter[0])
		set_knob(gpu, counter,
			 sim_knob(gpu, counter, strcmp(counter, "ecc_corrected") == 0 ? 1234 : 0) +
				 1);
}

static void record_start(void)
{
	struct timespec now;
	char text[PATH_MAX];

	snprintf(text, sizeof(text), "%s/../load", knobs_folder());
	mkdir(text, 0755);
	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(text, sizeof(text), "start %lld.%06ld builtin %d", (long long)now.tv_sec,
		 now.tv_nsec / 1000, (int)getpid());
	knobs_append("../load/runs", text);
}

unsigned int sim_open(struct sim_gpu *gpu)
{
	static bool started;
	long long ignored = 0;
	char call[64];

	if (gpu->is_open)
		return 0;
	snprintf(call, sizeof(call), "context %s", gpu->address);
	knobs_record(call);
	/* As cuda.h says. */
	if (sim_knob(gpu, "compute_mode", 0) == COMPUTE_PROHIBITED)
		return UNKNOWN_ERROR;

	const unsigned int result = knob_number(gpu->address, "cuda_context", &ignored);

	if (result)
		return result;
	gpu->is_open = true;
	read_faults(gpu);
	show_process(gpu);
	if (!started)
		record_start();
	started = true;
	return 0;
}

unsigned int sim_wait(void)
{
	static bool waited;
	long long ignored = 0;
	char seconds[32] = "";

	if (!sim_current)
		return INVALID_CONTEXT;
	if (!waited) {
		sim_load_text(".", "seconds", seconds, sizeof(seconds));
		poll(NULL, 0, (int)(strtod(seconds, NULL) * 1000));
	}
	waited = true;
	while (strcmp(sim_current->behaviour, "hangs") == 0)
		pause();
	if (strcmp(sim_current->behaviour, "errs") == 0)
		sim_current->error = ILLEGAL_ADDRESS;
	if (!sim_current->error)
		sim_current->error = knob_number(sim_current->address, "cuda_kernel", &ignored);
	return sim_current->error;
}

unsigned int sim_allocate(struct sim_gpu *owner, size_t bytes, gpu_address *address)
{
	if (!bytes)
		return INVALID_VALUE;
	if (allocation_count == MOST_ALLOCATIONS || (owner && bytes > owner->free_bytes))
		return OUT_OF_MEMORY;

	unsigned char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return OUT_OF_MEMORY;
	allocations[allocation_count++] = (struct allocation){ memory, bytes, owner };
	*address = (uintptr_t)memory;
	if (owner)
		owner->free_bytes -= bytes;
	if (owner && !owner->stuck_cell && bytes >= MIB) {
		owner->stuck_cell = (uint32_t *)memory + bytes / 12;
		count_ecc_error(owner);
	}
	return 0;
}

static struct allocation *find_allocation(gpu_address address, size_t bytes)
{
	for (struct allocation *known = allocations; known < allocations + allocation_count;
	     known++)
		if (address >= (uintptr_t)known->bytes && bytes <= known->size &&
		    address - (uintptr_t)known->bytes <= known->size - bytes)
			return known;
	return NULL;
}

unsigned int sim_release(gpu_address address)
{
	struct allocation *known = find_allocation(address, 1);

	if (!known || !known->owner || address != (uintptr_t)known->bytes)
		return INVALID_VALUE;
	if (find_allocation((uintptr_t)known->owner->stuck_cell, 1) == known)
		known->owner->stuck_cell = NULL;
	known->owner->free_bytes += known->size;
	munmap(known->bytes, known->size);
	*known = allocations[--allocation_count];
	return 0;
}

void *sim_memory(gpu_address address, size_t bytes, struct sim_gpu **owner)
{
	const struct allocation *known = find_allocation(address, bytes);

	if (!known)
		return NULL;
	if (owner)
		*owner = known->owner;
	return known->bytes + (address - (uintptr_t)known->bytes);
}

void *sim_reach(gpu_address address, size_t bytes)
{
	struct sim_gpu *owner = NULL;
	void *memory = sim_memory(address, bytes, &owner);

	return !owner || owner == sim_current || sim_current->peers & 1U << (owner - sim_gpus)
		       ? memory
		       : NULL;
}

void sim_apply_stuck_cells(void)
{
	for (const struct sim_gpu *gpu = sim_gpus; gpu < sim_gpus + sim_gpu_count; gpu++)
		if (gpu->stuck_cell && gpu->stuck_cell_bits)
			*gpu->stuck_cell |= gpu->stuck_cell_bits;
}

bool sim_miscalculates(const struct sim_gpu *gpu)
{
	return gpu->flipped_result_bits || strcmp(gpu->behaviour, "miscalculates") == 0 ||
	       strcmp(gpu->behaviour, "diverges") == 0;
}

double sim_gb_s(const struct sim_gpu *from, const struct sim_gpu *to)
{
	if (!from || !to)
		return from || to ? (double)(from ? from : to)->upload_gb_s : MEMORY_GB_S;
	/* A copy reads and writes. */
	if (from == to)
		return MEMORY_GB_S / 2.0 * (double)from->memory_percent / 100;

	const bool slow = strcmp(from->slow_link, to->address) == 0 ||
			  strcmp(to->slow_link, from->address) == 0;

	return PEER_GB_S * (double)(from->percent < to->percent ? from->percent : to->percent) /
	       100 * (slow ? SLOW_LINK_SHARE : 1);
}

unsigned int sim_sm_id(unsigned int index)
{
	return index < 2 ? index : 74 + index;
}
