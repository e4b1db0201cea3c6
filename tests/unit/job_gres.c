/* A job's GPUs on one node, in each form that scontrol has printed. */
#include "parse/job_gres.h"
#include "base/text.h"
#include "unit.h"

/* `expected` has "INDEX:TYPE " for each whole GPU, and "INDEX% " for a part of one. */
static void reads_as(const char *nodes, const char *details, const char *expected)
{
	struct job_gres gres = { 0 };
	char text[512];
	char found[256] = "";

	TEXT_FORMAT(text,
		    "{ \"jobs\": [{ \"job_id\": 8, \"nodes\": \"n2\", \"gres_detail\": "
		    "[\"gpu:1(IDX:9)\"] },"
		    "{ \"job_id\": 7, \"nodes\": \"%s\", \"gres_detail\": [\"%s\"] }] }",
		    nodes, details);
	job_gres_parse_json(&gres, text, 7, "n2");
	LIST_EACH (gpu, &gres)
		TEXT_APPEND(found, "%d%s%s ", (int)gpu->index, gpu->whole ? ":" : "%", gpu->type);
	LIST_FREE(&gres);
	assert_string_equal(found, expected);
}

TEST(whole_gpus_have_their_types)
{
	reads_as("n2", "gpu:3(IDX:0,2-3)", "0: 2: 3: ");
	reads_as("n2", "gpu:(null):1(IDX:5)", "5: ");
	reads_as("n[1-3]", "gpu:1(IDX:4)\", \"gpu:a100:1(IDX:0),gpu:1g.5gb:2(IDX:6-7)",
		 "0:a100 6:1g.5gb 7:1g.5gb ");
}

TEST(shards_and_mps_are_parts)
{
	reads_as("n2", "shard:1(IDX:3)", "3% ");
	reads_as("n2", "shard:3(0/2,2/2,0/2,1/2)", "1% 3% ");
	reads_as("n2", "mps:50(0/100,50/100)", "1% ");
}

TEST(other_nodes_and_other_resources_are_passed_over)
{
	reads_as("n[1,20]", "gpu:1(IDX:0)", "");
	reads_as("n[1-2]", "gpu:1(IDX:0)", "");
	reads_as("n2", "nic:1(IDX:0),tmp:5,gpu:1(IDX:4)", "4: ");
}

TEST(a_list_that_is_empty_or_makes_no_sense_has_no_gpu)
{
	reads_as("n2", "", "");
	reads_as("n2", "gpu:h100:0(IDX:),gpu:0(IDX:N/A)", "");
	reads_as("n2", "gpu:1(IDX:-1,7-3,99999999999-999999999999)", "");
	reads_as("n[2", "gpu:1(IDX:0)", "");
}

RUN_TESTS(cmocka_unit_test(whole_gpus_have_their_types), cmocka_unit_test(shards_and_mps_are_parts),
	  cmocka_unit_test(other_nodes_and_other_resources_are_passed_over),
	  cmocka_unit_test(a_list_that_is_empty_or_makes_no_sense_has_no_gpu))
