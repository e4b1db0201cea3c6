#include "base/text.h"
#include "read/attribute.h"
#include "read/readers.h"

void read_host(const struct sysroot *root, struct host *host)
{
	char text[64];

	sysroot_read(root, text, sizeof(text), "proc/sys/kernel/random/boot_id");
	TEXT_COPY(host->boot_id, text_trim(text));
	host->uptime_s =
		attribute_number(sysroot_read(root, text, sizeof(text), "proc/uptime"), text);
	host->taint = attribute_number(
		sysroot_read(root, text, sizeof(text), "proc/sys/kernel/tainted"), text);
}
