#!/usr/bin/env bats
# pause: its arguments, its end, and what it passes over.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/node

paused() { nhc status --json && report '[.pauses[].checks] | join("|")'; }

@test "a bad time or list is refused, and pauses nothing" {
	while IFS='|' read -r arguments cause; do
		read -ra words <<<"$arguments"
		nhc pause "${words[@]}"
		refused "$cause"
	done <<-'END'
		|either --for TIME or --end
		--for 1h --end|either --for TIME or --end
		--for 2|--for 2: expected a time
		--for 0s|expected a time
		--for 31d|up to 30d
		--for 30m1h|expected a time
		--for 1h --checks ib.stat|did you mean 'ib.state'?
		--for 1h --checks infiniband|no check matches 'infiniband'
		--for 1h --checks ,|the list is empty
		--for 1h --checks ib.rate --checks ib.state|given twice
	END
	same "$(paused)" ''
}

@test "pauses stand side by side, the same one is renewed, and each can be ended" {
	nhc pause --for 1h --checks 'IB.*, gpu.nvlink'
	nhc pause --for 1h30m --checks 'eth.*'
	nhc pause --for 3h --checks 'ib.*,gpu.nvlink'
	same "$(paused)" 'ib.* gpu.nvlink|eth.*'
	nhc pause --end --checks 'host.*'
	refused "no pause was started with --checks 'host.*'"
	nhc pause --end --checks 'eth.*'
	sim wait 7200
	same "$(paused)" 'ib.* gpu.nvlink'
	nhc pause --end
	nhc pause --end
	same "$status $output" '0 nothing is paused'
}

@test "it ends by the wall clock too, and outlasts a reboot only for the time that is left" {
	nhc pause --for 1s
	sleep 1
	same "$(paused)" ''
	nhc pause --for 1h
	sim reboot
	sim inject taint
	learn
	sim wait 3600
	check && finds 1 'fail kernel.taint'
}

@test "records from before and after it count, and those within it never do" {
	learn
	sim inject xid 0 79
	nhc pause --for 1h
	sim inject xid 1 79
	nhc pause --end
	sim inject xid 2 79
	observe && finds 1 'fail gpu.xid gpu'{0,2}
	nhc clear
	nhc pause --for 1h --checks gpu.xid
	sim inject xid 3 79
	sim wait 3601
	sim inject xid 4 79
	observe && finds 1 'fail gpu.xid gpu4'
}

@test "counters start anew after it though no run fell within it, and then count again" {
	learn
	nhc pause --for 1h --checks 'ib.*'
	sim inject symbol-errors 3 20000
	nhc pause --end
	learn
	sim inject symbol-errors 3 40000
	observe && finds 1 'fail ib.errors mlx5_3'
}

@test "an uncorrectable error during it is still found afterwards" {
	learn
	nhc pause --for 1h --checks gpu.ecc
	sim inject ecc 2
	learn
	nhc pause --end
	observe && finds 1 'fail gpu.ecc gpu2'
}

@test "no command opens a paused GPU, runs a paused script or learns anything" {
	configure "site.script.mark = /bin/touch $BATS_TEST_TMPDIR/ran" "gpu.cuda_library = $NODE/libnvidia-ml.so.1"
	nhc pause --for 1h
	for command in check gpus topo baseline; do nhc "$command"; done
	nhc collect "$BATS_TEST_TMPDIR/snapshot"
	learn
	same "$(report '[.checks[]] | unique | join(" ")')" skipped
	[[ ! -e $NODE/nvml/calls && ! -e $BATS_TEST_TMPDIR/ran ]]
	run -1 grep inventory "$STATE/state.json"
}

@test "an ended pause of everything does not live on in a narrower one" {
	learn
	nhc pause --for 1h && nhc pause --end && nhc pause --for 1h --checks 'eth.*'
	observe_twice
	sim wait 600 && sim inject symbol-errors 3 30000
	observe
	finds 1 'fail ib.errors mlx5_3'
}
