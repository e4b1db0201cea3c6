/* The GPUs that the NVIDIA kernel module has bound, with their minors. An entry does not mean
 * that the GPU works. */
#include <string.h>

#include "accel/nvidia/readers.h"
#include "base/text.h"
#include "read/attribute.h"

#define DRIVER "proc/driver/nvidia"

static void read_field(struct gpu *gpu, char *line)
{
	char *colon = strchr(line, ':');
	int64_t minor = 0;

	if (!colon)
		return;
	*colon = '\0';

	const char *value = text_trim(colon + 1);

	if (strcmp(line, "Model") == 0 && strcmp(value, "Unknown") != 0)
		TEXT_COPY(gpu->model, value);
	else if (strcmp(line, "GPU UUID") == 0 && gpu_uuid_is_sound(value))
		TEXT_COPY(gpu->uuid, value);
	else if (strcmp(line, "Video BIOS") == 0)
		gpu->started = fact_of(value[0] != '?');
	else if (strcmp(line, "Device Minor") == 0 && text_to_integer(value, &minor))
		gpu->minor = fact_of(minor);
	else if (strcmp(line, "GPU Excluded") == 0 || strcmp(line, "Blacklisted") == 0)
		gpu->excluded = fact_of(strcmp(value, "Yes") == 0);
}

static void read_gpu(const struct sysroot *root, const char *name, struct gpu *gpu)
{
	struct file_names instances = { 0 };
	char information[2048];
	char *rest = information;

	gpu->in_procfs = fact_of(true);
	sysroot_read(root, information, sizeof(information), DRIVER "/gpus/%s/information", name);
	for (char *line; (line = strsep(&rest, "\n"));)
		read_field(gpu, line);
	if (fact_measured(gpu->minor) &&
	    sysroot_list(root, &instances, DRIVER "/capabilities/gpu%lld/mig",
			 (long long)gpu->minor.value) == 0)
		gpu->mig_instances = fact_of((int64_t)instances.count);
	LIST_FREE(&instances);
}

static void read_procfs(const struct reader *reader)
{
	const struct sysroot *root = reader->source->root;
	struct file_names names = { 0 };
	struct facts part = { 0 };
	const struct fact listed = attribute_list(root, &names, DRIVER "/gpus");

	LIST_EACH (name, &names) {
		struct gpu gpu = { .vendor = fact_of(VENDOR_NVIDIA) };

		if (!pci_parse(name->text, &gpu.pci))
			continue;
		read_gpu(root, name->text, &gpu);
		*LIST_APPEND(&part.gpus) = gpu;
		reader_send(reader, &part);
	}
	part.host.procfs_listed = listed;
	reader_send(reader, &part);
	LIST_FREE(&names);
}

static void procfs_missed(const struct reader *reader, const struct reader_trouble *trouble)
{
	fact_missed(&reader->source->facts->host.procfs_listed);
	facts_note(reader->source->facts, "/" DRIVER ": %s", trouble->why.text);
}

struct reader nvidia_procfs_reader(void)
{
	return (struct reader){ .name = "nvidia-procfs",
				.read = read_procfs,
				.missed = procfs_missed };
}
