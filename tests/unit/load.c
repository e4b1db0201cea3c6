/* The known answers, and the verdicts on the peer copies of real boards. */
#include "check/load.h"

#include <stdio.h>

#include "load/builtin/problems.h"
#include "unit.h"

#define SEEDS 20

TEST(every_stuck_bit_of_a_result_changes_some_answer)
{
	static struct problem problems[PROBLEMS];

	for (enum number_format format = 0; format < FORMAT_COUNT; format++) {
		const bool wide = format == FORMAT_FP64 || format == FORMAT_TENSOR_FP64;

		for (uint64_t seed = 0; seed < SEEDS; seed++) {
			const u64 earlier = problems[0].answer[0][0];
			u64 set = 0;
			u64 clear = 0;

			problems_make(problems, format, seed);
			for (size_t i = 0; i < PROBLEMS; i++) {
				for (size_t at = 0; at < (size_t)TILE * TILE; at++) {
					set |= problems[i].answer[at / TILE][at % TILE];
					clear |= ~problems[i].answer[at / TILE][at % TILE];
				}
			}
			assert_int_equal(set & clear, wide ? UINT64_MAX : UINT32_MAX);
			assert_int_not_equal(problems[0].answer[0][0], earlier);
		}
	}
}

TEST(the_steps_of_a_burn_undo_each_other)
{
	struct problem problem;

	for (enum number_format format = 0; format < FORMAT_COUNT; format++) {
		for (uint64_t seed = 0; seed < SEEDS; seed++) {
			problem_make_repeatable(&problem, format, seed);
			assert_memory_equal(problem.start, problem.answer, sizeof(problem.start));
			assert_int_not_equal(problem.a[0][0][0] | problem.a[0][0][1], 0);
		}
	}
}

/* A row for each GPU, with a digit for each peer: its rate in units of 25 GB/s, or 0 for no access.
 * The driver is taken to rank all links alike, which is the harder case. */
struct board {
	const char *rates[8];
	const char *sockets; /* a digit for each GPU that has no NVLink; NULL if they have */
	const char *verdict;
};

static const struct board boards[] = {
	/* A cube mesh of V100s, with single and double links. */
	{ { "01122000", "10210200", "12020010", "21200001", "20000112", "02001021", "00101202",
	    "00012120" },
	  NULL,
	  "" },
	/* Four MI250X, whose halves are joined by one, two or four links. */
	{ { "08222242", "80222222", "22084222", "22802222", "22420822", "22228022", "42222208",
	    "22222280" },
	  NULL,
	  "" },
	/* Bridged pairs of cards, and a lone card on the second socket. */
	{ { "0911", "9011", "1109", "1190" }, NULL, "" },
	{ { "02221", "20221", "22021", "22201", "11110" }, "00001", "" },
	{ { "042", "402", "110" }, "001", "" },
	/* The same on one socket. */
	{ { "02221", "20221", "22021", "22201", "11110" }, "00000", "gpu4 is slow" },
	/* A GPU that is slow only to receive, and one link of six. */
	{ { "0488", "8088", "8408", "8480" }, NULL, "gpu1 is slow: 100 GB/s from each of 3" },
	{ { "0888", "8084", "8808", "8480" }, NULL, " the link from gpu1 to gpu3 is slow" },
};

static void judge_board(const struct board *board, struct findings *findings)
{
	static const struct state nothing_earlier;
	const size_t count = strlen(board->rates[0]);
	struct facts facts = { 0 };
	struct peer_copies copies = { 0 };
	struct gpu *gpus[8] = { NULL };

	for (size_t i = 0; i < count; i++)
		*LIST_APPEND(&facts.gpus) =
			(struct gpu){ .index = fact_of((int64_t)i),
				      .health.nvlinks = fact_of(!board->sockets),
				      .numa = fact_of(board->sockets ? board->sockets[i] : 0) };
	for (size_t from = 0; from < count; from++) {
		gpus[from] = &facts.gpus.items[from];
		for (size_t to = 0; to < count; to++)
			if (board->rates[from][to] != '0')
				*LIST_APPEND(&copies) = (struct peer_copy){
					from,
					to,
					0,
					{ LOAD_OK, 25.0 * (board->rates[from][to] - '0') }
				};
	}
	load_judge_copies(&(struct evidence){ &facts, &nothing_earlier }, gpus, count, &copies,
			  findings);
	LIST_FREE(&copies);
	facts_free(&facts);
}

TEST(links_that_differ_by_design_pass_and_an_exception_fails)
{
	for (size_t i = 0; i < ARRAY_SIZE(boards); i++) {
		struct findings findings = { 0 };
		char said[2 * MESSAGE_SIZE] = "";

		judge_board(&boards[i], &findings);
		assert_int_equal(findings.count, boards[i].verdict[0] != '\0');
		LIST_EACH (finding, &findings)
			snprintf(said, sizeof(said), "%s %s", finding->device.name,
				 finding->message);
		said[strlen(boards[i].verdict)] = '\0';
		assert_string_equal(said, boards[i].verdict);
		LIST_FREE(&findings);
	}
}

RUN_TESTS(cmocka_unit_test(every_stuck_bit_of_a_result_changes_some_answer),
	  cmocka_unit_test(the_steps_of_a_burn_undo_each_other),
	  cmocka_unit_test(links_that_differ_by_design_pass_and_an_exception_fails))
