/* The two engines that work on peer memory: copies between all pairs, and our own all-reduce. */
#include <stdint.h>

#include "base/size.h"
#include "load/builtin/all_reduce.h"

/* A smaller copy does not fill an NVLink. A slow link needs less, and would take long. */
#define COPY_BYTES ((size_t)(256 * MIB))
#define FIRST_COPY_SHARE 8
#define FAST_GB_S 40
#define HOST_BYTES ((size_t)(64 * MIB))

/* Without peer access the driver would copy through the host, which looks like a slow link. */
static bool reach_peer(struct collective *collective, size_t from, size_t to, bool *reaches)
{
	struct driver *driver = &collective->driver;
	const struct session *sessions = collective->sessions;
	int can = 0;

	if (!CALL(driver, can_access_peer, &can, sessions[from].handle.device,
		  sessions[to].handle.device) ||
	    !session_select(&sessions[from]))
		return false;
	*reaches = can && driver_enable_peer(driver, &sessions[to].handle);
	/* Without an NVSwitch, CUDA refuses a GPU more than eight peers. */
	if (can && driver->trouble.end == LOAD_NOT_RUN)
		driver->trouble = (struct measurement){ LOAD_OK };
	return driver->trouble.end == LOAD_OK;
}

struct reach {
	bool pairs[MOST_DEVICES][MOST_DEVICES];
	bool whole;
};

static bool reach_all(struct collective *collective, struct reach *reach)
{
	*reach = (struct reach){ .whole = true };
	for (size_t from = 0; from < collective->request->count; from++) {
		for (size_t to = 0; to < collective->request->count; to++) {
			if (from != to &&
			    !reach_peer(collective, from, to, &reach->pairs[from][to]))
				return false;
			reach->whole &= from == to || reach->pairs[from][to];
		}
	}
	return true;
}

static bool time_link(const struct session *from, struct copy *copy, double *rate)
{
	const size_t whole = copy->bytes;

	copy->bytes = whole / FIRST_COPY_SHARE;
	if (!session_time_copy(from, copy, rate))
		return false;
	if (*rate < FAST_GB_S)
		return true;
	copy->bytes = whole;
	return session_time_copy(from, copy, rate);
}

/* Wrong values spoil nothing, so the other pairs are measured too. */
static bool copy_between(const struct all_reduce *buffers, size_t from, size_t to)
{
	struct collective *collective = buffers->collective;
	struct driver *driver = &collective->driver;
	const struct session *sender = &collective->sessions[from];
	const struct session *receiver = &collective->sessions[to];
	struct copy copy = { COPY_WITHIN, buffers->inputs[from], buffers->outputs[to], NULL,
			     buffers->bytes };
	struct pattern_job pattern = pattern_over(copy.from, copy.bytes);
	struct peer_copy result = { from, to };
	int rank = 0;

	if (!session_select(sender) || !session_fill(sender, pattern) ||
	    !time_link(sender, &copy, &result.measured.figure) || !session_select(receiver))
		return false;
	pattern.memory = copy.to;
	pattern.quads = copy.bytes / QUAD_BYTES;
	if (!session_verify(receiver, pattern, "gave wrong values")) {
		if (driver->trouble.end != LOAD_WRONG)
			return false;
		result.measured = driver->trouble;
		driver->trouble = (struct measurement){ LOAD_OK };
	}
	if (driver->get_link_attribute(&rank, driver->constants->link_rank, sender->handle.device,
				       receiver->handle.device) == 0)
		result.link_rank = rank;
	result.measured.bytes = (int64_t)copy.bytes;
	collective_send_copy(collective, &result);
	return true;
}

static void copy_all_pairs(struct collective *collective)
{
	struct all_reduce buffers = { collective };
	struct reach reach;
	bool any = false;

	if (!reach_all(collective, &reach) || !all_reduce_allocate(&buffers))
		return;
	for (size_t from = 0; from < collective->request->count; from++) {
		for (size_t to = 0; to < collective->request->count; to++) {
			if (reach.pairs[from][to] && !copy_between(&buffers, from, to))
				return;
			any |= reach.pairs[from][to];
		}
	}
	if (!any)
		driver_fail(&collective->driver, LOAD_NOT_RUN, "no GPU reaches another's memory");
}

