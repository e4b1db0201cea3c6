#!/usr/bin/env bats
# What happened during a job, and what its user hears of it. A job of one GPU gets gpu1.
# shellcheck disable=SC2030,SC2031,SC2154 # batch sets job in each test
load ../lib/jobs

before_start() { shard_n3; }

# fails_after FAULT...: a job whose task fails once its GPU has had the fault.
fails_after() { start -w n1 --gres=gpu:1 && simnode inject n1 "$1" 1 "${@:2}" && release 1; }

@test "a task that fails on a lost GPU hears that it was the hardware, and so does Slurm" {
	fails_after off-the-bus
	same "$(told)" 'gpu-nhc: on n1 during this job: gpu1 Xid 79, fell off the bus (0000:23:00.0). The hardware is to blame, not you.'
	same "$(comment)" '[gpu-nhc: hardware fault on n1: gpu1 Xid 79, fell off the bus (0000:23:00.0); reboot]'
	contains "$(happened)" 'during hardware gpu.xid gpu1'
	logged n1 "job $job: hardware fault during the job: gpu1 Xid 79"
	drained n1 'gpu-nhc: gpu1 Xid 79'
	job_is "$job" FAILED
}

@test "Xids 13, 31 and 43 are the program's, and drain nothing" {
	for xid in 13 31 43; do
		fails_after xid "$xid"
		contains "$(told)" "gpu1 Xid $xid, application"
		contains "$(told)" 'Your program is to blame'
		same "$(comment) $(happened)" '(null) during application gpu.xid gpu1'
		logged n1 "job $job: application fault during the job"
	done
	in_service n1
}

@test "an ECC error outranks the program's fault that follows it, even once a health run has seen both" {
	start -w n1 --gres=gpu:1
	simnode inject n1 ecc 1 2
	simnode inject n1 xid 1 31
	health n1
	release 1
	contains "$(told)" 'gpu1 ECC error, 2 uncorrectable (0000:23:00.0). The hardware is to blame'
	same "$(told | wc -l)" 1
	same "$(happened)" $'during hardware gpu.ecc gpu1\nduring application gpu.xid gpu1'
}

@test "throttling that is over is the hardware's, but does not outrank the program's fault" {
	fails_after braked-for-a-while
	contains "$(told)" 'gpu1 seconds slowed by the power brake: 90'
	contains "$(told)" 'unlikely to have ended the task'
	start -w n1 --gres=gpu:1
	simnode inject n1 braked-for-a-while 1 95000000000
	simnode inject n1 xid 1 13
	release 1
	contains "$(told)" 'Your program is to blame'
	show n1 --json
	same "$(report '.counters[] | "\(.device) \(.counter) \(.rise)"')" 'gpu1 slowed_by_brake_s 5'
	in_service n1
}

@test "a link that went down and came back is to blame for a job of several nodes" {
	start -w n1,n2 --gres=gpu:1
	simnode inject n1 port-flaps 1 2
	release 1
	contains "$(told)" 'mlx5_1 link losses: 1 (0000:24:00.0). The hardware is to blame'
	fails_after port-down
	contains "$(told)" 'mlx5_1 down'
	contains "$(told)" 'unlikely to have ended the task'
}

@test "nothing is said of an earlier job's Xid, another GPU's, a few corrected errors or a signal" {
	simnode inject n1 xid 1 31
	start -w n1 --gres=gpu:1
	simnode inject n1 xid 4 13
	simnode inject n1 xid 1 45
	simnode set n1 1 ecc_corrected 1240
	release 1
	same "$(<"err.$job") $(comment)" ' (null)'
	same "$(happened)" 'during - gpu.xid gpu1'
	show n1 --json
	same "$(report '.counters[] | "\(.counter) \(.rise)"')" 'ecc_corrected 6'
}

@test "a task that succeeds starts no worker, and the epilog still tells of a memory error" {
	script counted-worker "echo \$1 >>$PWD/hooks" "exec $CLUSTER/bin/gpu-nhc-job \"\$@\""
	write_plugstack "worker=$CLUSTER/bin/counted-worker"
	batch "srun true; $WAITS" -w n1 --gres=gpu:1
	has_started "$job"
	simnode inject n1 xid 1 94
	release 0
	same "$(xargs <hooks)" 'prolog epilog'
	contains "$(told)" "Xid 94, memory error contained to one application (0000:23:00.0). The hardware is to blame, not you. Do not trust the job's results"
	same "$(happened)" 'during hardware gpu.xid gpu1'
}

