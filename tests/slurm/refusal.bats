#!/usr/bin/env bats
# Jobs that cannot be moved off a broken GPU. slurmd may go on reporting such a failed prolog for
# minutes, so each test gets a cluster of its own.
# shellcheck disable=SC2154 # submit sets job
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
