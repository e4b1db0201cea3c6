#include "model/benchmarks.h"

#include <string.h>

#include "base/text.h"

#define MOST_WRONG 1e15

void benchmarks_free(struct benchmarks *benchmarks)
{
	LIST_EACH (run, &benchmarks->collectives) {
		LIST_FREE(&run->hosts);
		LIST_FREE(&run->rows);
	}
	LIST_FREE(&benchmarks->collectives);
	LIST_FREE(&benchmarks->transfers);
	LIST_FREE(&benchmarks->nccl_hosts);
	*benchmarks = (struct benchmarks){ .statuses = 0 };
}

bool benchmarks_any(const struct benchmarks *benchmarks)
{
	return benchmarks->collectives.count || benchmarks->transfers.count ||
	       benchmarks->statuses || benchmarks->launcher_trouble[0] ||
	       benchmarks->rdma_trouble[0] || benchmarks->warns_of_numa_balancing ||
	       benchmarks->warns_of_iommu;
}

struct collective_run *benchmarks_add_collective(struct benchmarks *benchmarks)
{
	return benchmarks->collectives.count < MOST_RUNS ? LIST_APPEND(&benchmarks->collectives)
							 : NULL;
}

struct nccl_host *benchmarks_nccl_host(struct benchmarks *benchmarks, const char *name)
{
	LIST_EACH (nccl_host, &benchmarks->nccl_hosts)
		if (strcmp(nccl_host->name, name) == 0)
			return nccl_host;
	if (benchmarks->nccl_hosts.count == MOST_RUN_HOSTS)
		return NULL;

	struct nccl_host *nccl_host = LIST_APPEND(&benchmarks->nccl_hosts);

	TEXT_COPY(nccl_host->name, name);
	return nccl_host;
}

void collective_add_rank(struct collective_run *run, int64_t rank, const char *host,
			 const char *model)
{
	struct run_host named;

	TEXT_COPY(named.name, host);
	run->leaders += rank == 0;
	if (rank >= run->ranks && rank < INT32_MAX)
		run->ranks = rank + 1;
	if (!run->model[0])
		TEXT_COPY(run->model, model);
	LIST_EACH (known, &run->hosts)
		if (strcmp(known->name, named.name) == 0)
			return;
	if (run->hosts.count < MOST_RUN_HOSTS)
		*LIST_APPEND(&run->hosts) = named;
}

void collective_add_row(struct collective_run *run, int64_t bytes, double algbw, double busbw,
			double wrong)
{
	const double all_wrong = (double)run->wrong.value + wrong;

	if (wrong >= 0)
		run->wrong = fact_of((int64_t)(all_wrong < MOST_WRONG ? all_wrong : MOST_WRONG));
	/* Two decimals of a small figure do not give the ratio. */
	if (algbw >= 5)
		run->bus_factor = busbw / algbw;
	if (run->rows.count < MOST_RUN_ROWS)
		*LIST_APPEND(&run->rows) = (struct collective_row){ bytes, busbw };
}

/* Every other collective has a factor of at most 1. */
const char *collective_test(const struct collective_run *run)
{
	return !run->test[0] && run->bus_factor > 1.1 ? "all_reduce" : run->test;
}

static int ascending(const void *a, const void *b)
{
	const double first = *(const double *)a;
	const double second = *(const double *)b;

	return (first > second) - (first < second);
}

struct cell cell_from(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
	return (struct cell){ .samples = count,
			      .median = (values[(count - 1) / 2] + values[count / 2]) / 2,
			      .least = values[0],
			      .most = values[count - 1] };
}

struct cell collective_cell(const struct collective_run *run, int64_t bytes)
{
	struct {
		LIST_OF(double);
	} values = { 0 };
	struct cell cell = { 0 };

	LIST_EACH (row, &run->rows)
		if (row->bytes == bytes)
			*LIST_APPEND(&values) = row->busbw;
	if (values.count)
		cell = cell_from(values.items, values.count);
	cell.bytes = bytes;
	LIST_FREE(&values);
	return cell;
}

struct cell collective_largest(const struct collective_run *run)
{
	int64_t largest = 0;

	LIST_EACH (row, &run->rows)
		if (row->bytes > largest)
			largest = row->bytes;
	return collective_cell(run, largest);
}

double collective_peak(const struct collective_run *run)
{
	double peak = 0;

	LIST_EACH (row, &run->rows)
		if (row->busbw > peak)
			peak = row->busbw;
	return peak;
}