static void measure_copies(const struct load_request *request, struct load_result *result)
{
	struct load_request sized = *request;

	sized.bytes = COPY_BYTES;
	collective_measure(&(struct collective_load){ copy_all_pairs }, &sized, result);
}

const struct load_engine peer_copy_engine = { "peer-copy", collective_find, measure_copies };

/* Each GPU sums a slice of all inputs into all outputs. No input changes, so none waits for
 * another; and each link carries what it would in a ring. */
static bool queue_slices(const struct all_reduce *all_reduce, size_t bytes)
{
	const gpu_address *tables = all_reduce->context;
	const u64 quads = bytes / QUAD_BYTES;

	for (u32 rank = 0; rank < all_reduce->ranks; rank++) {
		const struct session *session = &all_reduce->collective->sessions[rank];
		const u64 first = quads * rank / all_reduce->ranks;
		struct reduce_job job = { tables[rank], first,
					  quads * (rank + 1) / all_reduce->ranks - first,
					  all_reduce->ranks };

		if (!session_select(session) || !session_launch(session, "reduce", &job))
			return false;
	}
	return true;
}

/* Each GPU's list starts with its own buffers, so that they do not all call on the same one first.
 */
static bool upload_tables(const struct all_reduce *all_reduce, gpu_address *tables)
{
	struct driver *driver = &all_reduce->collective->driver;
	const u32 ranks = all_reduce->ranks;
	gpu_address table[2 * MOST_DEVICES] = { 0 };

	for (u32 rank = 0; rank < ranks; rank++) {
		for (u32 i = 0; i < ranks; i++) {
			table[i] = all_reduce->inputs[(rank + i) % ranks];
			table[ranks + i] = all_reduce->outputs[(rank + i) % ranks];
		}
		if (!session_select(&all_reduce->collective->sessions[rank]) ||
		    !CALL(driver, allocate, &tables[rank], sizeof(table)) ||
		    !CALL(driver, upload, tables[rank], table, sizeof(table)))
			return false;
	}
	return true;
}

/* For GPUs that do not all reach each other. */
static bool allocate_on_host(struct all_reduce *all_reduce)
{
	const struct collective *collective = all_reduce->collective;
	const size_t wanted = (size_t)collective->request->bytes;

	all_reduce->bytes = (wanted < HOST_BYTES ? wanted : HOST_BYTES) / QUAD_BYTES * QUAD_BYTES;
	collective_send_version(collective, "through the host's memory");
	for (size_t i = 0; i < collective->request->count; i++) {
		void *memory = NULL;

		if (!session_select(&collective->sessions[i]) ||
		    !session_allocate_pinned(&collective->sessions[i], 2 * all_reduce->bytes,
					     &memory))
			return false;
		all_reduce->inputs[i] = (uintptr_t)memory;
		all_reduce->outputs[i] = all_reduce->inputs[i] + all_reduce->bytes;
	}
	return true;
}

static void reduce_ourselves(struct collective *collective)
{
	gpu_address tables[MOST_DEVICES] = { 0 };
	struct all_reduce all_reduce = { collective, queue_slices, tables,
					 (unsigned int)collective->request->count,
					 .seed = pattern_over(0, 0).seed };
	struct reach reach;

	if (reach_all(collective, &reach) &&
	    (reach.whole ? all_reduce_allocate(&all_reduce) : allocate_on_host(&all_reduce)) &&
	    upload_tables(&all_reduce, tables))
		all_reduce_over_sizes(&all_reduce);
}

static int find_for_all_reduce(const struct load_request *request, struct error *err)
{
	if (request->over_network)
		return error_set(err, "the built-in kernel does not use the NICs");
	return collective_find(request, err);
}

static void measure_all_reduce(const struct load_request *request, struct load_result *result)
{
	collective_measure(&(struct collective_load){ reduce_ourselves }, request, result);
}

const struct load_engine builtin_engine = { BUILTIN_ENGINE, find_for_all_reduce,
					    measure_all_reduce };
