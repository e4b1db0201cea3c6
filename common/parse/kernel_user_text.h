/* The places in the kernel's messages that a user fills: the name of a process, a file or an
 * interface of their own. No rule gets to see them, built in or not. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The size of a record of /dev/kmsg. */
#define KERNEL_MESSAGE_SIZE 8192

/* Whether the message starts with such text, or is about a loop device, and so says nothing of the
 * node. */
bool kernel_message_is_users(const char *text);

/* False if the first `length` bytes have none. It is quick, and may give false positives. */
bool kernel_may_have_user_text(const char *text, size_t length);

/* Copy `text`, with question marks for what a user may have chosen. */
void kernel_mask_user_text(const char *text, char masked[KERNEL_MESSAGE_SIZE]);