@test "an srun hears once for each step and node, while the job still runs" {
	echo "$WAITS" >waits
	batch "srun --ntasks-per-node=4 sh waits; srun -N1 -n1 false; touch after; sleep 60" -w n1,n2 \
		--ntasks-per-node=4 --gres=gpu:1
	has_started "$job"
	simnode inject n1 xid 1 31
	simnode inject n2 xid 1 13
	echo 1 >"go.$job"
	wait_until 30 test -e after
	same "$(told | cut -d' ' -f3,7-9 | sort | xargs)" 'n1 gpu1 Xid 31, n2 gpu1 Xid 13,'
}

@test "a cancelled job hears it too" {
	start -w n1 --gres=gpu:1
	simnode inject n1 xid 1 119
	as_user scancel "$job"
	wait_until 60 is_over "$job"
	contains "$(told)" 'gpu1 Xid 119'
	drained n1 'gpu-nhc: gpu1 Xid 119'
}

@test "so does one at its time limit, which Slurm signals again while the worker looks" {
	script slow-worker "[[ \$1 != task-failed ]] || sleep 2 || exit" "exec $CLUSTER/bin/gpu-nhc-job \"\$@\""
	write_plugstack "worker=$CLUSTER/bin/slow-worker"
	start -w n1 --gres=gpu:1 --time=5
	simnode inject n1 xid 1 119
	scontrol update jobid="$job" endtime=now+1
	wait_until 90 is_over "$job"
	job_is "$job" TIMEOUT
	contains "$(told)" 'gpu1 Xid 119'
}

@test "no signal that is sent to the job reaches the worker, and one that hangs is still ended" {
	script held-worker "[[ \$1 != task-failed ]] || { echo \$\$ >$PWD/worker; until [[ -e $PWD/on ]]; do sleep 0.1; done; }" \
		"exec $CLUSTER/bin/gpu-nhc-job \"\$@\""
	write_plugstack "worker=$CLUSTER/bin/held-worker"
	start -w n1 --gres=gpu:1
	simnode inject n1 xid 1 31
	echo 1 >"go.$job"
	wait_until 30 test -s worker
	for signal in USR1 TERM KILL; do as_user scancel --full --signal="$signal" "$job"; done
	touch on
	wait_until 60 is_over "$job"
	contains "$(told)" 'gpu1 Xid 31'

	rm on worker
	write_plugstack "worker=$CLUSTER/bin/held-worker" timeout=3
	fails_after xid 31
	logged n1 'the task-failed hook was NOT COMPLETED: the worker timed out'
	wait_until 10 has_ended "$(<worker)"
}

@test "an admin's comment is kept, and a site can keep ours out" {
	start -w n1 --gres=gpu:1
	scontrol update jobid="$job" admincomment='ticket 7 | "Zoë"'
	simnode inject n1 xid 1 94
	release 1
	[[ $(comment) == 'ticket 7 | "Zoë" [gpu-nhc: hardware fault on n1: gpu1 Xid 94'* ]]
	for kept in '{"cost": 3}' $'two\nlines'; do
		start -w n1 --gres=gpu:1
		scontrol update jobid="$job" admincomment="$kept"
		simnode inject n1 xid 1 94
		release 1
		same "$(comment)" "$kept"
	done
	write_config 'job.comment = no'
	fails_after xid 94
	contains "$(told)" 'Xid 94'
	same "$(comment)" '(null)'
}

@test "on a shared GPU the program may be another job's" {
	start -w n3 --gres=shard:1
	first=$job
	finish -w n3 --gres=shard:1
	job=$first
	simnode inject n3 xid 1 31
	release 1
	contains "$(told)" "yours, or another job's"
}

@test "in observe mode the user hears nothing" {
	write_config 'mode = observe'
	fails_after ecc
	same "$(told) $(comment)" ' (null)'
	logged n1 'would, in enforce mode, be notified'
}

@test "a hung driver delays a failed task only until the deadline" {
	write_config 'deadline.hook = 2'
	start -w n1 --gres=gpu:1
	simnode inject n1 gpu-hang 1
	SECONDS=0
	release 1
	((SECONDS < 15))
	same "$(<"err.$job")" ''
	in_service n1
}

@test "names and variables that look like faults or commands do nothing" {
	forged='NVRM: Xid (PCI:0000:23:00): 79, fell'
	SLURMD_NODENAME=n2 SLURM_RESTART_COUNT=3 start -w n1 --gres=gpu:1 --comment="[gpu-nhc: try 1 moved from n9: x]" \
		--job-name="$forged; \$(touch owned)"
	simnode log n1 "NVRM: Xid (PCI:0000:23:00): 31, pid=7, name=$forged, MMU Fault"
	simnode inject n2 ecc 1
	release 1
	same "$(told)" 'gpu-nhc: on n1 during this job: gpu1 Xid 31, application fault, bad memory access (0000:23:00.0). Your program is to blame; the GPU is healthy.'
	[[ ! -e owned && ! -e $CLUSTER/nodes/n2/nvml/calls ]]
	in_service n1
}
