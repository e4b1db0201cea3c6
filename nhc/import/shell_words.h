/* Splits a command as the shell would, and expands nothing. */
#pragma once

#include "base/words.h"

/* Each is further from plain words than the one before. */
enum shell_form {
	SHELL_PLAIN,
	SHELL_EXPANDS,  /* a word has $NAME, $(...), {a,b} or the like, which stays as it is */
	SHELL_COMPOUND, /* a list, pipe or redirection; the words before it are given */
	SHELL_UNCLOSED, /* a quote or a bracket is not closed */
};

/* Add the words of `command`, without their quotes and without a comment. */
enum shell_form shell_split(const char *command, struct words *words);
