/* The engines that run perftest, whose two sides find each other over TCP. */
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "check/benchmarks.h"
#include "load/engine.h"
#include "load/tool.h"
#include "parse/perftest.h"

#define PERFTEST_SOURCE "install the package perftest"
#define FIRST_TCP_PORT 18515
#define ITERATIONS 1000
#define LISTEN_MS 10000
#define POLL_MS 10

static const char *const programs[RDMA_OPERATIONS] = {
	[RDMA_WRITE] = "ib_write_bw", [RDMA_READ] = "ib_read_bw"
};

/* What one side is to do, and what it printed. */
struct transfer_side {
	const struct port *port;
	enum rdma_operation operation;
	int64_t bytes;
	int tcp_port;
	const char *server; /* NULL on the server's own side */

	struct benchmarks benchmarks;
	struct perftest_text text;
};

static int find(const struct load_request *request, struct error *err)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < RDMA_OPERATIONS; i++)
		if (tool_find(request->source, programs[i], PERFTEST_SOURCE, path, err) < 0)
			return -1;
	return 0;
}

/* `side` must stay where it is until transfer_finish. */
static void transfer_prepare(struct transfer_side *side, struct tool_run *tool)
{
	char arguments[256];

	side->text = (struct perftest_text){ .benchmarks = &side->benchmarks };
	*tool = (struct tool_run){ .entry = programs[side->operation],
				   .on_line = perftest_line,
				   .context = &side->text };
	TEXT_FORMAT(arguments, "%s -d %s -i %lld -s %lld -n %d -p %d -F --report_gbits",
		    tool->entry, side->port->nic, (long long)side->port->number,
		    (long long)side->bytes, ITERATIONS, side->tcp_port);
	words_split(&tool->argv, arguments, " ");
	if (side->server)
		words_add(&tool->argv, "%s", side->server);
}

/* What the side's run shows. Frees both. */
static struct measurement transfer_finish(struct transfer_side *side, struct tool_run *tool)
{
	const struct benchmarks *all = &side->benchmarks;
	const struct rdma_run *run = all->transfers.count ? all->transfers.items : NULL;
	struct measurement measured = measurement_of_transfer(all, run);

	if (measured.end == LOAD_NOT_RUN && !all->rdma_trouble[0])
		measured = measurement_without_figure(LOAD_NOT_RUN, "%s", tool_trouble(tool).text);
	benchmarks_free(&side->benchmarks);
	tool_free(tool);
	return measured;
}

/* One that nothing listens on just now; 0 if there is none. */
static int unused_tcp_port(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return 0;
	if (bind(fd, (struct sockaddr *)&address, size) == 0)
		getsockname(fd, (struct sockaddr *)&address, &size);
	close(fd);
	return ntohs(address.sin_port);
}

static bool lists_listener(const char *table, int tcp_port)
{
	FILE *file = fopen(table, "re");
	char wanted[16];
	char line[256];
	bool found = false;

	TEXT_FORMAT(wanted, ":%04X 00000000", (unsigned int)tcp_port);
	while (file && !found && fgets(line, sizeof(line), file))
		found = strstr(line, wanted) && strstr(line, ":0000 0A ");
	if (file)
		fclose(file);
	return found;
}

/* The server takes one connection only, so trying one is no way to learn that it is ready. */
static void await_server(const struct tool_run *client)
{
	const struct deadline deadline = deadline_in(LISTEN_MS);
	int tcp_port = 0;

	for (size_t i = 1; i < client->argv.count; i++)
		if (strcmp(client->argv.items[i - 1], "-p") == 0)
			tcp_port = (int)strtol(client->argv.items[i], NULL, 10);
	while (deadline_left(deadline) && !lists_listener("/proc/net/tcp", tcp_port) &&
	       !lists_listener("/proc/net/tcp6", tcp_port))
		deadline_sleep_until(deadline_in(POLL_MS));
}

static struct measurement transfer_within_node(const struct load_request *request)
{
	const struct source *source = request->source;
	const struct rdma_request *rdma = &request->rdma;
	const int tcp_port = unused_tcp_port();
	struct transfer_side server = { rdma->ports[1], rdma->operation, request->bytes, tcp_port,
					NULL };
	struct transfer_side client = { rdma->ports[0], rdma->operation, request->bytes, tcp_port,
					"127.0.0.1" };
	struct tool_run tools[2];

	transfer_prepare(&server, &tools[0]);
	transfer_prepare(&client, &tools[1]);
	tools[1].before_start = await_server;
	tools[1].leads = true;
	tools_run_together(tools, 2, source, source->config->probe.deadline_s);

	const bool server_gave_up =
		tools[0].child.end == CHILD_EXITED && !server.benchmarks.transfers.count;
	const struct measurement at_server = transfer_finish(&server, &tools[0]);
	const struct measurement at_client = transfer_finish(&client, &tools[1]);

	return at_client.end == LOAD_NOT_RUN && server_gave_up ? at_server : at_client;
}

/* Ports that are down count too, so that like is paired with like whatever their state. */
static struct transfer_side side_for_peer(const struct load_request *request,
					  const struct port *port, enum rdma_operation operation)
{
	const int place = (int)(port - request->source->facts->ports.items);

	return (struct transfer_side){ port, operation, request->bytes,
				       FIRST_TCP_PORT + RDMA_OPERATIONS * place + (int)operation,
				       request->rdma.peer };
}

static struct measurement transfer_with_peer(const struct load_request *request)
{
	struct transfer_side side =
		side_for_peer(request, request->rdma.ports[0], request->rdma.operation);
	struct tool_run tool;

	transfer_prepare(&side, &tool);
	tools_run_together(&tool, 1, request->source, request->source->config->probe.deadline_s);
	return transfer_finish(&side, &tool);
}

static void measure(const struct load_request *request, struct load_result *result)
{
	const char *peer = request->rdma.peer;

	result->measured = peer ? transfer_with_peer(request) : transfer_within_node(request);
	result->peer_is_absent = peer && strstr(result->measured.why, "Couldn't connect");
}

/* Every server waits at once, and the peer calls on them in turn. Only it sees every figure. */
static void serve(const struct load_request *request, struct load_result *result)
{
	const size_t count = request->rdma.count * RDMA_OPERATIONS;
	struct transfer_side *sides = must_allocate(calloc(count + 1, sizeof(*sides)));
	struct tool_run *tools = must_allocate(calloc(count + 1, sizeof(*tools)));

	for (size_t i = 0; i < count; i++) {
		sides[i] = side_for_peer(request, request->rdma.ports[i / RDMA_OPERATIONS],
					 i % RDMA_OPERATIONS);
		transfer_prepare(&sides[i], &tools[i]);
	}
	tools_run_together(tools, count, request->source,
			   request->source->config->probe.deadline_s);
	for (size_t i = 0; i < count; i++) {
		result->served += tool_succeeded(&tools[i]);
		transfer_finish(&sides[i], &tools[i]);
	}
	result->measured.end = result->served == count ? LOAD_OK : LOAD_NOT_RUN;
	free(sides);
	free(tools);
}

const struct load_engine perftest_engine = { "perftest", find, measure };
const struct load_engine perftest_server_engine = { "perftest", find, serve };
