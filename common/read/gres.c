#include "read/gres.h"

#include <stdlib.h>

#include "config/slurm_files.h"

static void take_line(void *conf, char *line)
{
	gres_conf_line(conf, line);
}

int read_gres_conf(const char *slurm_conf, struct gres_conf *conf, struct error *err)
{
	return slurm_file_read(slurm_conf, "gres.conf",
			       &(struct slurm_file_reader){ take_line, NULL, conf }, err);
}

/* slurmd sets only its maker's variable for a GPU that it has detected, and every maker's for one
 * that it knows from gres.conf alone. What one GPU of the node asks for, every job gets. */
struct fact read_gres_all_detected(const struct gres_conf *conf)
{
	const int variables = !!getenv("CUDA_VISIBLE_DEVICES") + !!getenv("ROCR_VISIBLE_DEVICES");

	return conf->chooses_variables || !variables ? fact_absent() : fact_of(variables == 1);
}
