#include "load/nccl_session.h"

#include <dlfcn.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "load/nccl_setup.h"

#define WATCH_MS 20

static const char *library_name(const struct nccl_session *nccl)
{
	return nccl->collective->driver.is_hip ? "RCCL" : "NCCL";
}

/* `symbol` is NULL for an error that no call has returned. Only then is a system error the NIC's
 * own report; from a call it is a want of memory, files or rights. */
static struct measurement read_error(const struct nccl_session *nccl, const char *symbol,
				     unsigned int code)
{
	const char *last = nccl->ncclGetLastError(NULL);
	const char *words = last ? last : "";
	const bool is_hardware = code == NCCL_REMOTE_ERROR ||
				 (code == NCCL_CUDA_ERROR && !strstr(words, "out of memory")) ||
				 (code == NCCL_SYSTEM_ERROR && !symbol);
	const bool under_way = !symbol || nccl->stage == NCCL_RUNNING;

	return measurement_without_figure(is_hardware && under_way ? LOAD_ERROR : LOAD_NOT_RUN,
					  "%s error %u%s%s%s%s", library_name(nccl), code,
					  symbol ? " in " : "", symbol ? symbol : "",
					  words[0] ? ": " : "", words);
}

static bool check(const struct nccl_session *nccl, const char *symbol, unsigned int code)
{
	if (code == NCCL_SUCCESS)
		return true;

	const struct measurement error = read_error(nccl, symbol, code);

	return driver_fail(&nccl->collective->driver, error.end, "%s", error.why);
}

#define CALL_NCCL(nccl, symbol, ...) check(nccl, #symbol, (nccl)->symbol(__VA_ARGS__))

static struct measurement look_for_trouble(const struct nccl_session *nccl)
{
	const struct load_request *request = nccl->collective->request;
	const enum nccl_stage stage = nccl->stage;

	for (size_t i = 0; stage != NCCL_STARTING && i < request->count; i++) {
		unsigned int code = NCCL_SUCCESS;

		nccl->ncclCommGetAsyncError(nccl->communicators[i], &code);
		if (code != NCCL_SUCCESS && code != NCCL_IN_PROGRESS)
			return read_error(nccl, NULL, code);
	}
	if (stage < NCCL_RUNNING && !deadline_left(nccl->start_by))
		return measurement_without_figure(
			LOAD_NOT_RUN, "did not get %s started in %g s", library_name(nccl),
			(double)request->source->config->probe.deadline_s / 2);
	return (struct measurement){ LOAD_OK };
}

/* After an error of the network NCCL's kernels spin for ever, and with them whoever waits for the
 * GPU. So it takes a second thread to tell of it. */
static void *watch(void *context)
{
	const struct nccl_session *nccl = context;
	struct pollfd input = { nccl->input_fd, POLLRDHUP };

	while (nccl->stage != NCCL_CLOSING) {
		const struct measurement trouble = look_for_trouble(nccl);

		if (trouble.end != LOAD_OK)
			collective_send_end(nccl->collective, &trouble);
		if (trouble.end != LOAD_OK || poll(&input, 1, WATCH_MS) > 0)
			_exit(EXIT_SUCCESS);
	}
	return NULL;
}

static bool load_library(struct nccl_session *nccl)
{
	struct driver *driver = &nccl->collective->driver;
	char path[PATH_MAX];
	struct error err;

	if (nccl_find_library(nccl->collective->request, path, &err) < 0)
		return driver_fail(driver, LOAD_NOT_RUN, "%s", err.text);

	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

	if (!library)
		return driver_fail(driver, LOAD_NOT_RUN, "cannot load %s: %s", library_name(nccl),
				   dlerror());
#define RESOLVE(result, symbol, ...)                                                \
	*(void **)&nccl->symbol = dlsym(library, #symbol);                          \
	if (!nccl->symbol)                                                          \
		driver_fail(driver, LOAD_NOT_RUN, "needs %s 2.13 or later, for %s", \
			    library_name(nccl), #symbol);
	NCCL_FUNCTIONS(RESOLVE)
#undef RESOLVE
	return driver->trouble.end == LOAD_OK;
}

bool nccl_open(struct nccl_session *nccl, struct collective *collective, int input_fd)
{
	const int64_t deadline_s = collective->request->source->config->probe.deadline_s;
	int version = 0;

	*nccl = (struct nccl_session){ .collective = collective,
				       .start_by = deadline_in(deadline_s * 1000 / 2),
				       .input_fd = input_fd };
	if (!load_library(nccl) || !CALL_NCCL(nccl, ncclGetVersion, &version))
		return false;
	TEXT_FORMAT(nccl->version, "%s %d.%d.%d", library_name(nccl), version / 10000,
		    version / 100 % 100, version % 100);
	collective_send_version(collective, nccl->version);
	return pthread_create(&nccl->watcher, NULL, watch, nccl) == 0 ||
	       driver_fail(&collective->driver, LOAD_NOT_RUN, "cannot start a thread");
}

void nccl_close(struct nccl_session *nccl)
{
	nccl->stage = NCCL_CLOSING;
	pthread_join(nccl->watcher, NULL);
}

bool nccl_join_all(struct nccl_session *nccl)
{
	const struct collective *collective = nccl->collective;
	int devices[MOST_DEVICES];

	for (size_t i = 0; i < collective->request->count; i++)
		devices[i] = collective->sessions[i].handle.device;
	if (!CALL_NCCL(nccl, ncclCommInitAll, nccl->communicators, (int)collective->request->count,
		       devices))
		return false;
	nccl->stage = NCCL_FORMED;
	return true;
}

bool nccl_make_id(struct nccl_session *nccl, nccl_id *id)
{
	return CALL_NCCL(nccl, ncclGetUniqueId, id);
}

bool nccl_join(struct nccl_session *nccl, const nccl_id *id, unsigned int rank, unsigned int ranks)
{
	if (!session_select(&nccl->collective->sessions[0]) ||
	    !CALL_NCCL(nccl, ncclCommInitRank, nccl->communicators, (int)ranks, *id, (int)rank))
		return false;
	nccl->stage = NCCL_FORMED;
	return true;
}

/* NCCL takes an address on the GPU as a pointer. */
static void *as_pointer(gpu_address address)
{
	void *pointer = NULL;

	memcpy(&pointer, &address, sizeof(pointer));
	return pointer;
}

/* In a group, or the call for one GPU would wait for that for the next. */
bool nccl_queue(const struct all_reduce *all_reduce, size_t bytes)
{
	struct nccl_session *nccl = all_reduce->context;
	const struct collective *collective = nccl->collective;

	if (!check(nccl, "ncclGroupStart", nccl->ncclGroupStart()))
		return false;
	for (size_t i = 0; i < collective->request->count; i++)
		if (!session_select(&collective->sessions[i]) ||
		    !CALL_NCCL(nccl, ncclAllReduce, as_pointer(all_reduce->inputs[i]),
			       as_pointer(all_reduce->outputs[i]), bytes / sizeof(u32), NCCL_UINT32,
			       NCCL_SUM, nccl->communicators[i], NULL))
			return false;
	if (!check(nccl, "ncclGroupEnd", nccl->ncclGroupEnd()))
		return false;
	nccl->stage = NCCL_RUNNING;
	return true;
}
