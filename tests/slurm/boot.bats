#!/usr/bin/env bats
# A node that has just booted, by Slurm's power saving too.
# shellcheck disable=SC2154 # submit sets job
load ../lib/slurm
load ../lib/boot

more_slurm_conf() {
	local helpers="export CLUSTER=$CLUSTER SRCDIR=$SRCDIR SLURM_CONF=$SLURM_CONF PATH=$PATH
		. $SRCDIR/tests/lib/cluster.sh; . $SRCDIR/tests/lib/boot.bash"
	boot_slurm_conf
	script suspend "$helpers" 'stop_daemon n1'
	script resume "$helpers" power_on
	printf '%s\n' "SuspendProgram=$CLUSTER/bin/suspend" "ResumeProgram=$CLUSTER/bin/resume" \
		SuspendTime=36000 SuspendTimeout=2 SlurmctldParameters=power_save_interval=1
}

is_off() { [[ $(scontrol show node n1) == *POWERED_DOWN* ]]; }

# The next slurmd needs the port of this one.
power_down() {
	local slurmd
	slurmd=$(<"$CLUSTER/pids/n1")
	scontrol update nodename=n1 state=power_down && wait_until 60 has_ended "$slurmd" &&
		wait_until 60 is_off
}

prolog_is_waiting() { [[ -e $CLUSTER/nodes/n1/nvml/calls ]] && (($(grep -c : "$CLUSTER/nodes/n1/nvml/calls") > ${1:-1})); }

@test "links that are still training drain nothing, until the grace is over" {
	learn n1
	simnode reboot n1
	simnode inject n1 port-down 2
	simnode inject n1 fabric-not-ready 1
	for _ in 1 2 3; do health n1; done
	finds 0 'warn gpu.fabric gpu1' 'warn ib.state mlx5_2'
	in_service n1
	simnode wait n1 300
	health n1
	drained n1 'gpu-nhc: gpu1 fabric not ready'
}

@test "the prolog waits for the fabric, and the job then starts there" {
	simnode reboot n1
	simnode inject n1 fabric-not-ready 1
	submit --gres=gpu:1
	wait_until 30 prolog_is_waiting
	[[ ! -e starts ]]
	simnode repair n1 fabric-not-ready 1
	ran_on n1
	contains "$(scontrol show job "$job")" Restarts=0
}

@test "past the bound a batch job goes back to the queue, an srun is told, and nothing drains" {
	write_config 'drain.boot_wait = 2'
	simnode reboot n1
	simnode inject n1 fabric-not-ready 1
	run -0 timeout 60 srun --gres=gpu:1 true
	contains "$output" 'starts before all links are up on n1: gpu1 fabric not ready'
	wait_until 30 no_jobs
	in_service n1
	submit --gres=gpu:1
	was_requeued() { [[ $(history_of n1) == requeue* ]]; }
	wait_until 30 was_requeued
	[[ ! -e starts ]]
	simnode repair n1 fabric-not-ready 1
	ran_on n1
	in_service n1
}

@test "only a job that needs a port waits for it, also where the state is wiped" {
	simnode reboot n1
	simnode inject n1 no-subnet-manager 1
	submit --gres=gpu:1
	ran_on n1
	# A prolog that waits opens the GPU again each second.
	same "$(grep -c : "$CLUSTER/nodes/n1/nvml/calls")" 2
	rm "$CLUSTER/nodes/n1/nvml/calls"
	submit --gres=gpu:1 --nodes=2
	wait_until 30 prolog_is_waiting
	[[ ! -e starts ]]
	simnode repair n1 no-subnet-manager 1
	ran_on 'n[1-2]'
}

@test "a diskless node that Slurm powers up for a job runs it once its fabric is up" {
	fresh_boots diskless
	learn n1
	power_down
	simnode inject n1 fabric-not-ready 1
	rm "$CLUSTER/nodes/n1/nvml/calls"
	submit --gres=gpu:1 --nodelist=n1
	# The health run at slurmd's start opens all eight.
	wait_until 90 prolog_is_waiting 9
	[[ ! -e starts ]]
	simnode repair n1 fabric-not-ready 1
	ran_on n1
	in_service n1
}

@test "one that is powered up with a broken GPU runs no job on it, and drains" {
	fresh_boots diskless
	power_down
	simnode inject n1 remap-failed 1
	health n1
	contains "$(report .enforcement.detail)" 'changing its power state'
	submit --gres=gpu:1 --nodelist=n1
	is_ours() { [[ $(node_reason n1) == 'gpu-nhc: gpu1 row remap failed'* ]]; }
	wait_until 90 is_ours
	wait_until 30 job_is "$job" PENDING
	[[ ! -e starts ]]
}

@test "a name that comes back on another machine drops what was learned, but not on the same" {
	fresh_boots
	learn n1
	simnode inject n1 xid 2 64
	health n1
	power_down
	rm -r "$CLUSTER/nodes/n1"
	simnode create n1 "$BUILDDIR/tests/sim/nvml.so"
	simnode inject n1 gpu-replaced 2
	simnode inject n1 nic-missing 7
	scontrol update nodename=n1 state=power_up
	wait_until 60 test -e "$CLUSTER/pids/n1"
	wait_until 60 has_registered
	simnode wait n1 600
	for _ in 1 2 3; do health n1 && finds 0 'warn ib.devices gpu7'; done
	in_service n1
	contains "$(history_of n1)" new_machine
	simnode reboot n1
	simnode wait n1 600
	simnode inject n1 nic-missing 6
	health n1
	finds 1 'fail ib.state mlx5_6'
}
