#include <stdlib.h>

#include "command.h"

int self_locate(struct self *self, const char *config_file, struct error *err)
{
	self->config[0] = '\0';
	if (!realpath("/proc/self/exe", self->program) ||
	    (config_file && !realpath(config_file, self->config)))
		return error_from_errno(err, "cannot find this program or its config");
	return 0;
}
