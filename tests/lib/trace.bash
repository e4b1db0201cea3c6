# strace, for tests that list or interrupt the program's system calls.

needs_strace() { strace -qq -o /dev/null true 2>/dev/null || skip 'needs strace, and the right to use it'; }

# LeakSanitizer cannot work under a tracer.
traced() { ASAN_OPTIONS=detect_leaks=0 strace -qq "$@"; }
