#!/usr/bin/env bats
# What a job leaves on its GPU. The processes are real; the stand-in driver is told their pids.
# shellcheck disable=SC2154 # batch sets job
load ../lib/jobs

before_start() {
	install -m 755 "$BUILDDIR/tests/sim/hold" "$CLUSTER/bin"
	shard_n3
}

teardown() {
	has_slurm || return 0
	for file in pid.*; do
		if [[ -s $file ]]; then kill -KILL "$(<"$file")" 2>/dev/null || true; fi
	done
	no_sanitizer_reports
}

lives() { ! has_ended "$1"; }

# leave NODE GRES COMMAND: a job starts a process on its GPU that Slurm loses track of. Sets `pid`.
leave() {
	batch "(setsid $3 & echo \$! >pid.\$SLURM_JOB_ID); $WAITS" -w "$1" --gres="$2"
	has_started "$job"
	pid=$(<"pid.$job")
	simnode set "$1" 1 process "$pid"
}

# How long the epilog took, in tenths of a second.
timed_release() {
	local began=${EPOCHREALTIME/[.,]/}
	release
	tenths=$(((${EPOCHREALTIME/[.,]/} - began) / 100000))
}

readings() { grep -c 0000:23 "$CLUSTER/nodes/$1/nvml/calls"; }

# hold_at_exit PID COMMAND_PREFIX...: keep it from ending, as a wedged driver does.
hold_at_exit() {
	"${@:2}" "$CLUSTER/bin/hold" "$1" >held 3>&- &
	wait_until 10 test -s held
	cp held pid.holder
}

@test "a free GPU is read once, and one that is freed within the grace is not mentioned" {
	finish -w n1 --gres=gpu:1
	same "$(readings n1)" 2
	leave n1 gpu:1 "sh -c 'until [ \$(grep -c 0000:23 $CLUSTER/nodes/n1/nvml/calls) -ge 5 ]; do sleep 0.05; done'"
	release
	(($(readings n1) > 4))
	same "$(happened)" ''
}

# shellcheck disable=SC2016 # nothing may expand it
@test "a killable process warns after the grace, and its name is not repeated" {
	cp "$(command -v sleep)" 'Xid 79 ) Z $(id)'
	leave n1 gpu:1 "'./Xid 79 ) Z \$(id)' 100"
	timed_release
	((tenths >= 35 && tenths < 200))
	logged n1 "job $job: warn gpu.leftovers: gpu1 held by a process of an ended job, pid $pid"
	same "$(happened)" 'end - gpu.leftovers gpu1'
	run -1 grep -r 'Xid 79' "$CLUSTER/log/n1.log" "$CLUSTER/state/n1"
	lives "$pid"
	in_service n1
}

@test "it is killed if the site opts in, though it has cleared its environment; but not in observe mode" {
	write_config 'job.kill_leftovers = yes' 'mode = observe'
	leave n1 gpu:1 'sleep 100'
	release
	lives "$pid"
	earlier=$pid
	write_config 'job.kill_leftovers = yes'
	leave n1 gpu:1 'env -i sleep 100'
	simnode set n1 1 graphics_process "$earlier"
	release
	wait_until 10 has_ended "$pid"
	wait_until 10 has_ended "$earlier"
	logged n1 'and 1 more, now killed'
	in_service n1
}

@test "one that cannot be killed drains the node, which returns when it has gone" {
	needs_root
	write_config 'job.kill_leftovers = yes'
	leave n1 gpu:1 'sleep 100'
	hold_at_exit "$pid" env
	release
	drained n1 "gpu-nhc: gpu1 held by an unkillable process, pid $pid (0000:23:00.0); reboot"
	health_twice n1
	same "$(action)" none
	kill -KILL "$(<pid.holder)"
	wait_until 10 has_ended "$pid"
	health_twice n1
	in_service n1
}

@test "a user who holds their own killed process drains nothing" {
	needs_root
	write_config 'job.kill_leftovers = yes'
	leave n1 gpu:1 "$CLUSTER/bin/hold"
	hold_at_exit "$pid" as_user
	release
	logged n1 "still exiting, pid $pid"
	in_service n1
}

@test "memory that no process owns drains the node, and moves the next job after a resume" {
	start -w n1 --gres=gpu:1
	simnode inject n1 unowned-memory 1
	release
	drained n1 'gpu-nhc: gpu1 holds 20480 MiB that no process owns (0000:23:00.0); reset GPU'
	resume n1
	start --gres=gpu:1
	same "$(job_field "$job" %N)" n2
	simnode repair n1 unowned-memory 1
	health_twice n1
	in_service n1
}

@test "so does memory that the driver books to a process that has ended" {
	start -w n1 --gres=gpu:1
	simnode inject n1 ended-process 1
	release
	drained n1 'gpu-nhc: gpu1 holds 1024 MiB that no process owns'
}

@test "but not if a killable process still has the device open" {
	touch "$CLUSTER/nodes/n1/dev/nvidiactl"
	leave n1 gpu:1 "sleep 100 <$CLUSTER/nodes/n1/dev/nvidiactl"
	simnode inject n1 ended-process 1
	simnode inject n1 unowned-memory 1
	release
	logged n1 "held by a process of an ended job, pid $pid"
	in_service n1
}

@test "nor while it is being freed, nor where the host uses the GPU's memory" {
	start -w n1 --gres=gpu:1
	for ((mib = 70000; mib > 2000; mib -= 100)); do
		[[ ! -e enough ]] || break
		echo $((mib << 20)) >used && mv used "$CLUSTER/nodes/n1/nvml/0000:23:00.0/memory_used" && sleep 0.1
	done 3>&- &
	release
	touch enough
	wait $!
	logged n1 'still freeing'
	simnode set n1 all model 'NVIDIA GH200 480GB'
	finish -w n1 --gres=gpu:1
	same "$(happened)" ''
	in_service n1
}

@test "a daemon, the MPS server and a running job on the same GPU are left alone, without a grace" {
	needs_root
	write_config 'job.kill_leftovers = yes'
	leave n3 shard:1 'sleep 100'
	neighbour=$pid
	leave n3 shard:1 'env -i sleep 100'
	nameless=$pid
	cp "$(command -v sleep)" nvidia-cuda-mps-server
	start -w n1 --gres=gpu:1
	env -i sleep 100 3>&- &
	echo $! >pid.daemon
	env -i setpriv --reuid=65534 ./nvidia-cuda-mps-server 100 3>&- &
	echo $! >pid.mps
	simnode set n1 1 process "$(<pid.daemon) $(<pid.mps)"
	release
	same "$(happened) $(readings n1)" ' 2'
	simnode set n3 1 process "$neighbour $nameless"
	job=$((job - 1))
	release
	same "$(happened n3) $(readings n3)" ' 3'
	for file in pid.*; do lives "$(<"$file")"; done
}
