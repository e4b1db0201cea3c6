/* A stand-in for libnccl.so.2 and librccl.so.1, which sums the buffers of the GPUs of gpu.h. Two
 * processes meet on loopback. Like the real one, it
 *   - takes a device list or the current GPU, and refuses two ranks with the same host and GPU;
 *   - hangs if one thread calls for several GPUs outside a group;
 *   - uses the NICs between hosts, and within one if P2P and shared memory are both disabled;
 *   - falls back to TCP without an active RDMA port, unless NCCL_NET says otherwise;
 *   - reports an error of the network in the background, while the GPU waits for ever;
 *   - prints on standard output.
 *
 * Knobs: nvml/nccl_version (22809), and nvml/nccl_init for the result of forming a communicator.
 * Under load/NIC/: percent, and a behaviour of errs or hangs. Each GPU has the NIC of its place on
 * the bus, unless NCCL_IB_HCA names one. nvml/nccl_environment gets the variables that it was
 * given. */
#include <arpa/inet.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gpu.h"
#include "load/nccl_api.h"

#define DECLARE(result, symbol, ...) EXPORTED result symbol(__VA_ARGS__);
NCCL_FUNCTIONS(DECLARE)

#define INVALID_ARGUMENT 4
#define INVALID_USAGE 5
#define NVLINK_GB_S 470
#define NIC_GB_S 48
#define TCP_GB_S 3
#define LATENCY_S 1e-7

/* What ranks tell each other. */
struct rank {
	char host[PATH_MAX / 2];
	char address[16];
	char nic[64]; /* empty for none */
	bool nic_errs, nic_hangs;
	double gb_s;
};

struct nccl_opaque_communicator {
	struct sim_gpu *gpu;
	struct rank rank;
	const uint32_t *input; /* of the call that waits for its group's end */
	uint32_t *output;
	size_t words;
};

static struct nccl_opaque_communicator communicators[MOST_GPUS];
static int local_ranks;
static struct rank remote;
static int listener = -1;
static int connection = -1;
static int group_depth;
static _Atomic unsigned int async_error;
static char last_error[256];

static unsigned int fail(unsigned int code, const char *words)
{
	snprintf(last_error, sizeof(last_error), "%s", words);
	printf("NCCL WARN %s\n", words);
	fflush(stdout);
	return code;
}

const char *ncclGetLastError(nccl_communicator ignored)
{
	(void)ignored;
	return last_error;
}

unsigned int ncclGetVersion(int *version)
{
	long long number = 22809;
	const unsigned int result = knob_number(".", "nccl_version", &number);

	*version = (int)number;
	return result;
}

static bool is_set(const char *name, const char *value)
{
	const char *given = getenv(name);

	return given && strcasecmp(given, value) == 0;
}

static bool is_active(const char *nic)
{
	char folder[128];
	char state[32] = "";

	snprintf(folder, sizeof(folder), "../sys/class/infiniband/%s/ports/1", nic);
	knob_text(folder, "state", state, sizeof(state));
	return strstr(state, "ACTIVE");
}

/* A GPU whose own NIC is down takes the next. */
static void choose_nic(struct rank *rank)
{
	const char *named = getenv("NCCL_IB_HCA");
	struct gpu_name all[MOST_GPUS];
	const unsigned int count = knobs_list_gpus(all);
	unsigned int place = 0;

	while (place < count && strcmp(all[place].address, rank->address) != 0)
		place++;
	for (unsigned int i = 0; i < count && !is_set("NCCL_NET", "Socket"); i++) {
		snprintf(rank->nic, sizeof(rank->nic), "mlx5_%u", (place + i) % count);
		if (is_active(rank->nic) && (!named || strstr(named, rank->nic)))
			return;
	}
	rank->nic[0] = '\0';
}

