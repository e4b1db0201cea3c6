#!/usr/bin/env bats
# A driver that hangs or crashes costs one GPU's facts and a bounded time.
load ../lib/node
load ../lib/trace

teardown() { sim repair gpu-stuck 3; }

no_reader_is_left() { ! pgrep -f -- "-c $CONFIG" >/dev/null; }

@test "a hung GPU is unknown within the deadline, and the other GPUs are still judged" {
	configure 'deadline.health = 8'
	sim inject gpu-hang 3
	sim inject ecc 5
	SECONDS=0
	check
	((SECONDS <= 12))
	finds 1 'fail gpu.ecc gpu5' 'unknown gpu.lost gpu3'
	contains "$(report '.findings[1].message')" 'gave no answer'
	run -1 pgrep -f -- "-c $CONFIG"
}

@test "a driver that crashes or exits is unknown" {
	sim inject gpu-crash 3
	sim set 4 handle exit
	check
	finds 3 'unknown gpu.lost gpu'{3,4}
	says crashed
}

@test "no second reader starts while one is stuck, and after a minute its GPU is broken" {
	needs_strace
	configure 'deadline.health = 8'
	sim inject gpu-stuck 3
	observe
	finds 3 'unknown gpu.lost gpu3'
	says 'cannot be killed'
	: >"$NODE/nvml/opens"
	sim wait 59
	observe
	finds 3 'unknown gpu.lost gpu3'
	says 'still stuck'
	sim wait 1
	observe
	finds 1 'fail gpu.lost gpu3'
	says hung reboot broken
	run -1 grep 0000:5d:00.0 "$NODE/nvml/opens"

	sim repair gpu-stuck 3
	wait_until 30 no_reader_is_left
	observe
	finds 0
}
