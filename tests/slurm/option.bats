#!/usr/bin/env bats
# --gpu-check, and the CUDA test of its value deep.
# shellcheck disable=SC2154 # batch sets job
load ../lib/jobs

before_start() { shard_n3; }

with_cuda() { write_config "gpu.cuda_library = $CLUSTER/nodes/%n/libnvidia-ml.so.1" "$@"; }
contexts() { sed -n 's/^context //p' "$CLUSTER/nodes/$1/nvml/calls" | sort | xargs; }

# shellcheck disable=SC2016 # nothing may expand it
@test "a bad value is refused at submission, with the allowed ones" {
	for value in thorough '' DEEP 'deep;reboot' '$(touch owned)' $'deep\nbasic' %s%n; do
		for command in 'srun true' 'salloc true' 'sbatch --wrap=true'; do
			run ! as_user timeout 20 "${command% *}" --gpu-check="$value" "${command#* }"
			contains "$output" 'is not known; the allowed values are basic and deep'
		done
	done
	no_jobs
	[[ ! -e owned && ! -e $CLUSTER/state/n1 ]]
	contains "$(sbatch --help)" '--gpu-check=basic|deep|off'
}

@test "it is also taken from an #SBATCH line" {
	with_cuda
	id=$(printf '%s\n' '#!/bin/sh' '#SBATCH --gpu-check=deep --gres=gpu:1 -w n1' true | as_user sbatch --parsable -o /dev/null)
	wait_until 60 job_is "$id" COMPLETED
	same "$(contexts n1)" 0000:23:00.0
}

@test "off needs the site's leave, and then opens no GPU" {
	run ! as_user sbatch --gpu-check=off --wrap=true
	contains "$output" '--gpu-check=off is not allowed at this site'
	write_plugstack allow_off=yes
	start -w n1 --gres=gpu:1 --gpu-check=off
	simnode inject n1 ecc 1
	release 1
	[[ ! -e $CLUSTER/nodes/n1/nvml/calls && ! -s err.$job ]]
	show n1 --json
	same "$(report '.records[0].gpu_check')" off
}

# shellcheck disable=SC2016 # nothing may expand it
@test "a value that gets past submission is not obeyed by the node, and drains nothing" {
	simnode inject n1 power-brake 1
	write_plugstack allow_off=yes
	batch true --gres=gpu:1 --gpu-check=off --hold --no-requeue
	write_plugstack
	scontrol release "$job"
	wait_until 60 job_is "$job" COMPLETED
	logged n1 'the prolog uses the default: --gpu-check=off is not allowed'
	drained n1 'gpu-nhc: gpu1 slowed'
	_SLURM_SPANK_OPTION_gpu_nhc_gpu_check='$(reboot)' finish -w n2 --gres=gpu:1
	same "$(opened_gpus n2)" 0000:23:00.0
	in_service n2
}

@test "deep tests each of the job's GPUs, from sbatch, srun and salloc; basic tests none" {
	with_cuda
	finish -w n1 --gres=gpu:2
	same "$(contexts n1)" ''
	finish -w n1 --gres=gpu:2 --gpu-check=deep
	same "$(contexts n1)" '0000:13:00.0 0000:23:00.0'
	show n1 --json
	same "$(report '[.status, .gpus[].cuda_passed] | join(" ")')" 'ok true true'
	as_user timeout 60 srun -w n2 --gres=gpu:1 --gpu-check=deep true
	as_user timeout 60 salloc -w n3 --gres=gpu:1 --gpu-check=deep srun true
	same "$(contexts n2) $(contexts n3)" '0000:23:00.0 0000:23:00.0'
}

@test "the site's default applies unless the job asks for another" {
	with_cuda
	write_plugstack default=deep
	finish -w n1 --gres=gpu:1 --gpu-check=basic
	finish -w n2 --gres=gpu:1
	same "$(contexts n1)|$(contexts n2)" '|0000:23:00.0'
}

@test "a wrong answer, which NVML does not show, drains the node and moves the job" {
	with_cuda
	finish -w n1 --gres=gpu:1 --gpu-check=deep
	simnode inject n1 cuda-wrong-answer 1
	finish -w n1 --gres=gpu:1
	finish --gres=gpu:1 --gpu-check=deep
	drained n1 'gpu-nhc: gpu1 computes a wrong answer in FP32 on SM 1 (0000:23:00.0); repair'
	contains "$(told)" 'moved from n1: gpu1 computes a wrong answer'
	health_twice n1
	drained n1 'gpu-nhc: gpu1 computes'
}

@test "busy or out of memory is unknown, and the job runs" {
	with_cuda
	simnode set n1 1 cuda_context 'error 46'
	simnode set n1 0 cuda_memory 'error 2'
	finish -w n1 --gres=gpu:2 --gpu-check=deep
	same "$(happened | xargs)" 'start - gpu.cuda gpu0 start - gpu.cuda gpu1'
	show n1
	same "$status" 3
	contains "$output" 'gpu0 CUDA test not completed: error 2 in cuMemAlloc_v2, out of memory'
	in_service n1
}

@test "a GPU of which the job has only a shard is not tested, and its user is told" {
	with_cuda
	finish -w n3 --gres=shard:1 --gpu-check=deep
	same "$(contexts n3)" ''
	show n3
	contains "$output" 'gpu1 had no CUDA test, as the job has only a part of it'
	run as_user timeout 60 srun -w n3 --gres=shard:1 --gpu-check=deep true
	same "$status $output" "0 gpu-nhc: this job asked for the deep check, which passed 0 of its 1 GPUs on n3: gpu1 has no verdict: the job has only a part of it"
}