static unsigned int add_rank(struct sim_gpu *gpu, bool over_network, nccl_communicator *made)
{
	const char *host = getenv("NCCL_HOSTID");
	struct rank *rank = &communicators[local_ranks].rank;
	char behaviour[32] = "";

	*made = &communicators[local_ranks++];
	(*made)->gpu = gpu;
	snprintf(rank->host, sizeof(rank->host), "%s", host ? host : knobs_folder());
	memcpy(rank->address, gpu->address, sizeof(rank->address));
	choose_nic(rank);
	if (!rank->nic[0] && getenv("NCCL_NET") && !is_set("NCCL_NET", "Socket"))
		return fail(INVALID_USAGE, "Failed to initialize any NET plugin");
	rank->gb_s = !over_network ? NVLINK_GB_S : rank->nic[0] ? NIC_GB_S : TCP_GB_S;
	rank->gb_s *= (double)gpu->percent / 100;
	if (over_network && rank->nic[0]) {
		rank->gb_s *= (double)sim_load_knob(rank->nic, "percent", 100) / 100;
		sim_load_text(rank->nic, "behaviour", behaviour, sizeof(behaviour));
		rank->nic_errs = strcmp(behaviour, "errs") == 0;
		rank->nic_hangs = strcmp(behaviour, "hangs") == 0;
	}
	return 0;
}

static unsigned int start(void)
{
	long long ignored = 0;

	for (char **variable = environ; *variable; variable++)
		knobs_append("nccl_environment", *variable);

	const unsigned int result = knob_number(".", "nccl_init", &ignored);

	return result ? fail(result, "Bootstrap : no socket interface found") : 0;
}

unsigned int ncclCommInitAll(nccl_communicator *made, int count, const int *devices)
{
	const bool over_network =
		is_set("NCCL_P2P_DISABLE", "1") && is_set("NCCL_SHM_DISABLE", "1");
	unsigned int result = start();
	unsigned int taken = 0;

	for (int i = 0; i < count && !result; i++) {
		const int device = devices ? devices[i] : i;

		if (device < 0 || device >= sim_gpu_count)
			return fail(INVALID_ARGUMENT, "Invalid device");
		if (taken & 1U << device)
			return fail(INVALID_USAGE, "Duplicate GPU detected");
		taken |= 1U << device;
		result = add_rank(&sim_gpus[device], over_network, &made[i]);
	}
	return result;
}

/* The address is at the id's far end, so that all of it must arrive. */
#define ADDRESS_IN(id) ((id).bytes + sizeof((id).bytes) - sizeof(struct sockaddr_in))

unsigned int ncclGetUniqueId(nccl_id *id)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);

	listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) < 0 ||
	    listen(listener, 1) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &size) < 0)
		return fail(NCCL_SYSTEM_ERROR, "Call to bind failed");
	memset(id, 0xa5, sizeof(*id));
	memcpy(ADDRESS_IN(*id), &address, sizeof(address));
	return 0;
}

/* The id's maker speaks first, so that both do not block on full buffers. */
static bool exchange(const void *ours, void *theirs, size_t size)
{
	for (int turn = 0; turn < 2; turn++)
		if (((listener >= 0) == (turn == 0)
			     ? send(connection, ours, size, MSG_NOSIGNAL)
			     : recv(connection, theirs, size, MSG_WAITALL)) != (ssize_t)size)
			return false;
	return true;
}

static bool connect_by(const nccl_id *id)
{
	struct sockaddr_in address;

	memcpy(&address, ADDRESS_IN(*id), sizeof(address));
	if (address.sin_addr.s_addr != htonl(INADDR_LOOPBACK))
		return false;
	connection = listener >= 0 ? accept(listener, NULL, NULL) : socket(AF_INET, SOCK_STREAM, 0);
	return connection >= 0 &&
	       setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0 &&
	       (listener >= 0 ||
		connect(connection, (struct sockaddr *)&address, sizeof(address)) == 0);
}

unsigned int ncclCommInitRank(nccl_communicator *made, int count, nccl_id id, int rank)
{
	if (count != 2 || rank != (listener < 0) || !sim_current)
		return fail(INVALID_ARGUMENT, "Invalid rank requested");

	unsigned int result = start();

	result = result ? result : add_rank(sim_current, true, made);
	if (result)
		return result;
	if (!connect_by(&id) || !exchange(&(*made)->rank, &remote, sizeof(remote)))
		return fail(NCCL_REMOTE_ERROR, "socketProgress: Connection closed by remote peer");
	if (strcmp(remote.host, (*made)->rank.host) == 0 &&
	    strcmp(remote.address, (*made)->rank.address) == 0)
		return fail(INVALID_USAGE, "Duplicate GPU detected");
	return 0;
}

