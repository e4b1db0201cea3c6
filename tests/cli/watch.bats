#!/usr/bin/env bats
# gpu-nhc watch on a simulated node, whose log is a file. tests/vm/ has it on a real kernel.
load ../lib/node
# shellcheck source=tests/lib/wait.sh
. "$SRCDIR/tests/lib/wait.sh"

LOG=$BATS_TEST_TMPDIR/watch.log

start_watch() {
	configure 'mode = observe' "$@"
	"$BUILDDIR/gpu-nhc" watch -c "$CONFIG" --node n1 2>"$LOG" 3>&- &
	watcher=$!
	wait_until 30 grep -q watching "$LOG"
}

teardown() { if [[ ${watcher:-} ]]; then kill "$watcher" && cat "$LOG"; fi; }

runs() { grep -c 'starting a health run' "$LOG" || true; }
has_runs() { (($(runs) >= $1)) && [[ -z $(pgrep -P "$watcher") ]]; }
has_fault() { [[ -f $STATE/state.json && $(open_faults) == *"$1"* ]]; }

@test "only a new record of the kernel's that can fail starts a run, and the watcher loads no driver" {
	sim inject xid 2 119
	start_watch
	for xid in 13 31 43 45 63; do sim inject xid 1 "$xid"; done
	sim log 'NVRM: Xid (0000): 79[77]: segfault at 0 ip 0000 sp 0000 error 4'
	echo '12,9000,1,-;NVRM: Xid (PCI:0000:23:00): 79, pid=1, written by a user' >>"$NODE/dev/kmsg"
	sleep 0.5
	same "$(runs)" 0
	[[ ! -e $STATE ]]
	sim inject xid 1 48
	wait_until 30 has_fault gpu.xid
	contains "$(<"$LOG")" 'starting a health run: Xid 48'
	same "$(runs)" 1
	run ! grep -E 'nvidia-ml|nvml|cuda' "/proc/$watcher/maps"
}

@test "a storm starts three runs, and then waits" {
	start_watch
	for run in 1 2 3; do sim inject xid 1 119 && wait_until 30 has_runs "$run"; done
	for record in {1000..6000}; do
		echo "4,$record,86400000000,-;NVRM: Xid (PCI:0000:23:00): 119, pid=7, name=a, x"
	done >>"$NODE/dev/kmsg"
	sleep 1
	same "$(runs)" 3
}

@test "its runs are in no row: they neither confirm a degraded state nor close a fault" {
	learn
	sim inject power-brake 1
	for _ in 1 2 3; do nhc enforce --observe --unscheduled --json; done
	same "$(report .enforcement.action)" none
	observe_twice
	same "$(report .enforcement.action)" drain
	sim repair power-brake 1
	for _ in 1 2 3; do nhc enforce --observe --unscheduled; done
	contains "$(open_faults)" gpu.
	observe_twice
	same "$(open_faults)" ''
}

@test "without a log to read it says so" {
	rm "$NODE/dev/kmsg"
	nhc watch
	refused 'cannot open /dev/kmsg'
}
