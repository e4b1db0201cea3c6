#!/usr/bin/env bats
# collect --archive, with the real tar, and stand-ins for NVIDIA's script and the BMC's tools.
# shellcheck disable=SC2016,SC2030,SC2031 # code for the tools' shell; each test is a subshell
load ../lib/node
load ../lib/live

ARCHIVE=$BATS_TEST_TMPDIR/ticket.tar.gz

setup() {
	cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE" && configure
	sim set 3 serial GPU0003
	export TMPDIR=$BATS_TEST_TMPDIR/tmp
	mkdir "$TMPDIR" "$TOOLS" && ln -s "$(command -v tar)" "$(command -v gzip)" "$TOOLS"
}

teardown() { sim repair gpu-stuck 3; }

# Sets `bundle` to its folder, and `summary`.
unpack() {
	tar -xf "$ARCHIVE" -C "$BATS_TEST_TMPDIR" && rm "$ARCHIVE"
	bundle=$(echo "$BATS_TEST_TMPDIR"/gpu-nhc-n1-*)
	summary=$(<"$bundle/SUMMARY.txt")
}

left_nothing() { same "$(ls -A "$TMPDIR")" ''; }

# bug_report [SHELL_CODE]: like NVIDIA's, it adds .gz to its last argument. Its report is its arguments.
bug_report() { tool nvidia-bug-report.sh 'for file; do :; done; echo "$@" | gzip >"$file.gz"; '"${1:-}"; }

@test "the summary comes first and names the part, and the snapshot replays with the node gone" {
	learn
	sim inject ecc 3 && sim inject port-down 5
	observe_twice
	gojq '.events += [{time: 1, kind: "job_hit", text: "job 7 of alice", job: 7, user: "alice", device: "gpu3"}]' \
		"$STATE/history.json" >"$STATE/edited" && mv "$STATE/edited" "$STATE/history.json"
	umask 0
	nhc collect --json --archive "$ARCHIVE"
	same "$status $(stat -c %a "$ARCHIVE")" '1 600'
	left_nothing
	same "$(tar -tf "$ARCHIVE" | sed -n '2s|.*/||p')" SUMMARY.txt
	unpack
	echo "$summary"
	same "$(stat -c %a "$bundle")" 700
	(($(wc -l <<<"$summary") <= 60))
	for text in 'n1: fail' 'Simulated Systems SIM-8, BIOS 2.1' 'system SYS0042, chassis CH0042' 'gpu3 ECC error' \
		"serial GPU0003, NVIDIA H100 80GB HBM3, firmware $(report '.gpus[3].firmware')" 'slot 23, module 5' \
		"serial $(report '.inventory.nics[5].serial')" '  since:' 'would drain' 'job 7 was hit on gpu3'; do
		contains "$summary" "$text"
	done
	[[ $summary != *O.E.M.* ]]
	contains "$(gojq -r '.findings[].check' "$bundle/evidence.json")" gpu.ecc
	same "$(<"$bundle/report.json")" "$output"
	expected=$(report '{status, findings, gpus, checks}')
	run -1 grep -rq alice "$bundle"
	rm -r "$STATE" && mv "$NODE" "$NODE.gone" && : >"$CONFIG"
	nhc check --json --sysroot "$bundle/snapshot"
	mv "$NODE.gone" "$NODE"
	same "$(report '{status, findings, gpus, checks}')" "$expected"
}

@test "the BMC's log and NVIDIA's report are attached, and the summary says why one is not" {
	tool ipmi-sel 'echo "$@" fan; echo noise >&2'
	bug_report
	live collect --archive "$ARCHIVE"
	unpack
	same "$status $(<"$bundle/bmc-log.txt")" '0 -v fan'
	same "$(zcat "$bundle/nvidia-bug-report.log.gz")" "--output-file ${bundle##*/}/nvidia-bug-report.log"
	rm -r "$bundle" "$TOOLS/nvidia-bug-report.sh"
	tool ipmitool 'echo Could not open device >&2; exit 1'
	live collect --archive "$ARCHIVE"
	unpack
	contains "$summary" 'MISSING: ipmitool exited with 1: Could not open device'
	[[ $summary != *nvidia-bug* && ! -e $bundle/bmc-log.txt ]]
}

@test "a wedged GPU and a tool that hangs cost a bounded time, and the GPU's serial is still given" {
	live enforce --observe
	sim inject gpu-hang 3
	bug_report "setsid sleep 100 & echo \$! >$TOOLS/pid; sleep 100"
	SECONDS=0
	DEADLINE=4 SETTING='deadline.probe = 1' live collect --archive "$ARCHIVE"
	((SECONDS < 30))
	same "$status $(report '.gpus[3].status')" '3 unknown'
	unpack
	contains "$summary" 'serial GPU0003'
	contains "$summary" 'CUT SHORT: nvidia-bug-report.sh gave no answer'
	contains "$(zcat "$bundle/nvidia-bug-report.log.gz")" --safe-mode
	[[ ! -e /proc/$(<"$TOOLS/pid") ]]
	left_nothing
}

@test "nothing more is sent into a driver that holds a reader" {
	sim inject gpu-stuck 3
	bug_report
	DEADLINE=4 live collect --archive "$ARCHIVE"
	unpack
	contains "$summary" 'is stuck in a driver'
	[[ ! -e $bundle/nvidia-bug-report.log.gz ]]
}

@test "it overwrites nothing, and leaves nothing when it fails or is killed" {
	echo mine >"$ARCHIVE"
	nhc collect --archive "$ARCHIVE"
	refused 'File exists'
	same "$(<"$ARCHIVE")" mine
	ln -sf "$TMPDIR/target" "$ARCHIVE"
	nhc collect --archive "$ARCHIVE"
	refused 'File exists'
	rm "$ARCHIVE"
	nhc collect
	refused 'either a new folder or --archive'
	nhc collect "$TMPDIR/folder" --archive "$ARCHIVE"
	refused 'either a new folder or --archive'
	nhc collect --with nothing --archive "$ARCHIVE"
	refused 'no such read-only entry'
	PREPARE='mount -t tmpfs -o size=4k none /mnt' live collect --archive /mnt/full.tar.gz
	refused 'No space left'
	for signal in TERM KILL; do
		tool ipmitool "kill -$signal \$PPID; sleep 100"
		live collect --archive "$ARCHIVE"
		[[ $status -gt 1 && ! -e $ARCHIVE ]]
	done
	left_nothing
}
