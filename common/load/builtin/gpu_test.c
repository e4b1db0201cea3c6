#include "load/builtin/gpu_test.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "accel/accel.h"
#include "base/size.h"
#include "base/text.h"
#include "load/builtin/compute.h"
#include "load/builtin/memory.h"
#include "load/runner.h"
#include "model/facts_json.h"
#include "read/readers.h"

#define SHORT_BYTES ((size_t)(256 * MIB))
/* The burn gets what a slow start has left of this, within bounds, so that all ends within 10 s. */
#define BURN_ENDS_MS 6000
#define LONGEST_BURN_S 2.5
#define SHORTEST_BURN_S 1.0
#define TURN_MS 3000
#define POLL_MS 5

struct tester {
	struct load_request request; /* of its one GPU */
	const struct gpu_test_plan *plan;
	struct deadline began;
	int turn_fd;
	struct reader reader; /* through which the child sends its facts */
	struct facts received;
};

/* Neighbours share a switch's uplink, so they copy in turn. A hung one is not waited for. */
static void await_turn(int fd)
{
	const struct deadline patience = deadline_in(TURN_MS);

	while (fd >= 0 && lockf(fd, F_TLOCK, 0) < 0 && deadline_left(patience))
		deadline_sleep_until(deadline_in(POLL_MS));
}

static void send_links(void *reader)
{
	pci_links_reader().read(reader);
}

static bool copy_in_turn(struct tester *tester, const struct memory_test *memory)
{
	await_turn(tester->turn_fd);

	const bool copied = memory_host_copies(memory, send_links, &tester->reader);

	close(tester->turn_fd);
	return copied;
}

static double first_burn_s(const struct tester *tester)
{
	const double left =
		deadline_left((struct deadline){ tester->began.at_ms + BURN_ENDS_MS }) / 1e3;

	if (left > LONGEST_BURN_S)
		return LONGEST_BURN_S;
	return left > SHORTEST_BURN_S ? left : SHORTEST_BURN_S;
}

/* The answers are asked again while the GPU is hot, and the bandwidth when its clocks are up. */
static bool load_in_full(struct tester *tester, const struct compute_test *compute,
			 struct memory_test *memory)
{
	const struct deadline end = { tester->began.at_ms + tester->plan->burn_s * 1000 };
	bool sound = compute_burn(compute, first_burn_s(tester)) && compute_known_answers(compute);

	while (sound && deadline_left(end))
		sound = memory_patterns(memory) && compute_burn(compute, LONGEST_BURN_S) &&
			compute_known_answers(compute);
	return sound && memory_bandwidth(memory) && copy_in_turn(tester, memory);
}

static void keep_rise(struct gpu *found, enum gpu_figure figure, struct fact before,
		      struct fact after)
{
	if (fact_measured(before) && fact_measured(after))
		figure_set(&found->figures, figure, (double)after.value - (double)before.value);
}

/* ECC hides a flipped bit from a pattern, but counts it. */
static void test(struct tester *tester, const struct session *session, struct gpu *found)
{
	const struct source *source = tester->request.source;
	const bool full = tester->plan->full;
	const struct gpu_sample before =
		full ? accel_sample(source, session->gpu) : (struct gpu_sample){ 0 };
	struct compute_test compute = { session, source, found };
	struct memory_test memory = { session, &found->figures };

	if (compute_prepare(&compute) && compute_known_answers(&compute) &&
	    memory_prepare(&memory, full ? SIZE_MAX : SHORT_BYTES) && memory_patterns(&memory) &&
	    full)
		load_in_full(tester, &compute, &memory);
	LIST_FREE(&memory.blocks);
	if (!full)
		return;

	const struct gpu_sample after = accel_sample(source, session->gpu);

	keep_rise(found, FIGURE_ECC_CORRECTED, before.ecc_corrected, after.ecc_corrected);
	keep_rise(found, FIGURE_ECC_UNCORRECTED, before.ecc_uncorrected, after.ecc_uncorrected);
}

static void run_child(void *context, int out_fd)
{
	struct tester *tester = context;
	struct facts part = { 0 };
	struct gpu *found = facts_add_gpu(&part, tester->reader.gpu);
	struct session session;
	struct driver driver;

	tester->reader.out_fd = out_fd;
	if (sessions_open(&session, &driver, &tester->request, NULL))
		test(tester, &session, found);
	found->test_end = fact_of(driver.trouble.end);
	TEXT_COPY(found->test_trouble, driver.trouble.why);
	reader_send(&tester->reader, &part);
}

static int take_line(void *context, char *line, size_t length UNUSED, struct error *err)
{
	struct tester *tester = context;
	json_t *document = json_loads(line, 0, NULL);
	const int rc = facts_merge_json(&tester->received, document, err);

	json_decref(document);
	return rc;
}

/* The child has read every link, and loaded only its own. */
static void take_links(const struct tester *tester, const struct gpu *gpu)
{
	LIST_EACH (loaded, &tester->received.links)
		LIST_EACH (link, &tester->request.source->facts->links)
			if (pci_same(link->pci, loaded->pci) &&
			    pci_set_has(&loaded->serves, gpu->pci))
				*link = *loaded;
}

/* A child that has sent its result and then hangs in the driver's teardown has still measured. */
static void take_result(const struct tester *tester, const struct child *child)
{
	const struct gpu *found = facts_find_gpu(&tester->received, tester->reader.gpu);
	const struct measurement cut = load_cut_short(child, tester->plan->full);
	const bool ended = found && fact_measured(found->test_end) && cut.end != LOAD_STUCK;
	struct gpu *gpu = tester->request.gpus[0];

	gpu->test_end = ended ? found->test_end : fact_of(cut.end);
	TEXT_COPY(gpu->test_trouble, ended ? found->test_trouble : cut.why);
	TEXT_COPY(gpu->tested_formats, ended ? found->tested_formats : "");
	TEXT_COPY(gpu->rate_format, ended ? found->rate_format : "");
	gpu->figures = ended ? found->figures : (struct tallies){ 0 };
	take_links(tester, gpu);
}

void gpu_test_run(const struct load_request *request, const struct gpu_test_plan *plan)
{
	const struct source *source = request->source;
	struct tester *testers = must_allocate(calloc(request->count + 1, sizeof(*testers)));
	struct child *children = must_allocate(calloc(request->count + 1, sizeof(*children)));
	const int turn_fd = memfd_create("turn", MFD_CLOEXEC);
	struct pci_address addresses[MOST_DEVICES] = { 0 };

	driver_name_software(source, request->gpus[0]);
	for (size_t i = 0; i < request->count; i++) {
		addresses[i] = request->gpus[i]->pci;
		testers[i] = (struct tester){ { source, &request->gpus[i], 1 },
					      plan,
					      deadline_in(0),
					      turn_fd,
					      { .gpu = addresses[i], .source = source } };
		children[i] = (struct child){ run_child,
					      take_line,
					      &testers[i],
					      { source->root->fd, turn_fd },
					      .grace_ms = plan->full ? LOAD_GRACE_MS : 0 };
	}
	loads_run(source, children, addresses, request->count, plan->deadline);
	for (size_t i = 0; i < request->count; i++) {
		take_result(&testers[i], &children[i]);
		facts_free(&testers[i].received);
	}
	if (turn_fd >= 0)
		close(turn_fd);
	free(children);
	free(testers);
}
