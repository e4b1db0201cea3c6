#include "load/builtin/memory.h"

#include "base/size.h"

#define BLOCK_BYTES ((size_t)(2 * GIB))
#define HOST_COPY_BYTES ((size_t)(64 * MIB))
#define COPIES_MEANWHILE 8
#define OUT_OF_MEMORY 2

bool memory_prepare(struct memory_test *test, size_t limit)
{
	struct driver *driver = test->session->driver;
	size_t room = 0;
	size_t taken = 0;

	if (!session_room(test->session, &room))
		return false;
	room = (room < limit ? room : limit) / (size_t)MIB * (size_t)MIB;
	while (taken < room) {
		const size_t bytes = room - taken < BLOCK_BYTES ? room - taken : BLOCK_BYTES;
		gpu_address memory = 0;
		const unsigned int code = driver->allocate(&memory, bytes);

		/* Free memory need not be all of a piece. */
		if (code == OUT_OF_MEMORY && taken)
			break;
		if (!driver_check(driver, driver->allocate_symbol, code))
			return false;
		*LIST_APPEND(&test->blocks) = pattern_over(memory, bytes);
		taken += bytes;
	}
	figure_set(test->figures, FIGURE_MEMORY_TESTED, (double)taken / (double)MIB);
	return true;
}

bool memory_patterns(struct memory_test *test)
{
	LIST_EACH (block, &test->blocks)
		*block = pattern_over(block->memory, block->quads * QUAD_BYTES);
	for (int pass = 0; pass < 2; pass++) {
		LIST_EACH (block, &test->blocks) {
			block->flip = ~block->flip;
			if (!session_fill(test->session, *block))
				return false;
		}
		LIST_EACH (block, &test->blocks)
			if (!session_verify(test->session, *block, CUDA_LOSES_PATTERN))
				return false;
	}
	return true;
}

/* From the first half of the first block to its second. */
static struct copy halves(const struct memory_test *test)
{
	const struct pattern_job *block = test->blocks.items;
	const size_t bytes = block->quads * QUAD_BYTES / 2;

	return (struct copy){ COPY_WITHIN, block->memory, block->memory + bytes, NULL, bytes };
}

bool memory_bandwidth(const struct memory_test *test)
{
	const struct copy copy = halves(test);
	struct pattern_job pattern = pattern_over(copy.from, copy.bytes);
	double rate = 0;

	if (!session_fill(test->session, pattern) ||
	    !session_time_copy(test->session, &copy, &rate))
		return false;
	figure_set(test->figures, FIGURE_MEMORY_RATE, 2 * rate);
	pattern.memory = copy.to;
	return session_verify(test->session, pattern, CUDA_LOSES_PATTERN " in a copy,");
}

bool memory_host_copies(const struct memory_test *test, void (*meanwhile)(void *context),
			void *context)
{
	const struct session *session = test->session;
	struct copy copy = halves(test);
	double rate = 0;

	copy.bytes = copy.bytes < HOST_COPY_BYTES ? copy.bytes : HOST_COPY_BYTES;
	copy.direction = COPY_DOWN;

	struct pattern_job pattern = pattern_over(copy.from, copy.bytes);

	if (!session_allocate_pinned(session, copy.bytes, &copy.host) ||
	    !session_fill(session, pattern) || !session_time_copy(session, &copy, &rate))
		return false;
	figure_set(test->figures, FIGURE_DOWNLOAD_RATE, rate);
	copy.direction = COPY_UP;
	if (!session_time_copy(session, &copy, &rate) ||
	    !session_queue_copies(session, &copy, COPIES_MEANWHILE))
		return false;
	meanwhile(context);
	figure_set(test->figures, FIGURE_UPLOAD_RATE, rate);
	pattern.memory = copy.to;
	return session_verify(session, pattern,
			      CUDA_LOSES_PATTERN " on its way to the host and back,");
}
