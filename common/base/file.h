/* Our own files and folders. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"

/* Open a regular file for reading. Anything else, which might block, is refused. */
int file_open_regular(const char *path, struct error *err);

#define FILE_LIMIT_MIB 32

struct file_text {
	char *bytes; /* NULL after a failure; the caller frees them */
	size_t length;
};

/* Read all of a regular file, and close `fd`. Past FILE_LIMIT_MIB, err->code is EFBIG. */
struct file_text file_read_and_close(int fd, const char *name, struct error *err);

/* Create a folder and its parents, readable by all whatever the umask. */
int file_make_folders(const char *path, struct error *err);

struct file_manner {
	mode_t mode;
	uid_t reader; /* may read it too, where the file system has ACLs; 0 for nobody */
	bool durable; /* wait for the disk */
};

/* Replace FOLDER/NAME, so that a reader sees the old text or the new and never a mix. The caller
 * holds a lock that keeps other writers of NAME out. */
int file_replace(const char *folder, const char *name, const char *text,
		 const struct file_manner *manner, struct error *err);

/* Let one more user read a file that only its owner can. Returns 0, or -1 with errno set. */
int file_let_read(int fd, uid_t reader);

/* A descriptor from which `text` can be read. Unlike a pipe, it cannot block us when nobody does.
 */
int file_in_memory(const char *text, struct error *err);

/* Write all of `bytes`. Returns 0, or -1 with errno set. */
int file_write_all(int fd, const char *bytes, size_t size);

/* Open /dev/null on whichever of descriptors 0 to 2 are closed, as 0 is in a Slurm hook, so that
 * no file of ours is mistaken for one of them. */
void file_reserve_standard_fds(void);

/* Open what a user has named, where "-" is standard input. Sets `name` to what a message calls it.
 */
int file_open_input(const char *path, const char **name, struct error *err);
