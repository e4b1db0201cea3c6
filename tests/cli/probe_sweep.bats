#!/usr/bin/env bats
# probe sweep on a node without Slurm, against the stand-in nccl-tests.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/probe
load ../lib/trace

@test "a healthy node passes in one run, against its platform's floor" {
	probe sweep
	finds 0
	same "$(report '.probe | "\(.busbw_gb_s) \(.floor_gb_s) \(.floor_source) \(.ground)"') $(loads)" \
		'468.17 280 platform no_slurm 1'
}

@test "a slow GPU is named, stays a fault through health runs, and only a pass clears it" {
	sim inject load-gpu-slow 5
	probe sweep
	finds 1 'fail probe.sweep gpu5'
	says 'is slow: 234 GB/s in a pair where others reach 468' repair degraded
	sim repair load-gpu-slow 5
	observe_twice
	same "$(open_faults)" probe.sweep
	probe sweep --size 1M
	finds 0 'warn probe.sweep'
	same "$(open_faults)" probe.sweep
	probe sweep
	finds 0
	same "$(open_faults)" ''
}

@test "two slow GPUs are both named, and eight are the node's fault" {
	sim inject load-gpu-slow 0 && sim inject load-gpu-slow 1
	probe sweep
	finds 1 'fail probe.sweep gpu0' 'fail probe.sweep gpu1'
	for gpu in {2..7}; do sim inject load-gpu-slow "$gpu"; done
	probe sweep
	finds 1 'fail probe.sweep'
	says 'no single GPU is at fault'
}

@test "one miss does not count" {
	sim inject load-gpu-slow 2 'once 10'
	probe sweep
	finds 0 'warn probe.sweep'
	same "$(loads) $(open_faults)" '2 '
}

@test "wrong values, an error and a hang are each traced to their GPU" {
	for case in miscalculates:broken errs:degraded hangs:degraded; do
		[[ $case != hangs:* ]] || with_tools 'deadline.probe = 4'
		sim inject "load-gpu-${case%:*}" 6
		probe sweep
		finds 1 'fail probe.sweep gpu6'
		says 'with each of 3 good GPUs' repair "${case#*:}"
	done
	run -1 pgrep -f "$NODE/bin/"
}

@test "the floor is the config's, or this node's own runs, or there is none" {
	with_tools 'probe.sweep_floor = 500'
	probe sweep
	finds 1 'fail probe.sweep'
	says 'floor 500 (config)'

	with_tools && rm -r "$STATE" && sim model 'NVIDIA L40S'
	probe sweep
	finds 0
	contains "$(report '.notes[]')" 'no floor yet'
	probe sweep && probe sweep
	sim inject load-gpu-slow 4 70
	probe sweep
	finds 1 'fail probe.sweep gpu4'
	says '(history)'
}

@test "a miss that only warns is not kept as a good run" {
	with_tools 'check.probe.sweep = warn'
	sim inject load-gpu-slow 5
	probe sweep
	finds 0 'warn probe.sweep gpu5'
	same "$(jq '.good_sweeps | length' "$STATE/state.json")" 0
	sim repair load-gpu-slow 5
	probe sweep
	same "$(jq '.good_sweeps | length' "$STATE/state.json")" 1
}

@test "exit status 0 is no proof, and a missing tool is no fault" {
	rm "$NODE/bin/all_reduce_perf"
	probe sweep
	finds 3 'unknown probe.sweep'
	says 'nccl-tests'
	for behaviour in 'echo USAGE' "$NODE/bin/reduce_perf \"\$@\" | head -n -2" \
		"$NODE/bin/reduce_perf \"\$@\" | grep -v 'Rank  7'" 'echo error while loading shared libraries; exit 127'; do
		install -m 755 <(printf '#!/bin/sh\n%s\n' "$behaviour") "$NODE/bin/all_reduce_perf"
		probe sweep
		finds 3 'unknown probe.sweep'
		same "$(open_faults)" ''
	done
}

