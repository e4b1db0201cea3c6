#!/usr/bin/env bats
# The sweeps that the health program starts itself.
# shellcheck disable=SC2030,SC2031 # each test is a subshell
load ../lib/load

# sweeps NODE: one health run, and whatever it starts.
sweeps() { health "$1" && wait_until 60 no_probe_runs; }

@test "none unless it is enabled, and then one in each interval" {
	with_tools
	sweeps n1
	same "$(loads n1)" 0
	with_tools 'probe.interval = 1h'
	sweeps n1
	sweeps n1
	same "$(loads n1)" 1
	in_service n1
}

@test "the sweep outlives the health program's process group, and drains on a failure" {
	with_tools 'probe.interval = 1h'
	simnode inject n1 load-gpu-slow 2 && load_takes n1 0.3
	SLURMD_NODENAME=n1 setsid "$CLUSTER/bin/healthcheck" >/dev/null 3>&- &
	wait $!
	run ! kill -KILL -- "-$!"
	wait_until 60 no_probe_runs
	drained n1 'gpu-nhc: gpu2 is slow'
}

@test "not on a busy or a reserved node" {
	with_tools 'probe.interval = 1h'
	start --nodelist=n1
	scontrol create reservation reservationname=mine nodes=n2 starttime=now duration=5 users="$(id -un)"
	wait_until 20 node_is n2 reserved
	sweeps n1
	sweeps n2
	scontrol delete reservationname=mine
	same "$(loads n1) $(loads n2)" '0 0'
}

@test "no more nodes at a time than probe.at_once" {
	with_tools 'probe.interval = 1h' 'probe.at_once = 1'
	for node in n1 n2 n3; do load_takes "$node" 6; done
	for node in n1 n2 n3; do health "$node"; done
	wait_until 60 no_probe_runs
	same "$(($(loads n1) + $(loads n2) + $(loads n3)))" 1
	wait_until 10 node_is 'n[0-9]*' idle
}

@test "a node that had a GPU fault returns only after a sweep" {
	with_tools 'probe.before_resume = yes'
	for node in n1 n2; do
		simnode inject "$node" remap-pending 3 && health_twice "$node"
		simnode repair "$node" remap-pending 3
	done
	simnode inject n2 load-gpu-slow 3
	for node in n1 n2 n1 n2 n1 n2; do sweeps "$node"; done
	same "$(loads n1)" 1
	in_service n1
	drained n2 'gpu-nhc: gpu3 is slow'
}

@test "a missing tool keeps no node out of service" {
	with_tools 'probe.before_resume = yes'
	rm "$CLUSTER/nodes/n1/bin/all_reduce_perf"
	simnode inject n1 remap-pending 3 && health_twice n1 && simnode repair n1 remap-pending 3
	sweeps n1
	sweeps n1
	sweeps n1
	in_service n1
}

@test "a process that lives on a GPU costs one try in each interval, and keeps no node out of service" {
	with_tools 'probe.interval = 1h' 'probe.before_resume = yes'
	simnode set n1 1 process "$$ 1"
	holds_so_far() { grep -ac 'node n1 reason set to: .*probing' "$CLUSTER/log/slurmctld.log" || true; }
	before=$(holds_so_far)
	for _ in 1 2 3; do sweeps n1; done
	same "$(($(holds_so_far) - before)) $(loads n1)" '1 0'
	simnode inject n1 remap-pending 3 && health_twice n1 && simnode repair n1 remap-pending 3
	for _ in 1 2 3 4; do sweeps n1; done
	in_service n1
}

advice() { nhc doctor n1 && grep 'the sweep' <<<"$output"; }

@test "doctor says when the sweep is off, or has no floor" {
	with_tools
	contains "$(advice)" probe.interval
	with_tools 'probe.interval = 1d'
	contains "$(advice)" 'floor of 280 GB/s (platform)'
	simnode model n1 'NVIDIA L40S'
	contains "$(advice)" 'has no floor'
}