unsigned int ncclCommGetAsyncError(nccl_communicator communicator, unsigned int *error)
{
	if (!communicator)
		return INVALID_ARGUMENT;
	*error = async_error;
	return 0;
}

static void break_down(const char *words)
{
	for (int i = 0; i < local_ranks; i++)
		strcpy(communicators[i].gpu->behaviour, "hangs");
	if (words && !async_error)
		async_error = fail(NCCL_REMOTE_ERROR, words);
}

static bool network_holds(void)
{
	char words[sizeof(last_error)];
	bool is_silent = remote.nic_errs || remote.nic_hangs;

	for (int i = 0; i < local_ranks; i++) {
		is_silent |= communicators[i].rank.nic_hangs;
		if (!communicators[i].rank.nic_errs)
			continue;
		snprintf(words, sizeof(words),
			 "NET/IB: Got completion from peer with status=12 vendor_err=129 hca %s",
			 communicators[i].rank.nic);
		break_down(words);
		return false;
	}
	if (is_silent)
		break_down(NULL);
	return !is_silent;
}

static void add(uint32_t *sum, const uint32_t *term, size_t words)
{
	for (size_t i = 0; i < words; i++)
		sum[i] += term[i];
}

static void sum_up(size_t words)
{
	const size_t bytes = words * sizeof(uint32_t);
	uint32_t *sum = calloc(2, bytes);

	if (!sum)
		abort();
	for (int i = 0; i < local_ranks; i++) {
		add(sum, communicators[i].input, words);
		sum[words / 2] += sim_miscalculates(communicators[i].gpu) ? 4 : 0;
	}
	if (connection >= 0 && exchange(sum, sum + words, bytes))
		add(sum, sum + words, words);
	else if (connection >= 0)
		break_down("socketProgress: Connection closed by remote peer");
	for (int i = 0; i < local_ranks; i++)
		memcpy(communicators[i].output, sum, bytes);
	sim_apply_stuck_cells();
	free(sum);
}

static void charge(size_t words)
{
	const double ranks = local_ranks + (connection >= 0);
	double gb_s = connection >= 0 ? remote.gb_s : NVLINK_GB_S;

	for (int i = 0; i < local_ranks; i++)
		gb_s = communicators[i].rank.gb_s < gb_s ? communicators[i].rank.gb_s : gb_s;
	for (int i = 0; i < local_ranks; i++)
		communicators[i].gpu->clock_s += LATENCY_S + (double)(words * sizeof(uint32_t)) /
								     1e9 / gb_s * 2 * (ranks - 1) /
								     ranks;
}

static void launch(void)
{
	const size_t words = communicators[0].words;

	for (int i = 0; i < local_ranks; i++)
		while (!words || communicators[i].words != words)
			pause();
	if (network_holds())
		sum_up(words);
	charge(words);
	for (int i = 0; i < local_ranks; i++)
		communicators[i].words = 0;
}

unsigned int ncclGroupStart(void)
{
	group_depth++;
	return 0;
}

unsigned int ncclGroupEnd(void)
{
	if (!group_depth)
		return fail(INVALID_USAGE, "ncclGroupEnd: not in a group call.");
	if (--group_depth == 0)
		launch();
	return 0;
}

static void *memory_of(const struct sim_gpu *gpu, const void *pointer, size_t words)
{
	struct sim_gpu *owner = NULL;
	void *memory = sim_memory((uintptr_t)pointer, words * sizeof(uint32_t), &owner);

	return owner == gpu ? memory : NULL;
}

unsigned int ncclAllReduce(const void *input, void *output, size_t words, unsigned int type,
			   unsigned int operation, nccl_communicator communicator,
			   gpu_stream stream)
{
	if (!communicator || type != NCCL_UINT32 || operation != NCCL_SUM || stream)
		return fail(INVALID_ARGUMENT, "AllReduce : invalid argument");
	communicator->input = memory_of(communicator->gpu, input, words);
	communicator->output = memory_of(communicator->gpu, output, words);
	if (!communicator->input || !communicator->output)
		return fail(NCCL_CUDA_ERROR,
			    "Cuda failure 'an illegal memory access was encountered'");
	communicator->words = words;
	if (!group_depth)
		launch();
	return 0;
}
