#!/usr/bin/env bats
# The same site under cgroup v1.
# shellcheck disable=SC2034 # for slurm.bash
CGROUP_VERSION=1
load slurm

@test "a job that fills its memory with tmpfs pages ends, and hears what happened to its GPU" {
	survives_a_full_job
}
