#include "load/nccl_ranks.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "load/nccl_session.h"
#include "load/nccl_setup.h"

#define LINE_SIZE 512

struct conversation {
	const struct nccl_rank *rank;
	FILE *input;
};

/* Wait for the other rank's line of that kind, and return what follows its number. NULL if the
 * input has ended. */
static char *hear(const struct collective *collective, const char *kind, char line[LINE_SIZE])
{
	const struct conversation *conversation = collective->context;
	char start[16];

	TEXT_FORMAT(start, "%s %u ", kind, 1 - conversation->rank->number);
	while (fgets(line, LINE_SIZE, conversation->input))
		if (text_after(line, start))
			return text_trim(line + strlen(start));
	return NULL;
}

static bool fail_unheard(struct collective *collective)
{
	return driver_fail(&collective->driver, LOAD_NOT_RUN, "did not hear from the other rank");
}

static bool parse_id(const char *digits, nccl_id *id)
{
	if (!digits || strlen(digits) != 2 * sizeof(id->bytes))
		return false;
	for (size_t i = 0; i < sizeof(id->bytes); i++)
		id->bytes[i] =
			(char)strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
	return true;
}

/* Two releases may hang with each other, and the odd node would be blamed for it. */
static bool join(struct nccl_session *nccl, struct all_reduce *all_reduce)
{
	struct collective *collective = nccl->collective;
	const unsigned int rank = all_reduce->first_rank;
	nccl_id id = { 0 };
	char line[LINE_SIZE] = "";
	int64_t seed = all_reduce->seed;

	if (rank == 0 && !nccl_make_id(nccl, &id))
		return false;
	for (size_t i = 0; i < sizeof(id.bytes); i++)
		TEXT_APPEND(line, "%02x", (unsigned char)id.bytes[i]);
	dprintf(collective->out_fd, "hello %u %u %s %s\n", rank, all_reduce->seed, line,
		nccl->version);

	char *rest = hear(collective, "hello", line);
	const char *seed_text = strsep(&rest, " ");
	const char *id_text = strsep(&rest, " ");

	if (!rest || (rank != 0 && (!text_to_integer(seed_text, &seed) || !parse_id(id_text, &id))))
		return fail_unheard(collective);
	if (strcmp(rest, nccl->version) != 0)
		return driver_fail(&collective->driver, LOAD_NOT_RUN, "has %s, and its partner %s",
				   nccl->version, rest);
	all_reduce->seed = (u32)seed;
	return nccl_join(nccl, &id, rank, PAIR);
}

static bool agree_on_size(struct all_reduce *all_reduce)
{
	struct collective *collective = all_reduce->collective;
	char line[LINE_SIZE];
	int64_t theirs = 0;

	dprintf(collective->out_fd, "room %u %zu\n", all_reduce->first_rank, all_reduce->bytes);

	const char *text = hear(collective, "room", line);

	if (!text || !text_to_integer(text, &theirs) || theirs <= 0)
		return fail_unheard(collective);
	if ((size_t)theirs < all_reduce->bytes)
		all_reduce->bytes = (size_t)theirs;
	return true;
}

static void reduce(struct collective *collective)
{
	const struct nccl_rank *rank = ((const struct conversation *)collective->context)->rank;
	struct nccl_session nccl;
	struct all_reduce all_reduce = { collective, nccl_queue,   &nccl,
					 PAIR,       rank->number, pattern_over(0, 0).seed };

	if (!nccl_open(&nccl, collective, rank->input_fd))
		return;
	if (join(&nccl, &all_reduce) && all_reduce_allocate(&all_reduce) &&
	    agree_on_size(&all_reduce))
		all_reduce_over_sizes(&all_reduce);
	nccl_close(&nccl);
}

