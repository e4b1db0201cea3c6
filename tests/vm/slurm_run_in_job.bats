#!/usr/bin/env bats
# Under PrologFlags=RunInJob, Slurm runs no SPANK prolog or epilog. The worker is then the Prolog and
# the Epilog, and starts in the job's cgroup.
# shellcheck disable=SC2034,SC2154 # for slurm.bash; start sets job
MORE_SLURM_CONF=$'PrologFlags=Alloc,DeferBatch,RunInJob\nProlog=/cluster/hook\nEpilog=/cluster/hook'
load slurm

@test "the Prolog drains a node whose GPU asks for a reset, and the job finishes elsewhere" {
	on simnode inject n1 ecc 1
	same "$(on finish)" 'n2 1'
	on drained n1 'gpu-nhc: gpu1 .*reset GPU'
}

@test "--gpu-fault reaches that Prolog" {
	start true --gpu-fault=cancel
	on simnode inject n1 xid 1 119
	on health n1 || true
	on wait_until 60 job_is "$job" CANCELLED
}

@test "the Epilog runs after a job that has filled its memory, and finds its GPU's fault" {
	survives_a_full_job
	same "$(on grep -c 'epilog failed' /cluster/log/n1.log)" 0
}
