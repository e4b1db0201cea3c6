#!/usr/bin/env bats
# The library of driver 470, which lacks many of the calls that we use.
load ../lib/driver

@test "a healthy node is ok in one session, and what cannot be read is noted" {
	check
	finds 0
	same "$(sessions)" 1
	contains "$(report '.notes[]')" 'SRAM threshold was skipped, as the driver is too old'
}

@test "processes and memory are read with the older calls" {
	sim inject ended-process 2
	sim set 2 memory_used $((3 << 30))
	check
	finds 0 'warn gpu.processes gpu2'
	nhc gpus
	contains "${lines[3]}" 3.0/80G
}

@test "a hook opens only its job's GPUs, and finds their faults" {
	needs_own_mounts
	sim inject gpu-hang 3
	sim inject remap-failed 5
	prolog 5
	same "$status $(logged): $(opened)" "$REFUSED fail gpu.remap_failed gpu5: a3"
}
