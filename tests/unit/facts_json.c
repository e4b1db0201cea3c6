/* Every list of the facts that a reader can fill reaches the parent. */
#include "model/facts_json.h"

#include "unit.h"

// clang-format off
#define SENT_LISTS(X) \
	X(gpus) X(ports) X(ignored_ports) X(adapters) X(interfaces) X(cables) X(hops) X(links) \
	X(dimms) X(mounts) X(lookups) X(details) X(holders) X(events) X(notes)
// clang-format on

TEST(every_list_of_the_facts_arrives)
{
	struct facts sent = { 0 };
	struct facts arrived = { 0 };
	struct error err;
	/* These are no lists, or are filled by the parent. */
	size_t size = sizeof(sent.host) + sizeof(sent.disks) + sizeof(sent.sel) +
		      sizeof(sent.scripts) + sizeof(sent.benchmarks);

#define FILL(list)                     \
	(void)LIST_APPEND(&sent.list); \
	size += sizeof(sent.list);
	SENT_LISTS(FILL)
	assert_int_equal(size, sizeof(sent));
	sent.details.items->value[0] = 'x';

	json_t *document = facts_to_json(&sent);

	assert_int_equal(facts_merge_json(&arrived, document, &err), 0);
#define COUNT(list) assert_int_equal(arrived.list.count, 1);
	SENT_LISTS(COUNT)
	json_decref(document);
	facts_free(&sent);
	facts_free(&arrived);
}

RUN_TESTS(cmocka_unit_test(every_list_of_the_facts_arrives))
