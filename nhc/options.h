/* The options of gpu-nhc's commands. Each has a letter, by which a command lists those it takes. */
#pragma once

#include "command.h"

/* `letters` are beside -c and -h. argv[0] is the command's name. Returns 1 if help was asked for.
 */
int options_parse(const char *command, const char *letters, int argc, char **argv,
		  struct invocation *invocation, struct error *err);

void options_print(const char *letters);
