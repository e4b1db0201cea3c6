#!/usr/bin/env bats
# MIG instances that Slurm has detected. Its fake_gpus.conf stands in for its NVML plugin.
export NODE_COUNT=1
load ../lib/jobs

before_start() {
	local dev=$CLUSTER/dev
	set_gres n1 gpu:1g:2,gpu:3g:1
	: >"$CLUSTER/gres.conf"
	printf '%s|8|0-7|(null)|%s|%s|nvidia_gpu_env\n' 1g "$dev/nvidia0" MIG-aa 1g "$dev/nvidia1" MIG-bb \
		3g "$dev/nvidia2" MIG-cc >"$CLUSTER/fake_gpus.conf"
}

# lay GPU UUID...
lay() { simnode set n1 "$1" mig 1 && simnode set n1 "$1" instances "${*:2}"; }

@test "an instance is found by its UUID, anew for each job" {
	lay 5 MIG-aa MIG-bb
	lay 2 MIG-cc
	finish --gres=gpu:1g:2
	holds n1 gpu5
	same "$(opened_gpus n1)" 0000:a3:00.0
	lay 5 MIG-bb
	lay 2 MIG-cc MIG-aa
	finish --gres=gpu:1g:2
	holds n1 gpu2 gpu5
}

@test "a job keeps its GPU when the instances are laid anew under it" {
	lay 2 MIG-cc
	start --gres=gpu:3g:1
	lay 2 MIG-dd
	release
	holds n1 gpu2
}

@test "every GPU is checked for an instance that the driver no longer has, or for several types" {
	lay 5 MIG-aa MIG-bb
	finish --gres=gpu:3g:1
	holds_all n1 'the driver does not know every device that Slurm names'
	lay 2 MIG-cc
	finish --gres=gpu:1g:1,gpu:3g:1
	if slurm_since 2302; then holds_all n1 'the job has several types'; else holds_all n1 'several types are in use'; fi
	in_service n1
}

@test "a divided GPU that hangs costs the job of another nothing" {
	lay 5 MIG-aa MIG-bb
	lay 2 MIG-cc
	simnode inject n1 gpu-hang 2
	finish --gres=gpu:1g:2
	holds n1 gpu5
	same "$(happened)" ''
}
