#!/usr/bin/env bats
# What a user is told when a job starts.
# shellcheck disable=SC2154 # batch sets job
load ../lib/jobs

@test "a batch job on a degraded GPU hears so once, whatever its steps" {
	simnode inject n1 remap-pending 1
	batch 'srun -n2 true; srun true' -w n1 -n2 --gres=gpu:1 --no-requeue
	wait_until 60 job_is "$job" COMPLETED
	same "$(<"err.$job")" 'gpu-nhc: this job runs on the degraded node n1: gpu1 row remap pending (0000:23:00.0); reset GPU'
	same "$(happened)" 'start - gpu.remap_pending gpu1'
}

@test "so do an srun and an salloc, on standard error" {
	write_config 'drain.limit = 0'
	simnode inject n1 power-brake 1
	as_user timeout 60 srun -n2 --gres=gpu:1 true >out 2>err
	same "$(<out)|$(grep -c 'degraded node n1: gpu1 slowed' err)" '|1'
	as_user timeout 60 salloc -w n1 --gres=gpu:1 sh -c 'srun true; srun true' 2>err
	same "$(grep -c 'degraded node n1: gpu1 slowed' err)" 1
}

@test "the notice is found under a section's state_dir, in a config saved on Windows" {
	write_config 'drain.limit = 0' '[nodes n[1-2]]' "STATE_DIR = $CLUSTER/state/other-%n # moved" \
		'[nodes n3]' 'state_dir = /nonexistent'
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' "$CLUSTER/gpu-nhc.conf"
	simnode inject n1 power-brake 1
	finish --gres=gpu:1
	contains "$(told)" 'runs on the degraded node n1'
}

@test "a job that was moved twice hears from where and why, and not again after a requeue" {
	simnode inject n1 remap-failed 1
	simnode inject n2 power-brake 1
	batch "srun true; $WAITS" --gres=gpu:1 --open-mode=append
	wait_until 90 test -e "started.$job"
	expected="gpu-nhc: an earlier try of this job was moved from n1: gpu1 row remap failed (0000:23:00.0); repair
gpu-nhc: an earlier try of this job was moved from n2: gpu1 slowed by the hardware power brake (0000:23:00.0); repair"
	same "$(told)" "$expected"
	rm "started.$job"
	scontrol requeue "$job"
	has_started "$job"
	same "$(told)" "$expected"
}

@test "a job whose second node was at fault hears so on its first" {
	simnode inject n2 remap-failed 1
	batch "$WAITS" -N2 --gres=gpu:1
	has_started "$job"
	contains "$(told)" 'moved from n2: gpu1 row remap failed'
	same "$(told | wc -l)" 1
}

@test "a healthy job hears nothing, even with the id of one that had a notice waiting" {
	finish --gres=gpu:1
	mkdir -p "$CLUSTER/state/n1/jobs/notices"
	echo stale >"$CLUSTER/state/n1/jobs/notices/$((job + 1))"
	finish --gres=gpu:1
	same "$(<"err.$job")" ''
}
