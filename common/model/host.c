#include "model/host.h"

#include "base/text.h"

const struct file_trait_word file_trait_words[] = {
	{ "file", "is not a regular file" },
	{ "directory", "is not a directory" },
	{ "char", "is not a character device" },
	{ "block", "is not a block device" },
	{ "socket", "is not a socket" },
	{ "pipe", "is not a named pipe" },
	{ "executable", "is not executable" },
	{ "writable", "is not writable" },
	{ "sticky", "lacks the sticky bit" },
	{ "nonempty", "is empty" },
	{ NULL, NULL },
};

bool mount_has_option(const struct mount *mount, const char *option)
{
	return text_has_word(mount->options, ",", option);
}
