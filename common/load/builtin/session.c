#include "load/builtin/session.h"

#include <linux/mempolicy.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "accel/nvidia/driver_access.h"
#include "base/deadline.h"
#include "base/size.h"
#include "base/text.h"

/* As many as stay resident together, at the 74 registers of the largest kernel. */
#define BLOCKS_PER_SM 3U
/* Well past the largest cache. */
#define SHARED_MEMORY_BYTES ((size_t)(2 * GIB))
#define COPIES 4
#define TRIES 3

/* Nothing of the caller's reaches the driver, and root leaves no cache of compiled code. */
static void set_environment(const struct load_request *request, const struct words *more)
{
	struct words variables = { 0 };

	words_split(&variables, request->source->config->probe.environment, " ");
	words_split(&variables, "CUDA_CACHE_DISABLE=1 AMD_COMGR_CACHE=0", " ");
	load_show_gpus(request->source->facts, request->gpus, request->count, &variables);
	for (size_t i = 0; more && i < more->count; i++)
		words_add(&variables, "%s", more->items[i]);
	clearenv();
	LIST_EACH (variable, &variables) {
		char *value = *variable;
		const char *name = strsep(&value, "=");

		setenv(name, value ? value : "", true);
	}
	words_free(&variables);
}

static bool find_device(struct session *session)
{
	struct driver *driver = session->driver;
	int count = 0;

	if (!CALL(driver, count_devices, &count))
		return false;
	for (int ordinal = 0; ordinal < count && ordinal < MOST_DEVICES; ordinal++) {
		struct pci_address pci = { 0 };
		char bus_id[32] = "";

		if (!CALL(driver, get_device, &session->handle.device, ordinal) ||
		    !CALL(driver, get_bus_id, bus_id, sizeof(bus_id) - 1, session->handle.device))
			return false;
		if (pci_parse(bus_id, &pci) && pci_same(pci, session->gpu->pci))
			return true;
	}
	return driver_fail(driver, LOAD_NOT_RUN, "the driver does not list %s",
			   gpu_device(session->gpu).name);
}

static bool read_traits(struct session *session, const struct platforms *platforms)
{
	const struct platform *platform = platforms_find(platforms, session->gpu->model);
	struct driver *driver = session->driver;
	const int device = session->handle.device;
	int integrated = 0;
	int sms = 0;

	if (!CALL(driver, get_attribute, &sms, driver->constants->sm_count, device) ||
	    !CALL(driver, get_attribute, &integrated, driver->constants->integrated, device))
		return false;
	session->sms = sms > 0 ? (unsigned int)sms : 1;
	session->shares_host_memory = integrated || (platform && platform->host_uses_memory) ||
				      fact_true(session->gpu->health.c2c_links);
	if (!session_clear_report(session) ||
	    !session_launch(session, "describe", &(struct describe_job){ session->report }) ||
	    !session_finish(session) ||
	    !CALL(driver, download, &session->traits, session->report, sizeof(session->traits)))
		return false;
	return (session->traits.lanes && session->traits.formats & 1U << FORMAT_FP32) ||
	       driver_fail(driver, LOAD_ERROR, "error: a kernel did nothing");
}

bool sessions_open(struct session *sessions, struct driver *driver,
		   const struct load_request *request, const struct words *variables)
{
	struct pci_set wanted = { 0 };
	struct facts ignored = { 0 };

	for (size_t i = 0; i < request->count; i++)
		pci_set_add(&wanted, request->gpus[i]->pci);
	driver_confine(request->source, &wanted, &ignored);
	facts_free(&ignored);
	set_environment(request, variables);
	if (!driver_load(driver, request->source, request->gpus[0]))
		return false;
	for (size_t i = 0; i < request->count; i++) {
		struct session *session = &sessions[i];

		*session = (struct session){ driver, request->gpus[i] };
		if (!find_device(session) || !driver_open(driver, &session->handle) ||
		    !driver_load_kernels(driver, &session->handle, session->gpu,
					 &session->module) ||
		    !CALL(driver, allocate, &session->report, sizeof(struct kernel_report)) ||
		    !CALL(driver, create_event, &session->started, 0) ||
		    !CALL(driver, create_event, &session->stopped, 0) ||
		    !read_traits(session, request->source->platforms))
			return false;
	}
	return true;
}

bool session_select(const struct session *session)
{
	return driver_select(session->driver, &session->handle);
}

/* A sixteenth is left for the driver, whose page tables grow with what is allocated. */
bool session_room(const struct session *session, size_t *bytes)
{
	size_t total = 0;

	if (!CALL(session->driver, get_memory, bytes, &total))
		return false;
	*bytes -= *bytes / 16;
	if (session->shares_host_memory && *bytes > SHARED_MEMORY_BYTES)
		*bytes = SHARED_MEMORY_BYTES;
	return *bytes >= (size_t)MIB || driver_fail(session->driver, LOAD_NOT_RUN, "out of memory");
}

