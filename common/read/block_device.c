#include "read/block_device.h"

#include "base/text.h"

#define USERS_DEVICES "loop* nbd* ublk*"
#define DEEPEST_STACK 8

static bool is_users(const struct sysroot *root, const char *name, int depth)
{
	struct file_names below = { 0 };
	bool found = text_matches_glob(USERS_DEVICES, name) || depth == DEEPEST_STACK;

	if (!found)
		sysroot_list(root, &below, "sys/class/block/%s/slaves", name);
	LIST_EACH (lower, &below)
		found = found || is_users(root, lower->text, depth + 1);
	LIST_FREE(&below);
	return found;
}

bool block_device_is_users(const struct sysroot *root, const char *name)
{
	return is_users(root, name, 0);
}
