/* Host lists, PCI addresses and lines. */
#include "base/text.h"
#include "base/duration.h"
#include "base/hostlist.h"
#include "base/lines.h"
#include "base/pci_address.h"
#include "unit.h"

#define JOINED_SIZE 256

static bool join_name(void *joined, const char *name)
{
	return text_append(joined, JOINED_SIZE, "%s ", name);
}

TEST(host_lists_expand_in_order_with_their_padding)
{
	char joined[JOINED_SIZE] = "";

	assert_true(hostlist_each("a[08-10,2],b r[1-2]n[9-10]x", join_name, joined));
	assert_string_equal(joined, "a08 a09 a10 a2 b r1n9x r1n10x r2n9x r2n10x ");
}

TEST(a_host_matches_only_with_the_same_padding)
{
	assert_true(hostlist_has("gpu[001-064]", "gpu064"));
	assert_true(hostlist_has("gpu[1-999999999]", "gpu123456"));
	assert_true(hostlist_has("x,n[1-2]0", "n20"));
	assert_false(hostlist_has("gpu[001-064]", "gpu64"));
	assert_false(hostlist_has("gpu[1-64]", "gpu01"));
	assert_false(hostlist_has("gpu[1-64]", "gpu1b"));
	assert_false(hostlist_has("gpu1", "gpu"));
}

TEST(bad_host_lists_are_refused)
{
	const char *const bad[] = { "",     ",a",   "a[",
				    "a[]",  "a[1-", "a[1,]",
				    "a[x]", "a]",   "a[1][2][3][4][5]" };
	struct error err;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(hostlist_validate(bad[i], &err), -1);
}

TEST(every_spelling_of_a_pci_address_is_the_same_address)
{
	const char *const spellings[] = { "0008:9b:00.0", "00000008:9B:00.0", "0008:9b:00" };
	struct pci_address address;

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		assert_true(pci_parse(spellings[i], &address));
		assert_string_equal(pci_format(address).text, "0008:9b:00.0");
	}
	assert_true(pci_parse("10000:e0:06.1", &address));
	assert_string_equal(pci_format(address).text, "10000:e0:06.1");
	assert_false(pci_parse("9b:00.0", &address));
	assert_false(pci_parse("0000:9b:20.0", &address));
	assert_false(pci_parse("0000:9b:00.8", &address));
}

static int join_line(void *joined, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	text_append(joined, JOINED_SIZE, "<%s>", line);
	return 0;
}

TEST(lines_are_the_same_wherever_the_stream_is_cut)
{
	const char text[] = "\xef\xbb\xbfone\r\n\r\ntwo\rthree\n\nlast";

	for (size_t cut = 0; cut < sizeof(text); cut++) {
		char joined[JOINED_SIZE] = "";
		struct lines lines = { .handle = join_line, .context = joined };
		struct error err;

		assert_int_equal(lines_feed(&lines, text, cut, &err), 0);
		assert_int_equal(lines_feed(&lines, text + cut, sizeof(text) - 1 - cut, &err), 0);
		assert_int_equal(lines_finish(&lines, &err), 0);
		lines_free(&lines);
		assert_string_equal(joined, "<one><><two><three><><last>");
	}
}

TEST(durations_need_units_from_large_to_small)
{
	const char *const bad[] = { "",     "90",  "h",    "1h30",       "30m1h",
				    "1h1h", "-1h", "1.5h", "9999999999d" };
	int64_t seconds = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(duration_parse(bad[i], &seconds));
	assert_true(duration_parse("1D2h3m4s", &seconds));
	assert_int_equal(seconds, 93784);
	assert_string_equal(duration_format(seconds).text, "1d2h");
	assert_string_equal(duration_format(7 * DAY_S).text, "7d");
	assert_string_equal(duration_format(0).text, "0s");
}

RUN_TESTS(cmocka_unit_test(durations_need_units_from_large_to_small),
	  cmocka_unit_test(host_lists_expand_in_order_with_their_padding),
	  cmocka_unit_test(a_host_matches_only_with_the_same_padding),
	  cmocka_unit_test(bad_host_lists_are_refused),
	  cmocka_unit_test(every_spelling_of_a_pci_address_is_the_same_address),
	  cmocka_unit_test(lines_are_the_same_wherever_the_stream_is_cut))
