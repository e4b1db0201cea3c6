#include "load/perftest.h"

#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

#define ITERATIONS 1000
#define LISTEN_MS 10000
#define POLL_MS 10

const char *const operation_programs[OPERATIONS] = { "ib_write_bw", "ib_read_bw" };

void transfer_prepare(struct transfer_side *side, struct tool_run *tool)
{
	char arguments[256];

	side->text = (struct perftest_text){ .benchmarks = &side->benchmarks };
	*tool = (struct tool_run){ .entry = operation_programs[side->operation],
				   .on_line = perftest_line,
				   .context = &side->text };
	TEXT_FORMAT(arguments, "%s -d %s -i %lld -s %lld -n %d -p %d -F --report_gbits",
		    tool->entry, side->port->nic, (long long)side->port->number,
		    (long long)side->bytes, ITERATIONS, side->tcp_port);
	words_split(&tool->argv, arguments, " ");
	if (side->server)
		words_add(&tool->argv, "%s", side->server);
}

struct measurement transfer_finish(struct transfer_side *side, struct tool_run *tool)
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

struct measurement transfer_within_node(const struct source *source, const struct port *from,
					const struct port *to, enum operation operation,
					int64_t bytes)
{
	const int tcp_port = unused_tcp_port();
	struct transfer_side server = { to, operation, bytes, tcp_port, NULL };
	struct transfer_side client = { from, operation, bytes, tcp_port, "127.0.0.1" };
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
