/* The catalogue, and children under a deadline. */
#include "catalog/command.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/proc_stat.h"
#include "base/text.h"
#include "load/library.h"
#include "unit.h"

#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define OUTPUT_SIZE 512

static bool allows(const char *entry, const char *const *argv, bool control)
{
	struct catalog catalog;
	struct error err;

	assert_int_equal(catalog_load(&catalog, "", "/bin", &err), 0);
	catalog.granted[TIER_CONTROL] = control;

	const bool allowed = catalog_allow(&catalog, entry, argv, &err) == 0;

	catalog_free(&catalog);
	return allowed;
}

TEST(arguments_must_match_a_form_whole)
{
	assert_true(allows("nvidia_smi_q", ARGV("nvidia-smi", "-q"), false));
	assert_false(allows("nvidia_smi_q", ARGV("nvidia-smi", "-q\n"), false));
	assert_false(allows("nvidia_smi_q", ARGV("nvidia-smi -q"), false));
	assert_false(allows("nvidia_smi_q", ARGV("nvidia-smi"), false));
	assert_false(allows("nvidia_smi_q", ARGV("nvidia-smi", "-q", "-r"), false));
	assert_false(allows("nvidia_smi_q", ARGV("/tmp/nvidia-smi", "-q"), false));
	assert_false(allows("no_such_entry", ARGV("nvidia-smi", "-q"), false));
}

TEST(changing_slurm_needs_a_grant_and_touches_one_node)
{
	assert_true(allows("scontrol_undrain",
			   ARGV("scontrol", "update", "nodename=n1", "state=undrain"), true));
	assert_false(allows("scontrol_undrain",
			    ARGV("scontrol", "update", "nodename=n1", "state=undrain"), false));
	assert_false(allows("scontrol_undrain",
			    ARGV("scontrol", "update", "nodename=ALL", "state=undrain"), true));
	assert_true(allows("scontrol_reboot",
			   ARGV("scontrol", "reboot", "reason=gpu-nhc: x", "all1"), true));
	assert_false(allows("scontrol_reboot",
			    ARGV("scontrol", "reboot", "reason=gpu-nhc: x", "all"), true));
	assert_false(allows("scontrol_reboot",
			    ARGV("scontrol", "reboot", "reason=gpu-nhc: x", "ASAP"), true));
	assert_false(
		allows("scontrol_reboot", ARGV("scontrol", "reboot", "reason=gpu-nhc: x"), true));
	assert_false(allows("scontrol_undrain",
			    ARGV("scontrol", "update", "nodename=n[1-9]", "state=undrain"), true));
	assert_false(allows(
		"scontrol_drain",
		ARGV("scontrol", "update", "nodename=n1", "state=drain", "reason=theirs"), true));
}

static int collect(void *output, char *line, size_t length UNUSED, struct error *err UNUSED)
{
	text_append(output, OUTPUT_SIZE, "%s;", line);
	return 0;
}

static int run_shell(const char *tier, const char *code, int ms, char output[OUTPUT_SIZE],
		     struct error *err)
{
	struct catalog catalog = {
		.entries = json_pack("[{sssss[[sss]]}]", "name", "sh", "tier", tier, "forms", "sh",
				     "-c", ".*"),
		.search_path = "/usr/bin:/bin",
		.granted[TIER_FREE] = true,
	};
	struct command command = {
		.entry = "sh", .argv = ARGV("sh", "-c", code), .on_line = collect, .context = output
	};

	output[0] = '\0';

	const int status = command_run(&command, &catalog, deadline_in(ms), err);

	catalog_free(&catalog);
	return status;
}

TEST(a_command_gets_no_variable_or_descriptor_of_ours)
{
	char output[OUTPUT_SIZE];
	struct error err;

	setenv("SECRET", "1", 1);
	assert_int_equal(dup2(STDOUT_FILENO, 9), 9);
	assert_int_equal(
		run_shell("free",
			  "echo ${SECRET:-unset}; test -e /dev/fd/9 || printf closed >&2; exit 5",
			  10000, output, &err),
		5);
	assert_string_equal(output, "unset;closed;");
	close(9);
}

TEST(a_probe_is_refused_without_a_grant)
{
	char output[OUTPUT_SIZE];
	struct error err;

	assert_int_equal(run_shell("probe", "echo ran", 10000, output, &err), -1);
	assert_string_equal(output, "");
}

TEST(a_hang_is_cut_off_and_keeps_what_had_arrived)
{
	char output[OUTPUT_SIZE];
	struct error err;

	assert_int_equal(
		run_shell("free", "trap '' TERM; echo first; sleep 100", 2000, output, &err), -1);
	assert_contains(err.text, "gave no answer");
	assert_string_equal(output, "first;");
}

TEST(a_flood_is_cut_off)
{
	char output[OUTPUT_SIZE];
	struct error err;

	assert_int_equal(run_shell("free", "yes $(seq 200)", 60000, output, &err), -1);
	assert_contains(err.text, "wrote more than 16 MiB");
}

TEST(what_a_command_leaves_behind_is_killed_and_not_waited_for)
{
	const struct deadline patience = deadline_in(10000);
	char output[OUTPUT_SIZE];
	struct error err;
	int64_t pid = 0;

	assert_int_equal(run_shell("free", "sleep 100 & echo $!", 60000, output, &err), 0);
	assert_true(text_leading_integer(output, &pid));
	while (process_start_time((pid_t)pid) >= 0 && deadline_left(patience))
		deadline_sleep_until(deadline_in(10));
	assert_true(deadline_left(patience) > 0);
	assert_true(process_start_time(getpid()) >= 0);
}

TEST(a_library_is_ruled_out_only_if_the_loader_cannot_know_it)
{
	assert_true(library_is_known_to_loader("libc.so.6"));
	assert_int_equal(library_is_known_to_loader("libnowhere.so.1"),
			 access("/etc/ld.so.cache", R_OK) < 0);
}

RUN_TESTS(cmocka_unit_test(a_library_is_ruled_out_only_if_the_loader_cannot_know_it),
	  cmocka_unit_test(arguments_must_match_a_form_whole),
	  cmocka_unit_test(changing_slurm_needs_a_grant_and_touches_one_node),
	  cmocka_unit_test(a_command_gets_no_variable_or_descriptor_of_ours),
	  cmocka_unit_test(a_probe_is_refused_without_a_grant),
	  cmocka_unit_test(a_hang_is_cut_off_and_keeps_what_had_arrived),
	  cmocka_unit_test(a_flood_is_cut_off),
	  cmocka_unit_test(what_a_command_leaves_behind_is_killed_and_not_waited_for))
