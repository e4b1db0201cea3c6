#!/usr/bin/env bats
# Trouble that no single run would act on, and that must not be forgotten.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/hooks

observe_thrice() { observe_twice && observe; }
events() { report '[.enforcement.events[]?.event] | join(" ")'; }

@test "a GPU whose reader crashes in three health runs is degraded, until it can be read" {
	learn
	sim inject gpu-crash 2
	observe_twice
	finds 3 'unknown gpu.lost gpu2'
	observe
	finds 1 'fail gpu.lost gpu2'
	says 'in 3 health runs' reboot degraded
	contains "$(report .enforcement.reason)" '[degraded]'
	hook prolog 7 2
	same "$status" 0
	sim repair gpu-crash 2
	observe_twice
	same "$(open_faults)" ''
}

@test "so is a driver that errs for good, fails every query, or will not let a GPU be opened" {
	learn
	write nvml/init 'error 999'
	observe_thrice
	same "$status $(open_faults)" '1 gpu.driver'
	rm "$NODE/nvml/init" && nhc clear
	for knob in recovery ecc_uncorrected remap_pending clock_reasons temperature; do sim set 1 "$knob" 'error 999'; done
	sim set 5 handle 'error 4'
	observe_thrice
	same "$(report '[.findings[] | select(.status == "fail") | .device] | join(" ")')" 'gpu1 gpu5'
}

@test "a GPU that was never read, a single query and a run in between are no fault" {
	sim inject gpu-crash 2
	sim set 3 ecc_uncorrected 'error 999'
	observe_thrice && observe
	same "$status $(open_faults)" '3 '
	for _ in 1 2; do
		sim inject gpu-crash 4
		observe_twice
		sim repair gpu-crash 4
		observe
	done
	same "$(open_faults)" ''
}

# flicker QUIET_RUNS: the fault shows in one health run. Sets `reason` from that run.
flicker() {
	local run
	sim inject remap-pending 1
	observe
	reason=$(report '.enforcement.reason // ""')
	sim repair remap-pending 1
	for ((run = 0; run < $1; run++)); do observe; done
}

@test "a fault that shows at every other health run stands the third time" {
	for quiet in 1 2; do
		flicker "$quiet"
		same "$reason" ''
	done
	flicker 1
	contains "$reason" 'gpu1 row remap pending'
}

@test "one that shows once in a while never does" {
	for _ in 1 2 3; do
		flicker 6
		same "$reason" ''
	done
}

@test "a kernel log that overflowed unread is told once, and warns until it is cleared" {
	learn
	echo '6,500,86400000000,-;much later' >"$NODE/dev/kmsg"
	hook prolog 7 ''
	observe_twice
	finds 0 'warn kernel.log'
	says '499 kernel records'
	nhc status --json
	same "$(report '[.history[].event] | join(" ")')" log_lost
	nhc clear
	learn
}

@test "a notification that fails is tried again by each health run, in order, until it is taken" {
	printf '#!/bin/sh\n[ -e %s/up ] && exec %s -r ".enforcement.events[0].text" >>%s/told\n' \
		"$BATS_TEST_TMPDIR" "$(command -v jq)" "$BATS_TEST_TMPDIR" | install -m 755 /dev/stdin "$BATS_TEST_TMPDIR/tell"
	configure "notify.command = $BATS_TEST_TMPDIR/tell"
	for gpu in 5 1; do
		sim inject remap-failed "$gpu"
		observe
		contains "$stderr" 'notify.command failed'
	done
	observe
	touch "$BATS_TEST_TMPDIR/up"
	observe_twice
	same "$(grep -o '1 more\|gpu[0-9]' "$BATS_TEST_TMPDIR/told" | xargs)" 'gpu5 gpu5 1 more'
}

contexts() { grep -c '^context ' "$NODE/nvml/calls"; }

@test "a CUDA test that cannot be killed is not started again, and its GPU is hung after a minute" {
	sim tools
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "probe.path = $NODE/bin" 'deadline.probe = 1' \
		'deadline.cuda = 1' 'gpu.ignore = 0000:4d:00.0 0000:5d:00.0 0000:93:00.0 0000:a3:00.0 0000:cd:00.0 0000:dd:00.0'
	for gpu in 0 1; do sim set "$gpu" cuda_kernel stuck; done
	hook prolog 7 0 deep
	# A wedged driver need not list the process, so the record alone must hold.
	rm "$NODE"/nvml/*/process
	nhc probe cuda
	same "$(contexts)" 2
	rm "$NODE"/nvml/*/process
	nhc probe cuda
	hook prolog 8 0,1 deep
	contains "$stderr" 'still stuck'
	same "$status $(contexts)" '0 2'
	nhc probe sweep
	contains "$output" 'an earlier load'
	sim wait 60
	observe
	finds 1 'fail gpu.lost gpu'{0,1}
	rm "$NODE"/nvml/*/cuda_kernel
}

@test "nor is any other load, while a probe's tool cannot be killed" {
	[[ -x /usr/bin/python3 ]] || skip 'needs python3'
	sim tools
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "probe.path = $NODE/bin" 'deadline.probe = 2'
	# A driver of the tool's own, which never lets go of it.
	install -D "$NODE/libnvidia-ml.so.1" -t "$NODE/wedged" && write wedged/nvml/init stuck
	rm "$NODE/bin/all_reduce_perf"
	printf '#!/bin/sh\necho >>%s/starts\nexec %s -c "import ctypes; ctypes.CDLL(\\"%s\\").nvmlInit_v2()"\n' "$NODE" \
		/usr/bin/python3 "$NODE/wedged/libnvidia-ml.so.1" | install /dev/stdin "$NODE/bin/all_reduce_perf"
	nhc probe sweep
	contains "$output" 'cannot be killed'
	for probe in sweep cuda; do
		nhc probe "$probe"
		contains "$output" 'an earlier load'
	done
	hook prolog 7 0 deep
	contains "$stderr" 'is still stuck'
	same "$(wc -l <"$NODE/starts") $(contexts)" '1 8' # the copies came before the tool
	rm "$NODE/wedged/nvml/init"
}
