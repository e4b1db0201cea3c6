#!/usr/bin/env bats
# The plugin and the health program in a Slurm with cgroup v2. A job of one GPU gets gpu1.
# shellcheck disable=SC2016,SC2154 # for the job's shell; start sets job
load slurm

@test "a healthy job runs, a GPU asks for a reset, the prolog drains its node, and the job finishes elsewhere" {
	same "$(on finish)" 'n1 0'
	on simnode inject n1 ecc 1
	same "$(on finish)" 'n2 1'
	on drained n1 'gpu-nhc: gpu1 .*reset GPU'
	on simnode repair n1 ecc 1
	on wait_until 90 returns_by_health_run n1
}

@test "a job that fills its memory with tmpfs pages ends, and hears what happened to its GPU" {
	survives_a_full_job
}

@test "after a failed task, slurmstepd is back in the job's cgroup, and no task can follow it out" {
	start 'srun -n2 -O --kill-on-bad-exit=0 sh /jobs/tasks 2>tasks.err'
	guest "cat >/jobs/tasks" '<<"END"
		[ $SLURM_PROCID = 0 ] && exit 1
		until grep -q gpu-nhc tasks.err; do sleep 0.5; done
		for _ in $(seq 60); do grep -q /step_0/ /proc/$PPID/cgroup && echo back && break; sleep 0.5; done
		ls -l /proc/$$/fd | grep -c cgroup
		for minor in 0 1; do cat /dev/nvidia$minor 2>&1; done
END'
	on simnode inject n1 xid 1 31
	on release "$job"
	contains "$(on cat tasks.err)" 'Your program is to blame'
	same "$(on cat "out.$job")" 'back
0
cat: /dev/nvidia0: No such device or address
cat: /dev/nvidia1: Operation not permitted'
}

@test "a process on a GPU is told by its cgroup: an ended job's is killed, and a running job's is not" {
	on configure 'job.kill_leftovers = yes'
	older=$(on stray)
	start true
	ending=$job
	start true
	younger=$(on stray)
	on strand "$older" "$ending"
	on strand "$younger" "$job"
	on simnode set n1 1 process "$older"
	on simnode set n1 1 graphics_process "$younger"
	on release "$ending"
	on has_ended "$older"
	on kill "$younger"
}
