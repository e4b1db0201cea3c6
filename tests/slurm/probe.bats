#!/usr/bin/env bats
# Probes beside Slurm: the hold, its release, and the drain after a failure.
# shellcheck disable=SC2154 # start_probe sets prober, and batch sets job
# shellcheck disable=SC2030,SC2031 # each test is a subshell
load ../lib/load

@test "a slow GPU drains its node, which returns only by passing the sweep" {
	with_tools
	simnode inject n1 load-gpu-slow 5
	probe n1 sweep
	finds 1 'fail probe.sweep gpu5'
	drained n1 'gpu-nhc: gpu5 is slow'
	simnode repair n1 load-gpu-slow 5
	health_twice n1
	rm -r "$CLUSTER/state/n1" && health_twice n1 && health n1
	drained n1 'gpu-nhc: gpu5 is slow'
	probe n1 sweep
	finds 0
	health_twice n1
	in_service n1
}

@test "the node is held while it is loaded, and the hold is no offence" {
	with_tools 'drain.limit = 1'
	start_probe n1
	drained n1 'gpu-nhc: probe sweep is running'
	health_twice n1
	drained n1 'gpu-nhc: probe sweep is running'
	simnode inject n2 remap-pending && health_twice n2
	drained n2 'gpu-nhc: gpu0'
	kill "$prober" && wait_until 20 no_probe_runs
	in_service n1
	same "$(history_of n1 | grep -c drain)" 0
}

@test "kill -9 of either process ends the load and releases the hold" {
	with_tools
	for victim in supervisor worker; do
		: >"$CLUSTER/nodes/n1/load/runs" && start_probe n1
		[[ $victim == supervisor ]] || prober=$(pgrep -P "$prober")
		kill -KILL "$prober"
		wait_until 20 no_probe_runs
		in_service n1
	done
}

@test "after a crash of the whole node, the next health run releases the hold" {
	with_tools
	start_probe n1
	worker=$(pgrep -P "$prober")
	kill -STOP "$prober" "$worker"
	pkill -KILL -s "$worker" && kill -KILL "$prober"
	wait_until 20 no_probe_runs
	drained n1 'gpu-nhc: probe sweep is running'
	simnode reboot n1 && health n1
	in_service n1
}

@test "an admin's drain is never lifted, whether it came before the probe or during it" {
	with_tools
	scontrol update nodename=n1 state=drain reason='new cable'
	probe n1 sweep
	same "$status $(report .probe.ground)" '0 drained'
	drained n1 'new cable'
	start_probe n2
	scontrol update nodename=n2 state=drain reason='bios'
	kill "$prober"
	wait_until 20 no_probe_runs
	health_twice n2
	drained n2 bios
}

@test "it refuses beside a job, and runs in an allocation of the whole node" {
	with_tools
	start --nodelist=n1
	probe n1 sweep
	finds 3 'unknown probe.sweep'
	says "Slurm has job $job on it"
	same "$(loads n1) $(node_state n1)" '0 mixed'
	release
	for gpus in 2:3 8:0; do
		run --separate-stderr as_user srun --nodelist=n1 --exclusive --gres="gpu:${gpus%:*}" \
			"$CLUSTER/bin/gpu-nhc" probe sweep -c "$CLUSTER/gpu-nhc.conf" --json
		# From 23.02 on, --exclusive takes all of the GPUs.
		[[ $status == 0 && $(report .probe.ground) == allocation ]] || same "$status" "${gpus#*:}"
	done
	same "$(report .probe.ground)" allocation
}

@test "a probe that outlives its allocation stops before its next load" {
	with_tools
	start --nodelist=n1 --exclusive --gres=gpu:8
	simnode inject n1 load-gpu-slow 2
	SLURM_JOB_ID=$job start_probe n1
	release
	kill "$(pgrep -x sleep -P "$(pgrep -of "$CLUSTER/nodes/n1/bin/all_reduce_perf")")"
	wait_until 30 no_probe_runs
	contains "$(<probe.out)" "job $job has ended"
	same "$(loads n1)" 1
}

@test "if an admin resumes the node, the next job's prolog ends the load first" {
	with_tools
	start_probe n1
	resume n1
	batch "date +%s.%N >began; pgrep -f '$CLUSTER/nodes/n1/bi[n]' >beside; true" --nodelist=n1 --gres=gpu:1
	wait_until 60 job_is "$job" COMPLETED
	same "$(<beside)" ''
	wait_until 20 no_probe_runs
	contains "$(<probe.out)" 'not completed'
}

@test "in observe mode a node is not held" {
	with_tools 'mode = observe'
	probe n1 sweep
	says 'observe mode'
	same "$(loads n1)" 0
}

@test "rdma with a peer tests each rail, and drains neither end" {
	with_tools
	simnode inject n2 load-nic-slow 4
	"$CLUSTER/bin/gpu-nhc" probe rdma --serve -c "$CLUSTER/gpu-nhc.conf" --node n2 >served 3>&- &
	probe n1 rdma --peer 127.0.0.1
	wait $!
	finds 1 'fail probe.rdma mlx5_4'
	says 'either end or the path'
	contains "$(<served)" 'served 16 of 16'
	in_service n1 && in_service n2
}
