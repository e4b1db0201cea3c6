/* hold PID: keep a process alive through SIGKILL, as a wedged driver does, until this one ends. It
 * prints its own pid when it has taken hold. Without a PID it waits, and lets any process hold it.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	} else if (ptrace(PTRACE_SEIZE, (pid_t)strtol(argv[1], NULL, 10), NULL,
			  PTRACE_O_TRACEEXIT) < 0) {
		perror("hold");
		return EXIT_FAILURE;
	} else {
		dprintf(STDOUT_FILENO, "%d\n", (int)getpid());
	}
	return (int)sleep(120);
}
