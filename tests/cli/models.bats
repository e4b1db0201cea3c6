#!/usr/bin/env bats
# Healthy nodes of other kinds, with no expectation in the config.
load ../lib/node

@test "a healthy node of each of the 25 models passes, before and after it is learned" {
	mapfile -t models < <("$SRCDIR/tests/sim/simnode" models)
	same "${#models[@]}" 25
	for model in "${models[@]}"; do
		rm -rf "$STATE"
		sim model "$model"
		for _ in first second; do
			observe
			same "$(report '.gpus[0].model + ": " + .status')" "$model: ok"
		done
	done
}

@test "the models differ as the real ones do" {
	skipped() { sim model "$1" && check && report '.checks | [."gpu.ecc", ."gpu.retired_pages", ."gpu.remap_pending"] | join(" ")'; }
	same "$(skipped 'NVIDIA GeForce RTX 3090')" 'skipped skipped skipped'
	same "$(skipped 'Tesla P40')" 'ok ok skipped'
	same "$(skipped 'NVIDIA L40S')" 'ok skipped ok'
	sim model 'NVIDIA H100 NVL'
	check
	same "$(report '[.gpus[].nvlinks] | join(" ")')" '12 12 0 0 0 0 0 0'
}

@test "a node in MIG mode passes" {
	sim set all mig 1
	for knob in nvlink_count remap_pending utilization ecc_uncorrected; do sim set all "$knob" 'error 3'; done
	sim set all process 'error 4'
	learn
	observe && finds 0
}

@test "a node without GPUs passes" {
	rm -r "$NODE"
	sim create "$BUILDDIR/tests/sim/nvml.so" cpu
	sim inject numa-balancing
	learn
	observe && finds 0
	same "$(report '(.gpus | length), .checks."host.memory"')" $'0\nok'
}

@test "a board whose GPUs all lack NVLinks warns" {
	sim set all nvlinks_active 0
	check
	same "$status $(report '[.findings[] | .status + " " + .check] | unique[]')" '0 warn gpu.nvlink'
}
