/* fleet probe: the load tests on many nodes, and each node's figures against the fleet's. */
#pragma once

#include "../fleet/fleet.h"
#include "read/dmi.h"
#include "report/reason.h"

/* Fewer nodes have no meaningful median. */
#define LEAST_COMPARED 3

/* The names of a step's documents that are no probe's. Its last is the second check. */
#define STAGE_BEFORE "before"
#define STAGE_AFTER "after"

enum measure_id {
	MEASURE_COMPUTE,
	MEASURE_MEMORY,
	MEASURE_UPLOAD,
	MEASURE_DOWNLOAD,
	MEASURE_PEER_COPY,
	MEASURE_ALL_REDUCE,
	MEASURE_RAIL_WRITE,
	MEASURE_RAIL_READ,
	MEASURE_CLOCK,
	MEASURE_POWER,
	MEASURE_TEMPERATURE,
	MEASURES
};

/* What a figure is of. */
enum part_kind { PART_GPU, PART_RAIL, PART_NODE };

struct measure {
	const char *key; /* in the JSON, as in the probes' own */
	const char *name;
	const char *unit;
	const char *heading; /* in the table; NULL if it has no column there */
	enum part_kind of;
	double warn_share; /* of the median; 0 if a low figure is no outlier */
	double fail_share;
	double warn_above; /* the median, in its unit; 0 if a high figure is no outlier */
};

extern const struct measure measures[MEASURES];

struct reading {
	double value;
	double median;    /* of its series */
	enum status mark; /* anything but `ok` for an outlier */
	bool known;
};

struct part {
	enum part_kind kind;
	struct device device;
	char model[MODEL_SIZE];
	char firmware[48];
	struct fact rate_mbps; /* of a rail's link */
	struct reading readings[MEASURES];
};

struct tested_node {
	struct member *member;
	size_t number;  /* its place in the list */
	char stage[16]; /* the last that it has reported; empty if none */
	bool under_way; /* that stage has begun, and has not given its result */
	struct dmi dmi;
	char engine[TRAIT_SIZE]; /* of its all-reduce, with the size */
	struct reason drain;     /* empty unless a test has drained it */
	struct findings findings;
	struct {
		LIST_OF(struct part);
	} parts;
};

struct sample {
	struct tested_node *node;
	struct part *part;
};

/* One measure of like parts, in the order of their nodes. */
struct series {
	enum measure_id measure;
	char kind[3 * TRAIT_SIZE];
	LIST_OF(struct sample);
	size_t nodes;
	double median, least, most;
};

struct acceptance {
	struct fleet *fleet;
	int64_t burn_s;
	int64_t at_once;
	int64_t started, ended; /* wall-clock seconds */
	char job_name[64];
	FILE *page; /* or NULL */
	struct {
		LIST_OF(struct tested_node);
	} nodes; /* one for each member */
	struct {
		LIST_OF(struct series);
	} series;
};

/* run.c: returns the exit status. */
int fleet_probe(struct fleet *fleet);

/* step.c: on a node, run its tests and print a document for each. Returns the exit status. */
int acceptance_step(struct setup *setup, const char *node, int64_t burn_s);

/* launch.c: run the step on each node that is free, and say of every other why not. */
void acceptance_launch(struct acceptance *acceptance);

/* results.c */

/* Take one of the step's documents, which may hold anyone's text. */
void tested_take(struct tested_node *node, const json_t *document);

/* Add the finding that its tests were cut short. */
void tested_lose(struct tested_node *node, const char *why);

/* Add a finding, unless the node has one like it. */
void tested_find(struct tested_node *node, const struct finding *finding);

enum status tested_status(const struct tested_node *node);

/* The part of this name, or NULL. */
struct part *tested_part(const struct tested_node *node, const char *name);

/* outliers.c */

/* Make the series, mark their outliers, and add those to the nodes' findings. */
void acceptance_compare(struct acceptance *acceptance);

/* The figure past which a part of the series is an outlier. */
double series_limit(const struct series *series);

/* The node's part that has done worst in the measure; NULL if none has a figure. */
const struct part *tested_worst(const struct tested_node *node, enum measure_id measure);

bool measure_is_worse(enum measure_id measure, const struct reading *a, const struct reading *b);

/* The nodes with a figure that too few others have, folded. The caller frees them. */
char *acceptance_uncompared(const struct acceptance *acceptance);

struct figure_text {
	char text[32];
};

/* To three digits, or to the unit. */
struct figure_text figure_format(double value);

/* table.c, json.c and page.c */
void acceptance_print_table(const struct acceptance *acceptance);
json_t *acceptance_to_json(const struct acceptance *acceptance);
void acceptance_write_page(const struct acceptance *acceptance, FILE *out);