bool session_allocate_pinned(const struct session *session, size_t bytes, void **memory)
{
	const struct gpu_constants *constants = session->driver->constants;
	const struct fact numa = session->gpu->numa;
	const unsigned long nodes = 1UL << (numa.value & 63);

	/* On another socket it would make a sound GPU look slow. */
	if (fact_measured(numa) && numa.value >= 0 && numa.value < 63)
		syscall(SYS_set_mempolicy, MPOL_PREFERRED, &nodes, 64UL);
	return CALL(session->driver, allocate_pinned, memory, bytes,
		    constants->pinned_portable | constants->pinned_mapped);
}

u64 session_threads(const struct session *session)
{
	return (u64)session->sms * BLOCKS_PER_SM * BLOCK_THREADS;
}

bool session_launch(const struct session *session, const char *kernel, void *job)
{
	gpu_function function = NULL;

	return CALL(session->driver, get_function, &function, session->module, kernel) &&
	       CALL(session->driver, launch, function, session->sms * BLOCKS_PER_SM, 1, 1,
		    BLOCK_THREADS, 1, 1, 0, NULL, &job, NULL);
}

bool session_finish(const struct session *session)
{
	struct driver *driver = session->driver;

	return driver_check(driver, driver->synchronize_symbol, driver->synchronize());
}

bool session_clear_report(const struct session *session)
{
	static struct kernel_report empty;

	return CALL(session->driver, upload, session->report, &empty, sizeof(empty));
}

/* A kernel that did not run would find nothing wrong. */
bool session_read_report(const struct session *session, struct kernel_report *report)
{
	u64 threads = 0;

	if (!session_finish(session) ||
	    !CALL(session->driver, download, report, session->report, sizeof(*report)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(report->sms); i++)
		threads += report->sms[i].threads;
	return threads == session_threads(session) ||
	       driver_fail(session->driver, LOAD_ERROR,
			   "error: %llu of a kernel's %llu threads ran", threads,
			   session_threads(session));
}

bool session_start_timer(const struct session *session)
{
	return CALL(session->driver, record_event, session->started, NULL);
}

bool session_stop_timer(const struct session *session)
{
	return CALL(session->driver, record_event, session->stopped, NULL);
}

bool session_read_timer(const struct session *session, double *seconds)
{
	float ms = 0;

	if (!session_finish(session) ||
	    !CALL(session->driver, get_elapsed_ms, &ms, session->started, session->stopped))
		return false;
	*seconds = (double)ms / 1000;
	return ms > 0 ||
	       driver_fail(session->driver, LOAD_NOT_RUN, "the GPU's timer did not advance");
}

bool session_queue_copies(const struct session *session, const struct copy *copy, int times)
{
	struct driver *driver = session->driver;
	bool queued = true;

	for (int i = 0; queued && i < times; i++) {
		if (copy->direction == COPY_UP)
			queued =
				CALL(driver, queue_upload, copy->to, copy->host, copy->bytes, NULL);
		else if (copy->direction == COPY_DOWN)
			queued = CALL(driver, queue_download, copy->host, copy->from, copy->bytes,
				      NULL);
		else
			queued = CALL(driver, queue_copy, copy->to, copy->from, copy->bytes, NULL);
	}
	return queued;
}

/* The first copy keeps the GPU busy while the timed ones are queued. */
bool session_time_copy(const struct session *session, const struct copy *copy, double *rate)
{
	double seconds = 0;

	*rate = 0;
	for (int try = 0; try < TRIES; try++) {
		if (!session_queue_copies(session, copy, 1) || !session_start_timer(session) ||
		    !session_queue_copies(session, copy, COPIES) || !session_stop_timer(session) ||
		    !session_read_timer(session, &seconds))
			return false;

		const double reached = (double)copy->bytes * COPIES / seconds / 1e9;

		*rate = reached > *rate ? reached : *rate;
	}
	return true;
}

struct pattern_job pattern_over(gpu_address memory, size_t bytes)
{
	struct pattern_job job = { memory, bytes / QUAD_BYTES, .terms = 1 };

	if (getrandom(&job.seed, sizeof(job.seed), GRND_NONBLOCK) < 0)
		job.seed = (u32)deadline_in(0).at_ms + (u32)(memory >> 20);
	return job;
}

bool session_fill(const struct session *session, struct pattern_job job)
{
	return session_launch(session, "fill", &job);
}

static struct note describe_bits(u64 bits)
{
	struct note words;

	if (__builtin_popcountll(bits) == 1)
		TEXT_FORMAT(words.text, ", bit %d", __builtin_ctzll(bits));
	else
		TEXT_FORMAT(words.text, ", %d bits", __builtin_popcountll(bits));
	return words;
}

bool session_verify(const struct session *session, struct pattern_job job, const char *what)
{
	struct kernel_report report;
	u64 bits = 0;

	job.report = session->report;
	if (!session_clear_report(session) || !session_launch(session, "verify", &job) ||
	    !session_read_report(session, &report))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(report.sms); i++)
		bits |= report.sms[i].bits;
	return !bits || driver_fail(session->driver, LOAD_WRONG, "%s in %llu word%s%s", what,
				    report.wrong_words, report.wrong_words == 1 ? "" : "s",
				    describe_bits(bits).text);
}
