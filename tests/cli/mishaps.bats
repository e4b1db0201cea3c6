#!/usr/bin/env bats
# Unruly tools, failing disks, kill -9 and clocks: no false drain, and no open fault lost.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/hooks
load ../lib/trace

# with_script SHELL_CODE: a site's check, in which $0 is a name that shows in the process list.
with_script() {
	printf '#!/bin/bash\nPATH=/usr/bin:/bin\n%s\n' "$1" | install /dev/stdin "$BATS_TEST_TMPDIR/unruly"
	configure 'deadline.health = 6' "site.script.unruly = $BATS_TEST_TMPDIR/unruly"
}

@test "a tool that never ends, floods or leaves children is cut off, with all that it started" {
	# shellcheck disable=SC2016 # for the script
	while IFS='|' read -r wanted code; do
		with_script "$code"
		SECONDS=0
		observe
		same "$code: $status $((SECONDS <= 10)) $(open_faults)" "$code: $wanted 1 "
		run -1 pgrep -f "$BATS_TEST_TMPDIR/unruly"
	done <<-'END'
		3|trap '' TERM HUP; exec -a "$0" sleep 100
		3|exec -a "$0" yes
		3|exec -a "$0" cat /dev/zero
		3|kill -STOP $$
		0|exec -a "$0" sleep 100 &
		0|setsid bash -c "setsid bash -c 'sleep 100; :' $0 & wait" & sleep 0.3
	END
}

# on_small_disk SHELL_CODE COMMAND...: with the state on a file system that the code has ruined.
on_small_disk() {
	# shellcheck disable=SC2016 # for the inner shell
	run --separate-stderr unshare --mount bash -c 'cp -a "$0" "$0.kept" &&
		mount -t tmpfs -o size=200k,mode=755 none "$0" && cp -a "$0.kept/." "$0" && cd "$0" && '"$1"'
		"$@"
		code=$?
		cmp "$0/state.json" "$0.kept/state.json" >&2 && rm -r "$0.kept" && exit $code' "$STATE" "${@:2}"
}

@test "on a full or read-only disk, old faults stand, new ones are found, and a sound GPU's job runs" {
	needs_root
	learn && sim inject xid 1 79 && observe && sim inject ecc 2
	echo AutoDetect=nvml >"$BATS_TEST_TMPDIR/gres.conf"
	# shellcheck disable=SC2016 # for the inner shell
	for ruin in 'cat /dev/zero >filler 2>&-' 'mount -o remount,ro "$0"'; do
		on_small_disk "$ruin" "$BUILDDIR/gpu-nhc" enforce --observe --json -c "$CONFIG"
		same "$(report '.findings | map("\(.status) \(.check)") | sort | join(", ")')" \
			'fail gpu.ecc, fail gpu.xid, unknown nhc.state'
		for job in "1:$REFUSED" "2:$REFUSED" 3:0; do
			on_small_disk "$ruin" env SLURM_JOB_ID=7 SLURM_JOB_GPUS="${job%:*}" \
				"$BUILDDIR/gpu-nhc-job" prolog -c "$CONFIG"
			same "${job%:*}:$status" "$job"
		done
	done
}

@test "a full disk does not keep a degraded fault from draining the node" {
	needs_root
	learn && sim inject remap-pending 2
	on_small_disk 'cat /dev/zero >filler 2>&-' "$BUILDDIR/gpu-nhc" enforce --observe --json -c "$CONFIG"
	contains "$(report .enforcement.detail)" 'would drain'
	contains "$(report .enforcement.reason)" 'gpu2 row remap pending'
}

@test "a busy lock does not make a degraded fault drain the node at first sight" {
	learn && sim inject remap-pending 2
	run --separate-stderr flock "$STATE/lock" "$BUILDDIR/gpu-nhc" enforce --observe --json -c "$CONFIG"
	contains "$stderr" 'cannot lock'
	same "$(report '.enforcement.detail // "" | contains("would drain")')" false
	observe_twice
	contains "$(report .enforcement.detail)" 'would drain'
}

@test "kill -9 at each system call of a state write loses neither the old fault nor the new" {
	needs_strace
	learn && sim inject xid 1 79 && observe && sim inject xid 2 48
	cp -a "$STATE" "$STATE.before"
	kills=0
	for call in flock unlink unlinkat fchmod write fsync renameat; do
		for ((nth = 1; ; nth++)); do
			rm -r "$STATE" && cp -a "$STATE.before" "$STATE"
			run traced -o /dev/null -e "inject=$call:signal=KILL:when=$nth" \
				"$BUILDDIR/gpu-nhc" enforce --observe -c "$CONFIG" --node n1
			((status == 137)) || break
			kills=$((kills + 1))
			observe
			same "$call $nth $(report '.findings | map("\(.check) \(.device)") | sort | join(", ")')" \
				"$call $nth gpu.xid gpu1, gpu.xid gpu2"
		done
	done
	((kills >= 12))
}

@test "a job without GPUs is refused for a fault of the whole node" {
	learn
	panic='sim log "Kernel panic - not syncing: Fatal machine check"'
	for change in 'sim inject taint' "$panic" "$panic && observe"; do
		hook prolog 7 ''
		same "$status" 0
		eval "$change"
		hook prolog 7 ''
		same "$change: $status" "$change: $REFUSED"
		sim repair taint && nhc clear && observe_twice
	done
}

@test "a GPU that is plugged in after a prolog has cached the bus is seen by the next" {
	sim inject gpu-missing 7
	hook prolog 7 0
	[[ -e $STATE/bus.json ]]
	sim repair gpu-missing 7
	hook prolog 8 7
	same "$status" 0
	show 8
	same "$(report '.gpus[].device')" gpu7
}

@test "a clock that jumps a year either way opens no fault and closes none" {
	hash faketime 2>/dev/null || skip 'needs faketime'
	learn && sim inject xid 1 79 && sim inject port-flaps 2 && observe
	faults=$(open_faults)
	same "$faults" 'gpu.xid ib.flaps'
	for jump in +365d +365d -365d -365d; do
		run env FAKETIME_DONT_FAKE_MONOTONIC=1 ASAN_OPTIONS=verify_asan_link_order=0 timeout 20 \
			faketime -f "$jump" "$BUILDDIR/gpu-nhc" enforce --observe -c "$CONFIG" --node n1
		same "$jump $status $(open_faults)" "$jump 1 $faults"
	done
}
