/* The confinement of snapshots on kernels without openat2. */
#include "base/path_walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "unit.h"

TEST(no_path_leads_out_of_the_root)
{
	static const char *const links[][2] = {
		{ "d/absolute", "/d" },
		{ "d/up", "../../../.." },
		{ "d/etc", "/etc" },
		{ "d/loop", "loop" },
	};
	char root[] = "/tmp/gpu-nhc-walk.XXXXXX";
	char resolved[PATH_MAX];
	struct error err;

	assert_non_null(mkdtemp(root));

	const int fd = open(root, O_PATH | O_DIRECTORY);

	assert_int_equal(mkdirat(fd, "d", 0700), 0);
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		assert_int_equal(symlinkat(links[i][1], fd, links[i][0]), 0);

	assert_int_equal(
		path_walk(fd, "d/absolute/./up//../d/absolute", NULL, NULL, resolved, &err), 0);
	assert_string_equal(resolved, "./d");
	assert_int_equal(path_walk(fd, "d/up", NULL, NULL, resolved, &err), 0);
	assert_string_equal(resolved, ".");
	assert_int_equal(path_walk(fd, "d/etc/passwd", NULL, NULL, resolved, &err), -1);
	assert_int_equal(err.code, ENOENT);
	assert_int_equal(path_walk(fd, "d/loop", NULL, NULL, resolved, &err), -1);
	assert_int_equal(err.code, ELOOP);

	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		unlinkat(fd, links[i][0], 0);
	unlinkat(fd, "d", AT_REMOVEDIR);
	close(fd);
	rmdir(root);
}

RUN_TESTS(cmocka_unit_test(no_path_leads_out_of_the_root))
