#include "load/builtin/all_reduce.h"

#include "base/size.h"
#include "base/text.h"

/* Libraries change their algorithm and protocol with the size. */
#define SMALLEST_BYTES ((size_t)(4 * 1024))
#define SIZE_FACTOR 16
#define WARM_UPS 2
#define TIMED 8

bool all_reduce_allocate(struct all_reduce *all_reduce)
{
	struct collective *collective = all_reduce->collective;
	struct driver *driver = &collective->driver;

	if (!collective_fit(collective, (size_t)collective->request->bytes, &all_reduce->bytes))
		return false;
	for (size_t i = 0; i < collective->request->count; i++)
		if (!session_select(&collective->sessions[i]) ||
		    !CALL(driver, allocate, &all_reduce->inputs[i], all_reduce->bytes) ||
		    !CALL(driver, allocate, &all_reduce->outputs[i], all_reduce->bytes))
			return false;
	return true;
}

static bool on_each(const struct all_reduce *all_reduce,
		    bool (*step)(const struct session *session))
{
	const struct collective *collective = all_reduce->collective;

	for (size_t i = 0; i < collective->request->count; i++)
		if (!session_select(&collective->sessions[i]) || !step(&collective->sessions[i]))
			return false;
	return true;
}

static bool queue_some(const struct all_reduce *all_reduce, size_t bytes, int times)
{
	for (int i = 0; i < times; i++)
		if (!all_reduce->queue(all_reduce, bytes))
			return false;
	return true;
}

/* The seed differs with the size, so what an earlier size left in the outputs is wrong. */
static struct pattern_job sum_at(const struct all_reduce *all_reduce, gpu_address memory,
				 size_t bytes)
{
	return (struct pattern_job){ memory, bytes / QUAD_BYTES,
				     .seed = all_reduce->seed + (u32)(bytes / QUAD_BYTES) * 257U,
				     .terms = all_reduce->ranks };
}

static bool fill_inputs(const struct all_reduce *all_reduce, size_t bytes)
{
	const struct collective *collective = all_reduce->collective;

	for (size_t i = 0; i < collective->request->count; i++) {
		struct pattern_job term = sum_at(all_reduce, all_reduce->inputs[i], bytes);

		term.seed += all_reduce->first_rank + (u32)i;
		term.terms = 1;
		if (!session_select(&collective->sessions[i]) ||
		    !session_fill(&collective->sessions[i], term))
			return false;
	}
	return on_each(all_reduce, session_finish);
}

static bool measure_size(const struct all_reduce *all_reduce, size_t bytes)
{
	const struct collective *collective = all_reduce->collective;
	const double ranks = all_reduce->ranks;
	double slowest_s = 0;
	char wrong[64];

	if (!fill_inputs(all_reduce, bytes) || !queue_some(all_reduce, bytes, WARM_UPS) ||
	    !on_each(all_reduce, session_start_timer) || !queue_some(all_reduce, bytes, TIMED) ||
	    !on_each(all_reduce, session_stop_timer) || !on_each(all_reduce, session_finish))
		return false;
	TEXT_FORMAT(wrong, "gave wrong values at %s,", size_format((int64_t)bytes).text);
	for (size_t i = 0; i < collective->request->count; i++) {
		const struct session *session = &collective->sessions[i];
		double seconds = 0;

		if (!session_select(session) || !session_read_timer(session, &seconds) ||
		    !session_verify(session, sum_at(all_reduce, all_reduce->outputs[i], bytes),
				    wrong))
			return false;
		slowest_s = seconds > slowest_s ? seconds : slowest_s;
	}
	collective_send_size(collective, bytes,
			     (double)bytes * TIMED / slowest_s / 1e9 * 2 * (ranks - 1) / ranks);
	return true;
}

bool all_reduce_over_sizes(const struct all_reduce *all_reduce)
{
	for (size_t bytes = SMALLEST_BYTES; bytes < all_reduce->bytes; bytes *= SIZE_FACTOR)
		if (!measure_size(all_reduce, bytes))
			return false;
	return measure_size(all_reduce, all_reduce->bytes);
}
