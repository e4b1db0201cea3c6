#!/usr/bin/env bats
# probe sweep with nothing installed: the copies between all pairs, and our own all-reduce.
load ../lib/builtin

# A copy has one pattern, which may agree with a few stuck bits.
WHOLE_WORD=4294967295

loads() { grep -c ^start "$NODE/load/runs"; }

@test "a healthy node passes in two loads, and the report names the engine" {
	probe sweep
	finds 0
	same "$(report '.probe | "\(.engine) \(.busbw_gb_s) \(.sizes | map(.bytes)) \(.copies | length) \(.copies | map(.gb_s) | unique)"') $(loads)" \
		'builtin 370 [4096,65536,1048576] 56 [370] 2'
}

@test "the copies name a slow GPU, or a slow link, with no search" {
	sim inject load-gpu-slow 5
	probe sweep
	finds 1 'fail probe.sweep gpu5'
	says 'is slow: 185 GB/s to each of 7 GPUs, where other pairs reach 370' repair degraded
	sim repair load-gpu-slow 5 && sim inject load-link-slow 2 6
	probe sweep
	finds 1 'fail probe.sweep'
	says 'the link from gpu2 to gpu6 is slow: 148 GB/s, where other pairs reach 370'
	same "$(report .probe.pairs) $(jq '.good_sweeps | length' "$STATE/state.json")" 'null 0'
	sim repair load-link-slow 2
	probe sweep
	same "$status $(open_faults)" '0 '
}

@test "a link that corrupts data is broken, and so is a GPU with a bad cell in the buffers" {
	sim inject load-link-corrupts 1 4
	probe sweep
	says 'the link from gpu1 to gpu4 gave wrong values in 1 word, bit 2' repair broken
	sim repair load-link-corrupts 1 && sim inject load-memory-cell 3 "$WHOLE_WORD"
	probe sweep
	finds 1 'fail probe.sweep gpu3'
	says 'gives wrong values in copies to each of 7 GPUs' repair broken
}

@test "wrong sums, an error and a hang are each traced to their GPU" {
	only 4 'deadline.probe = 2'
	for case in miscalculates:broken diverges:broken errs:degraded hangs:degraded; do
		sim inject "load-gpu-${case%:*}" 2
		probe sweep
		finds 1 'fail probe.sweep gpu2'
		says 'with each of 3 good GPUs' repair "${case#*:}"
	done
}

@test "one failed try does not count" {
	sim inject load-gpu-slow 2 'once 10'
	probe sweep
	finds 0 'warn probe.sweep'
	same "$(open_faults)" ''
}

@test "the same fault on all GPUs is unknown, whether or not they passed before" {
	only 4
	for history in none passed; do
		for fault in load-gpu-{miscalculates,errs,slow} load-memory-cell; do
			[[ $history$fault != none*slow ]] || continue
			on_first 4 "$fault" "$([[ $fault != *cell ]] || echo "$WHOLE_WORD")"
			probe sweep
			same "$status $(open_faults)" '3 '
			says 'all GPUs show this'
			rm -r "$NODE"/load/0*
		done
		probe sweep
		finds 0
	done
}

@test "two GPUs fail together only where they have passed before" {
	only 2
	sim inject load-gpu-errs 1
	probe sweep
	finds 3 'unknown probe.sweep'
	sim repair load-gpu-errs 1 && probe sweep && sim inject load-gpu-errs 1
	probe sweep
	finds 1 'fail probe.sweep'
	sim repair load-gpu-errs 1 && sim inject load-link-slow 0 1
	probe sweep
	says 'the link between the two GPUs is slow: 148 GB/s, and in earlier sweeps 370'
}

@test "each engine has floors of its own, and a site's nccl-tests are still used" {
	sim tools
	with_driver 'probe.sweep_size = 1M' 'probe.sweep_floor = 500'
	probe sweep && probe sweep
	finds 0
	same "$(report '.probe | "\(.engine) \(.floor_gb_s) \(.floor_source)"')" 'builtin 296 history'
	with_driver 'probe.sweep_size = 1M' "probe.path = $NODE/bin"
	probe sweep
	finds 0
	same "$(report '.probe | "\(.engine) \(.floor_source) \(.copies | length)"')" 'nccl-tests null 56'
	with_driver 'probe.sweep_size = 1M' 'probe.builtin_floor = 400'
	probe sweep
	says 'floor 400 (config); no single GPU is at fault'
}

@test "the good sweeps of the first release stay those of nccl-tests" {
	sim tools && sim model 'NVIDIA L40S' && with_driver "probe.path = $NODE/bin"
	mkdir "$STATE"
	echo '{"version": 2, "good_sweeps": [{"model": "NVIDIA L40S", "gpus": 8, "bytes": 1073741824, "busbw_mb_s": 400000}]}' >"$STATE/state.json"
	probe sweep
	same "$(report '.probe | "\(.floor_gb_s) \(.floor_source)"')" '320 history'
}

@test "GPUs without peer access meet in the host's memory, and are not called slow" {
	only 4 'probe.sweep_size = 1M'
	sim set all cuda_no_peers 1
	probe sweep
	finds 0
	same "$(report '.probe | "\(.engine_version): \(.busbw_gb_s) \(.copies)"')" "through the host's memory: 55 null"
}

@test "an AMD node is swept through HIP" {
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	sim inject load-gpu-slow 1
	probe sweep
	finds 1 'fail probe.sweep gpu1'
}
