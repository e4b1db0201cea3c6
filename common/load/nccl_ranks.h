/* An all-reduce between two processes with a GPU each, and no MPI. Whoever has started the ranks
 * passes on what they say to each other:
 *   hello RANK SEED ID VERSION   rank 0's seed and id count
 *   room RANK BYTES              once the communicator is formed; the lesser counts
 * Their other lines are those of a collective load. They stay until their input ends, as one that
 * left sooner would break the other's connections. */
#pragma once

#include "load/engine.h"

#define PAIR 2

struct nccl_rank {
	const struct load_request *request; /* of one GPU */
	unsigned int number;
	int input_fd;
	struct words variables; /* beside those of nccl_add_variables */
};

/* All the work of a rank's child. */
void nccl_rank_serve(struct nccl_rank *rank, int out_fd);

/* Write to the input of both ranks; or, if `text` is NULL, end it. */
typedef void rank_writer(void *context, const char *text, size_t length);

struct nccl_pair {
	rank_writer *tell;
	void *context;
	struct rank_record {
		char node[HOST_NAME_SIZE]; /* for messages; may be empty */
		struct load_result result;
		bool has_joined;
		bool has_ended;
	} ranks[PAIR];
	bool has_hung_up;
};

struct nccl_pair nccl_pair_create(rank_writer *tell, void *context);

/* A line that the rank's child has written. */
int nccl_pair_take_line(struct nccl_pair *pair, unsigned int rank, const char *line,
			struct error *err);

/* How its child ended, if it did not exit. It counts unless the rank has given its result. */
void nccl_pair_cut_short(struct nccl_pair *pair, unsigned int rank, struct measurement how);

/* Move the outcome to `result`. `silence` is why a rank may have given none. */
void nccl_pair_finish(struct nccl_pair *pair, const char *silence, struct load_result *result);
