/* What nccl-tests, rccl-tests and perftest have measured, and what went wrong as they ran. */
#pragma once

#include "base/list.h"
#include "model/finding.h"

/* Far above any real output, and low enough that lookups stay quick. */
#define MOST_RUNS 4096
#define MOST_RUN_HOSTS 4096
#define MOST_RUN_ROWS 100000

#define HOST_NAME_SIZE 72

struct collective_row {
	int64_t bytes;
	double busbw; /* GB/s, out of place */
};

struct collective_rows {
	LIST_OF(struct collective_row);
};

struct run_host {
	char name[HOST_NAME_SIZE];
};

/* One table of nccl-tests or rccl-tests. */
struct collective_run {
	char test[32];          /* like "all_reduce"; empty if the text does not tell */
	char model[MODEL_SIZE]; /* of the first rank's GPU */
	char version[64];       /* of the tests and the library */
	int64_t ranks;          /* 0 without the list of devices */
	int64_t leaders;        /* how many call themselves rank 0 */
	struct {
		LIST_OF(struct run_host);
	} hosts;
	struct collective_rows rows;
	double bus_factor;      /* busbw over algbw, in the fastest row */
	struct fact last_bytes; /* the size at which the sweep was to end */
	struct fact wrong;      /* values; absent if the data was not checked */
	bool without_nvlink;    /* switched off on purpose, to test the network */
	bool has_table;
	bool has_footer;
	bool footer_failed;
	char failure[MESSAGE_SIZE * 3 / 4]; /* the first that a rank printed */
	bool failure_is_setup;              /* of the software, and says nothing of the hardware */
};

/* One table of perftest. */
struct rdma_run {
	char test[16]; /* like "write"; empty if the text does not tell */
	char device[64];
	int64_t rows;
	int64_t bytes; /* the largest size */
	double gbps;   /* the average at that size */
	bool failed;
	struct fact status; /* of the failed completion */
};

/* What NCCL's own log says of one host. */
struct nccl_host {
	char name[HOST_NAME_SIZE];
	char address[48];             /* at which the others know it */
	char nics[MESSAGE_SIZE / 2];  /* that it uses, separated by spaces */
	char named[MESSAGE_SIZE / 2]; /* those of them that its errors name */
	char peer[48];                /* the address in its first failed completion */
	bool many_peers;
	uint64_t failed_devices; /* a bit for each local GPU with a failed completion */
};

struct benchmarks {
	struct {
		LIST_OF(struct collective_run);
	} collectives;
	struct {
		LIST_OF(struct rdma_run);
	} transfers;
	struct {
		LIST_OF(struct nccl_host);
	} nccl_hosts;
	uint32_t statuses; /* a bit for each ibv_wc_status among NCCL's failed completions */
	char launcher_trouble[MESSAGE_SIZE * 3 / 4]; /* why a test did not start or was ended */
	char rdma_trouble[MESSAGE_SIZE * 3 / 4];     /* why perftest did not reach its transfer */
	bool warns_of_numa_balancing;
	bool warns_of_iommu;
};

void benchmarks_free(struct benchmarks *benchmarks);

bool benchmarks_any(const struct benchmarks *benchmarks);

/* Each returns NULL past its limit. */
struct collective_run *benchmarks_add_collective(struct benchmarks *benchmarks);
struct nccl_host *benchmarks_nccl_host(struct benchmarks *benchmarks, const char *name);

void collective_add_rank(struct collective_run *run, int64_t rank, const char *host,
			 const char *model);

/* `wrong` is negative if the row was not checked. */
void collective_add_row(struct collective_run *run, int64_t bytes, double algbw, double busbw,
			double wrong);

/* Its name; or "all_reduce" where only that fits the figures; or "". */
const char *collective_test(const struct collective_run *run);

/* The rows of one size, which -N repeats. */
struct cell {
	int64_t bytes;
	size_t samples;
	double median;
	double least;
	double most;
};

/* Sorts `values`, of which there must be some. */
struct cell cell_from(double *values, size_t count);

/* With no such rows, the cell has no samples. */
struct cell collective_cell(const struct collective_run *run, int64_t bytes);
struct cell collective_largest(const struct collective_run *run);
double collective_peak(const struct collective_run *run);