void nccl_rank_serve(struct nccl_rank *rank, int out_fd)
{
	const struct conversation conversation = { rank,
						   must_allocate(fdopen(rank->input_fd, "r")) };

	nccl_add_variables(rank->request->source->config, &rank->variables);
	collective_serve(&(struct collective_load){ reduce, &rank->variables, &conversation },
			 rank->request, out_fd);
	while (fgetc(conversation.input) != EOF)
		continue;
}

struct nccl_pair nccl_pair_create(rank_writer *tell, void *context)
{
	struct nccl_pair pair = { tell, context };

	for (size_t i = 0; i < PAIR; i++)
		pair.ranks[i].result.measured.end = LOAD_HUNG;
	return pair;
}

static enum load_end end_of(const struct rank_record *rank)
{
	return rank->result.measured.end;
}

/* A rank that has failed ends the other's wait. What the other says after that may be only the
 * echo of it. */
static void note_end(struct nccl_pair *pair, unsigned int rank)
{
	pair->ranks[rank].has_ended = true;
	if (end_of(&pair->ranks[rank]) == LOAD_OK && !pair->ranks[1 - rank].has_ended)
		return;
	pair->has_hung_up = true;
	pair->tell(pair->context, NULL, 0);
}

static bool may_end(const struct nccl_pair *pair, unsigned int rank)
{
	return !pair->ranks[rank].has_ended && !pair->has_hung_up;
}

int nccl_pair_take_line(struct nccl_pair *pair, unsigned int rank, const char *line,
			struct error *err)
{
	struct rank_record *record = &pair->ranks[rank];
	char passed_on[LINE_SIZE];

	if (!may_end(pair, rank))
		return 0;
	if (line[0] != '{') {
		record->has_joined |= text_after(line, "room ") != NULL;
		if (!TEXT_FORMAT(passed_on, "%s\n", line))
			return error_set(err, "sent a bad line");
		pair->tell(pair->context, passed_on, strlen(passed_on));
		return 0;
	}
	if (collective_take_line(&record->result, line, err) < 0)
		return -1;
	if (end_of(record) != LOAD_HUNG)
		note_end(pair, rank);
	return 0;
}

void nccl_pair_cut_short(struct nccl_pair *pair, unsigned int rank, struct measurement how)
{
	const bool under_way = pair->ranks[0].has_joined && pair->ranks[1].has_joined;
	struct rank_record *other = &pair->ranks[1 - rank];

	/* A crash may be told later than the error that it causes at the other end. */
	if (how.end == LOAD_NOT_RUN && !pair->ranks[rank].has_ended && other->has_ended &&
	    end_of(other) == LOAD_ERROR)
		other->has_ended = false;
	else if (!may_end(pair, rank))
		return;
	if (!under_way)
		how.end = LOAD_NOT_RUN;
	pair->ranks[rank].result.measured = how;
	note_end(pair, rank);
}

/* The one that has failed, or the slower; NULL if a result is missing. */
static struct rank_record *deciding_rank(struct nccl_pair *pair)
{
	struct rank_record *ranks = pair->ranks;

	for (size_t i = 0; i < PAIR; i++)
		if (ranks[i].has_ended && end_of(&ranks[i]) != LOAD_OK)
			return &ranks[i];
	if (!ranks[0].has_ended || !ranks[1].has_ended)
		return NULL;
	return &ranks[ranks[1].result.measured.figure < ranks[0].result.measured.figure];
}

void nccl_pair_finish(struct nccl_pair *pair, const char *silence, struct load_result *result)
{
	struct rank_record *deciding = deciding_rank(pair);

	if (deciding) {
		*result = deciding->result;
		deciding->result = (struct load_result){ 0 };
		if (result->measured.end != LOAD_OK && deciding->node[0])
			result->measured =
				measurement_without_figure(result->measured.end, "on %s: %s",
							   deciding->node, result->measured.why);
	} else {
		result->measured = measurement_without_figure(LOAD_NOT_RUN, "%s", silence);
	}
	for (size_t i = 0; i < PAIR; i++)
		load_result_free(&pair->ranks[i].result);
}