@test "it refuses beside a process on a GPU, and beside another probe" {
	sim set 3 process "$$ 1"
	probe sweep
	finds 3 'unknown probe.sweep'
	says "process $$ is on gpu3"
	same "$(loads)" 0
	rm "$NODE"/nvml/*/process
	write load/seconds 60
	"$BUILDDIR/gpu-nhc" probe sweep -c "$CONFIG" --node n1 >"$BATS_TEST_TMPDIR/first" 3>&- &
	wait_until 30 grep -q ^start "$NODE/load/runs"
	probe sweep
	says 'another probe is running'
	kill $!
	wait $! && ended=0 || ended=$?
	same "$ended" 3
	contains "$(<"$BATS_TEST_TMPDIR/first")" 'was stopped by a signal'
}

@test "an AMD node's GPUs are chosen by ROCm's numbers" {
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" mi300x && sim tools
	sim inject load-gpu-slow 1
	probe sweep
	finds 1 'fail probe.sweep gpu1'
}

@test "--full has a cell for each collective, world size and size, a chart and a manifest" {
	probe sweep --full --gpus 2,8 --sizes 1M,64M --cycles 3
	finds 0
	same "$(report '.probe.cells | "\(length) \(map(.samples) | unique) \(map(.test) | unique | length)"')" '24 [3] 6'
	same "$(report '.probe.cells[0] | "\(.test) \(.gpus) \(.bytes) \(.median_busbw_gb_s) \(.spread_percent)"')" \
		'all_reduce 2 1048576 93.06 2.02'
	contains "$(report .probe.manifest.command_01)" '-b 1048576 -e 67108864 -f 64 -g 2 -w 5 -n 20 -N 3 -c 1 -I 1'
	nhc probe sweep --full --gpus 2 --cycles 1 --manifest "$BATS_TEST_TMPDIR/manifest"
	[[ $output =~ alltoall\ +2\ +64M\ +442.*#{28} ]]
	grep -q '^test_versions=nccl-tests version 2.17.0' "$BATS_TEST_TMPDIR/manifest"
}

@test "--full leaves out the flags and the programs that are not there" {
	write load/old_build '' && rm "$NODE/bin/alltoall_perf"
	probe sweep --full --gpus 2 --sizes 1M --cycles 2
	finds 0 'warn probe.sweep'
	same "$(report '.probe | "\(.manifest.flags_left_out) \(.cells | map(.samples))"')" '-N,-I [2,2,2,2,2]'
}

@test "--full: a test that survives SIGKILL is a fault, and the last to be started" {
	needs_strace
	cd "$BATS_TEST_TMPDIR"
	with_tools 'deadline.probe = 6'
	rm "$NODE/bin/all_gather_perf"
	install -m 755 /dev/stdin "$NODE/bin/all_gather_perf" <<-END
		#!/bin/sh
		case "\$*" in *-b*) ;; *) exec $NODE/bin/reduce_perf "\$@" ;; esac
		$NODE/bin/reduce_perf "\$@" | grep -v ' float '
		echo \$\$ >$PWD/hung
		exec $BUILDDIR/tests/sim/hold
	END
	is_waiting() { [[ -s hung && $(ps -o comm= -p "$(<hung)") == hold ]]; }
	{ wait_until 60 is_waiting && sleep 0.2 && exec "$BUILDDIR/tests/sim/hold" "$(<hung)" >/dev/null; } 3>&- &
	probe sweep --full --gpus 2 --sizes 1M --cycles 1
	kill $!
	finds 1 'fail probe.sweep'
	says 'all_gather over 2 GPUs hung, and cannot be killed' reboot
	same "$(open_faults) $(loads)" 'probe.sweep 3'
}

@test "a sweep that is refused leaves no empty manifest in the way of the next" {
	sim set 3 process "$$ 1"
	probe sweep --full --manifest "$BATS_TEST_TMPDIR/manifest"
	finds 3 'unknown probe.sweep'
	[[ ! -e $BATS_TEST_TMPDIR/manifest ]]
}

@test "bad options are refused before anything is loaded" {
	probe burn && refused "no probe 'burn'"
	probe sweep --gpus 2 && refused 'need --full'
	probe sweep --full --sizes 4M,1M && refused 'rising sizes'
	probe sweep --size big && refused '--size big'
	probe cuda --full && refused --full
	probe rdma --peer '-x' && refused "one host's name"
	probe sweep --full --manifest "$CONFIG" && refused 'File exists'
	same "$(loads)" 0
}

@test "a terminal gets a progress line, and a pipe none" {
	write load/seconds 1
	run script -qec "$BUILDDIR/gpu-nhc probe sweep -c $CONFIG --node n1" /dev/null
	contains "$output" 'sweep: all-reduce over 8 GPUs, first try (0 s)'
	nhc probe sweep
	same "$stderr" ''
}
