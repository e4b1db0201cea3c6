#!/usr/bin/env bats
# What a run costs the controller must not grow with the cluster. This one has 5,000 more nodes.
# shellcheck disable=SC2154 # start sets job
load ../lib/jobs
load ../lib/trace
# shellcheck source=tests/lib/large_cluster.sh
. "$SRCDIR/tests/lib/large_cluster.sh"

# n3 has two types of GPU.
before_start() {
	declare_nodes 5000
	set_gres n3 gpu:old:4,gpu:new:4
	cat >"$CLUSTER/gres.conf" <<-END
		NodeName=n[1-2] Name=gpu File=$CLUSTER/dev/nvidia[0-7]
		NodeName=n3 Name=gpu Type=old File=$CLUSTER/dev/nvidia[0-3]
		NodeName=n3 Name=gpu Type=new File=$CLUSTER/dev/nvidia[4-7]
	END
}

# The controller's ping would wait its turn behind those of the declared nodes. A registration does not.
resume() {
	scontrol update nodename="$1" state=resume
	stop_daemon "$1"
	start_daemon "$1" slurmd -D -N "$1"
	wait_until 60 node_is "$1" idle
}

teardown() {
	has_slurm || return 0
	sinfo --Node --partition=gpu --format='%N %T %E'
	no_sanitizer_reports
}

# costs COMMAND...: sets `loads`, `bytes` and `exit_status`. What it prints is in the file "said".
costs() {
	needs_strace
	local before
	before=$(node_table_loads) exit_status=0
	bytes=$(controller_bytes "$@" 2>said) || exit_status=$?
	loads=$(($(node_table_loads) - before))
	echo "$loads loads of the node table, $bytes bytes, exit status $exit_status: $(<said)"
}

# is_cheap EXIT_STATUS COMMAND...
is_cheap() { costs "${@:2}" && same "$loads $exit_status" "0 $1" && ((bytes < 50000)); }
is_dear() { costs "$@" && ((loads > 0 && bytes > 500000)); }

on() { RUN=(env -i ASAN_OPTIONS=detect_leaks=0 "SLURMD_NODENAME=$1"); }
cheap_health() { on "$1" && is_cheap "$2" "${RUN[@]}" "$CLUSTER/bin/healthcheck"; }
dear_health() { on "$1" && is_dear "${RUN[@]}" "$CLUSTER/bin/healthcheck"; }

# cheap_hooks NODE [VARIABLE=VALUE...]: those of the running job, which has the first GPU, once more.
cheap_hooks() {
	local hook
	on "$1"
	for hook in prolog epilog; do
		is_cheap 0 "${RUN[@]}" SLURM_JOB_ID="$job" SLURM_JOB_UID="$(as_user id -u)" SLURM_JOB_GPUS=0 "${@:2}" \
			"$CLUSTER/bin/gpu-nhc-job" "$hook" -c "$CLUSTER/gpu-nhc.conf" || return
	done
}

@test "the measure sees the node table" {
	is_dear scontrol show node n1
}

@test "a healthy health run, idle or beside a job, and that job's hooks" {
	cheap_health n1 0
	((bytes > 0))
	start -w n1 --gres=gpu:1
	node_is n1 mixed
	cheap_health n1 0
	cheap_hooks n1
	same "$bytes" 0
}

@test "the hooks of a job on a node with several types of GPU, or with MIG instances" {
	start -w n3 --gres=gpu:old:1
	cheap_hooks n3
	holds n3 gpu1
	simnode set n3 5 mig 1
	simnode set n3 5 instances MIG-aa
	cheap_hooks n3 CUDA_VISIBLE_DEVICES=MIG-aa
	holds n3 gpu5
}

@test "a node that stays drained: broken, degraded or an admin's, and with a job still on it" {
	write_config 'drain.degraded_runs = 1'
	start -w n1 --gres=gpu:1
	simnode inject n1 remap-failed 5
	simnode inject n2 remap-pending 5
	scontrol update nodename=n3 state=drain reason='ticket 7'
	health n1
	dear_health n2
	drained n2 'gpu-nhc: gpu5 row remap pending'
	node_is n1 draining
	cheap_health n1 1
	cheap_hooks n1
	cheap_health n2 1
	cheap_health n3 0
}

@test "past the limit, hooks never count again, and health runs once in a second for each node" {
	write_config 'drain.degraded_runs = 1' 'drain.limit = 1'
	simnode inject n1 remap-pending 1
	simnode inject n2 remap-pending 1
	health n2
	dear_health n1
	start -w n1 --gres=gpu:1
	contains "$(told)" 'this job runs on the degraded node n1'
	cheap_hooks n1
	contains "$(<said)" 'STAYS IN SERVICE: drain.limit is 1'
	scontrol update nodename=n2 state=drain reason='ticket 7'
	simnode wait n1 4000
	cheap_health n1 1
	simnode wait n1 1100
	cheap_hooks n1
	dear_health n1
	node_is n1 draining
}

@test "a new fault or a higher limit is counted at once" {
	write_config 'drain.degraded_runs = 1' 'drain.limit = 0'
	for node in n2 n1; do
		simnode inject "$node" remap-pending 1
		health "$node"
	done
	write_config 'drain.degraded_runs = 1' 'drain.limit = 1'
	health n2
	drained n2 gpu-nhc:
	health n1
	in_service n1
	scontrol update nodename=n2 state=drain reason='ticket 7'
	simnode inject n1 remap-pending 2
	health n1
	drained n1 gpu-nhc:
}

@test "a node that is down keeps its reason, though Slurm may still show its last job" {
	start -w n1 --gres=gpu:1 --no-requeue
	node_is n1 mixed
	scontrol update nodename=n1 state=down reason='ticket 7'
	wait_until 60 is_over "$job"
	sinfo --nodes=n1 --Node --Format=StateComplete
	simnode inject n1 remap-failed 5
	health n1
	same "$(action) $(node_reason n1)" 'none ticket 7'
}
