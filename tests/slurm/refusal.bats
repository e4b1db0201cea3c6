#!/usr/bin/env bats
# Jobs that cannot be moved off a broken GPU. slurmd may go on reporting such a failed prolog for
# minutes, so each test gets a cluster of its own.
# shellcheck disable=SC2030,SC2031,SC2154 # each test sets job
load ../lib/jobs

setup_file() { :; }
teardown_file() { :; }

setup() {
	has_slurm || skip 'needs the plugin, munge and Slurm'
	cluster_create
	enter_work_folder
	cluster_start
}

teardown() {
	local status=0
	has_slurm || return 0
	no_sanitizer_reports || status=1
	cluster_destroy
	return "$status"
}

# restart_with KEY=VALUE: in slurm.conf.
restart_with() {
	local name
	for name in "${NODES[@]}" slurmctld; do stop_daemon "$name"; done
	sed -i "/^${1%%=*}=/d" "$SLURM_CONF"
	echo "$1" >>"$SLURM_CONF"
	start_daemon slurmctld slurmctld -D -i
	for name in "${NODES[@]}"; do start_daemon "$name" slurmd -D -N "$name"; done
	wait_until 60 node_is n3 idle
}

is_held() { [[ $(job_field "$job" %r) == *held* ]]; }

@test "an srun on a broken GPU is refused, and told why" {
	simnode inject n1 remap-failed 1
	run ! as_user timeout 60 srun --gres=gpu:1 touch started
	contains "$output" 'this job is refused by n1: gpu1 row remap failed'
	[[ ! -e started ]]
	drained n1 'gpu-nhc: gpu1 row remap failed'
}

@test "so is an salloc" {
	simnode inject n1 remap-failed 1
	run ! as_user timeout 60 salloc --gres=gpu:1 srun touch started
	contains "$output" 'this job is refused by n1: gpu1 row remap failed'
	[[ ! -e started ]]
}

@test "a batch job that cannot be requeued does not start on a broken GPU" {
	simnode inject n1 remap-failed 1
	submit --gres=gpu:1 --no-requeue
	drained n1 'gpu-nhc: gpu1 row remap failed'
	wait_until 30 no_jobs
	[[ ! -e starts ]]
	contains "$(comment)" '[gpu-nhc: refused by n1: gpu1 row remap failed'
}

@test "its output file says why, as it does under JobRequeue=0" {
	simnode inject n1 remap-failed 1
	simnode inject n2 remap-failed 1
	job=$(as_user sbatch --parsable -w n1 --gres=gpu:1 --no-requeue --wrap=true)
	wait_until 60 test -s "slurm-$job.out"
	contains "$(<"slurm-$job.out")" 'gpu-nhc: this job is refused by n1: gpu1 row remap failed'
	same "$(stat -c %u "slurm-$job.out")" "$(as_user id -u)"
	restart_with JobRequeue=0
	batch true -w n2 --gres=gpu:1
	wait_until 60 test -s "err.$job"
	contains "$(told)" 'It could not be requeued: submit it again'
}

@test "and when ForceRequeueOnFail has Slurm hold it" {
	slurm_since 2302 || skip 'needs Slurm 23.02'
	restart_with PrologFlags=Alloc,DeferBatch,ForceRequeueOnFail
	simnode inject n1 remap-failed 1
	batch 'touch started' --gres=gpu:1 --no-requeue
	wait_until 60 is_held
	contains "$(told)" 'release it if Slurm holds it'
	scontrol release "$job"
	wait_until 90 test -e started
}

@test "that line is written only where the job's owner may write, and waits for no reader" {
	needs_root
	echo precious >private
	ln -s private link
	mkfifo -m 666 pipe
	for case in n1:link n2:pipe; do
		simnode inject "${case%:*}" remap-failed 1
		as_user sbatch -w "${case%:*}" --gres=gpu:1 --no-requeue --output="${case#*:}" --wrap=true
	done
	wait_until 60 logged n1 'cannot write to its output file: Permission denied'
	wait_until 60 logged n2 'cannot write to its output file: No such device or address'
	same "$(<private)" precious
}

@test "a heterogeneous job that cannot be requeued ends, and frees its nodes" {
	sed -i 's,sched/builtin,sched/backfill,' "$SLURM_CONF"
	restart_with SchedulerParameters=bf_interval=1
	simnode inject n2 remap-failed 1
	batch 'sleep 600' --no-requeue -w n1 --gres=gpu:1 : --no-requeue -w n2 --gres=gpu:1
	drained n2 'gpu-nhc: gpu1 row remap failed'
	wait_until 60 no_jobs
	simnode inject n3 remap-failed 1
	run ! as_user timeout 60 srun -w n1 --gres=gpu:1 true : -w n3 --gres=gpu:1 touch started
	contains "$output" 'this job is refused by n3'
	[[ ! -e started ]]
	wait_until 60 no_jobs
}

@test "a Prolog error soon after a refusal is ours to lift, and a later one is not" {
	simnode inject n1 remap-failed 1
	run ! timeout 60 srun --gres=gpu:1 true
	drained n1 gpu-nhc:
	simnode repair n1 remap-failed 1
	scontrol update nodename=n1 state=drain reason='Prolog error'
	learn n1
	learn n1
	same "$(report .enforcement.action)" undrain
	simnode wait n1 900
	scontrol update nodename=n1 state=drain reason='Prolog error'
	for _ in 1 2 3; do learn n1; done
	drained n1 'Prolog error'
}
