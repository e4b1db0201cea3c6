#include "report/rdma_report.h"

#include "report/public_json.h"

static const struct {
	const char *name;
	const char *key;
} operations[RDMA_OPERATIONS] = {
	[RDMA_WRITE] = { "write", "write_gbit_s" },
	[RDMA_READ] = { "read", "read_gbit_s" },
};

void report_rdma_exchange(const char *from, const char *to, const struct rdma_exchange *exchange,
			  json_t *figures, FILE *text)
{
	json_t *row =
		must_allocate(json_pack("{ss ss so}", "from", from, "to", to, "expected_gbit_s",
					figure_to_json(exchange->expected)));

	fprintf(text, "%-10s with %-10s", from, to);
	for (size_t i = 0; i < RDMA_OPERATIONS; i++) {
		const struct measurement *measured = &exchange->measured[i];

		if (measured->end == LOAD_OK) {
			json_object_set_new(row, operations[i].key,
					    figure_to_json(measured->figure));
			fprintf(text, "  %s %6.1f Gb/s", operations[i].name, measured->figure);
		} else {
			json_object_set_new(row, "error", json_string(measured->why));
			fprintf(text, "  %s gave no figure", operations[i].name);
		}
	}
	fprintf(text, "  of %.0f\n", exchange->expected);
	codec_append(figures, "transfers", row);
}
