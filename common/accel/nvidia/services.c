/* The daemons that NVLink needs. They are looked for among the processes, as a container or an
 * admin may have started them in place of systemd. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "accel/nvidia/readers.h"
#include "base/text.h"
#include "read/process.h"
#include "read/readers.h"

/* As the kernel cuts them. */
#define FABRIC_MANAGER "nv-fabricmanage"
#define IMEX "nvidia-imex"

#define IMEX_NODES "etc/nvidia-imex/nodes_config.cfg"
#define IMEX_ENABLED "etc/systemd/system/multi-user.target.wants/nvidia-imex.service"

struct daemon {
	const struct sysroot *root;
	const char *name;
};

/* A user can give a program any name. Nothing here goes into a snapshot. */
static bool is_daemon(void *context, const char *pid)
{
	const struct daemon *daemon = context;
	char own[32] = "";
	struct stat status;
	const int fd = sysroot_open_file(daemon->root, "proc/%s/comm", pid);

	if (fd < 0)
		return false;

	const bool found = read(fd, own, sizeof(own) - 1) > 0 &&
			   strcmp(text_trim(own), daemon->name) == 0 && fstat(fd, &status) == 0 &&
			   (status.st_uid < FIRST_USER || status.st_uid == geteuid());

	close(fd);
	return found;
}

static struct fact daemon_runs(const struct sysroot *root, const char *name)
{
	return find_process(root, is_daemon, &(struct daemon){ root, name });
}

/* A rack's switches have their manager in the switch trays. Those of an HGX B200 are not on the
 * bus, and are managed through a NIC. */
static bool needs_fabric_manager(const struct facts *facts)
{
	bool has_switches = fact_true(facts->host.nvswitches);
	bool has_gpus = false;

	LIST_EACH (port, &facts->ports)
		has_switches |= fact_true(port->manages_switches);
	LIST_EACH (gpu, &facts->gpus)
		has_gpus |= gpu_wants_driver(gpu);
	return has_switches && has_gpus;
}

static void read_services(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct facts part = { 0 };
	char text[PATH_MAX];

	if (!sees_all_processes(root))
		return;
	if (needs_fabric_manager(reader->source->facts))
		part.host.fabric_manager = daemon_runs(root, FABRIC_MANAGER);
	if (sysroot_read_link(root, text, IMEX_ENABLED) == 0 &&
	    sysroot_read(root, text, sizeof(text), IMEX_NODES) > 0)
		part.host.imex = daemon_runs(root, IMEX);
	reader_send(reader, &part);
}

static void services_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	if (needs_fabric_manager(reader->source->facts))
		fact_missed(&reader->source->facts->host.fabric_manager);
	facts_note(reader->source->facts, "NVIDIA's services: %s", trouble->why.text);
}

struct reader nvidia_services_reader(void)
{
	return (struct reader){ .name = "nvidia-services",
				.read = read_services,
				.missed = services_missed,
				.from_no_file = true };
}

/* A snapshot keeps no list of processes, only what this reader found among them. */
bool nvidia_services_are_due(const struct source *source)
{
	if (source->depth != DEPTH_NODE)
		return false;
	if (source->recording->replaying)
		return recording_find(source->recording, nvidia_services_reader().name) != NULL;
	return needs_fabric_manager(source->facts) || sysroot_has(source->root, IMEX_NODES);
}
