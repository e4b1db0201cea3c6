#!/usr/bin/env bats
# --gpu-fault=requeue and signal, for each kind of job.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # for the job's shell; batch sets job in each test
export NODE_COUNT=4
load ../lib/jobs

# Only the backfill scheduler starts heterogeneous jobs. A requeued job waits for its credential.
before_start() {
	sed -i -e 's,sched/builtin,sched/backfill,' -e 's/^SchedulerParameters=.*/&,bf_interval=1/' \
		-e 's/cred_expire=8/cred_expire=5/' "$SLURM_CONF"
}

own_hardware() { rm "$CLUSTER/nodes/n4" && cp -a "$CLUSTER/nodes/healthy" "$CLUSTER/nodes/n4"; }

# On a cluster where nothing else happens, that scheduler sleeps through a job's begin time.
nudged() { "$@" || { scontrol update partitionname=gpu state=up && sleep 0.5 && false; }; }
finishes() { wait_until 90 nudged job_is "$1" COMPLETED && wait_until 30 is_over "$1"; }

@test "a two-node job that hangs on its second node's GPU resumes on other nodes, by the manual's script" {
	own_hardware
	sed -n '/^```bash/,/^```$/{/```/!p}' "$SRCDIR/docs/your-job.md" >script
	cat >train.py <<-'END'
		import os, sys, time
		print(os.environ["SLURMD_NODENAME"], os.path.basename(sys.argv[-1]), flush=True)
		if "--resume" not in sys.argv:
		    open(sys.argv[2] + "/step1.pt", "w").close()
		    time.sleep(600)
	END
	job=$(HOME=$PWD as_user sbatch --parsable -N2 --gres=gpu:1 --output=out.%j --error=err.%j script)
	wait_until 60 test -e "checkpoints/$job/step1.pt"
	dies n2
	same "$(report '[.enforcement.events[].event] | join(" ")')" 'drain job_hit requeue'
	finishes "$job"
	same "$(grep step1.pt "out.$job" | sort | xargs)" 'n1 step1.pt n3 step1.pt'
	contains "$(told)" 'The hardware is to blame, not you. The job is being requeued.'
	contains "$(told)" 'an earlier try of this job was moved from n2 while it ran: gpu1 Xid 79'
	show n1 --json
	same "$(report '"\(.status) \(.slurm.restarts)"')" 'unknown 1'
}

@test "so does one that has just failed of it, but not one that succeeded or that its user cancelled" {
	own_hardware
	ids=()
	for _ in 1 2 3; do
		batch '[ -z "$SLURM_RESTART_COUNT" ] || exit 0; '"$WAITS" -N2 --gres=gpu:1 --gpu-fault=requeue
		has_started "$job" && ids+=("$job")
	done
	script held-worker "[[ \$1 != epilog ]] || until [[ -e $PWD/on ]]; do sleep 0.1; done" \
		"exec $CLUSTER/bin/gpu-nhc-job \"\$@\""
	write_plugstack "worker=$CLUSTER/bin/held-worker"
	for gpu in {0..7}; do simnode inject n2 xid "$gpu" 119; done
	echo 1 >"go.${ids[0]}" && echo 0 >"go.${ids[1]}" && as_user scancel "${ids[2]}"
	for id in "${ids[@]}"; do wait_until 30 job_is "$id" COMPLETING; done
	touch on
	finishes "${ids[0]}"
	same "$(for id in "${ids[@]}"; do squeue -h -t all -j "$id" -O State,RestartCnt; done | xargs)" \
		'COMPLETED 1 COMPLETED 0 CANCELLED 0'
	contains "$(comment "${ids[0]}")" 'try 1 moved from n2 while it ran'
}

@test "a job is moved three times, from the task that fails, and then only told" {
	own_hardware
	write_config 'job.wedge_limit = 0'
	chmod a+w "$CLUSTER"/nodes/n*/dev/kmsg
	script breaks 'log=${0%/bin/*}/nodes/$SLURMD_NODENAME/dev/kmsg' \
		'echo "4,$(wc -l <"$log"),86400000000,-;NVRM: Xid (PCI:0000:23:00): 119, pid=7, name=a, x" >>"$log"' 'exit 1'
	batch "srun $CLUSTER/bin/breaks; sleep 600" --gres=gpu:1 --gpu-fault=requeue --open-mode=append
	wait_until 120 nudged is_told 'no action is taken on the job, as it has been moved three times'
	same "$(squeue -h -j "$job" -O State,RestartCnt,NodeList | xargs)" 'RUNNING 3 n4'
	same "$(history_of n3), $(history_of n4)" 'drain job_hit requeue, drain job_hit'
}

@test "of an array only the task that was hit moves, and a job that forbids it stays" {
	batch '[ -n "$SLURM_RESTART_COUNT" ] || { '"$WAITS"'; }' --gres=gpu:1 --array=1-2 --gpu-fault=requeue
	array=$job
	are_running() { [[ $(echo started.* | wc -w) == 2 ]]; }
	wait_until 60 are_running
	hangs -w n2 --no-requeue --gpu-fault=requeue
	# The last task has the array's own id.
	gpu=$(job=${array}_2 && show n1 --json && report '.gpus[].index')
	simnode inject n1 xid "$gpu" 119
	health n1
	dies n2
	finishes "${array}_2"
	same "$(squeue -h -j "${array}_1,$job" -O State,RestartCnt | xargs)" 'RUNNING 0 RUNNING 0'
	contains "$(told)" 'no action is taken on the job, as Slurm cannot requeue it'
}

@test "a heterogeneous job is moved whole, or signalled, for its second component's GPU" {
	own_hardware
	printf '%s\n' '#!/bin/sh' '#SBATCH --gres=gpu:1 --output=out.%j --error=err.%j --gpu-fault=requeue' \
		'#SBATCH hetjob' '#SBATCH --gres=gpu:1' '[ -n "$SLURM_RESTART_COUNT" ] || { '"$WAITS"'; }' >script
	job=$(as_user sbatch --parsable <script)
	wait_until 60 nudged test -e "started.$job"
	dies "$(job_field "$((job + 1))" %N)"
	same "$(report '[.enforcement.events[].event] | join(" ")')" 'drain job_hit requeue'
	wait_until 90 nudged is_told 'an earlier try of this job was moved from'
	wait_until 60 no_jobs
	sed -i 's/=requeue/=signal:USR1/; $s/^/trap "touch signalled" USR1; /' script
	job=$(as_user sbatch --parsable <script)
	wait_until 60 nudged test -e "started.$job"
	dies "$(job_field "$((job + 1))" %N)"
	same "$(report '[.enforcement.events[].event] | join(" ")')" 'drain job_hit signal'
	wait_until 30 test -e signalled
}

@test "two nodes that are hit at once send the script and each task one signal" {
	echo 'trap "echo task >>signals" USR1; touch "ready.$SLURMD_NODENAME"; while :; do sleep 0.1; done' >task
	batch 'trap "echo script >>signals" USR1; srun sh task & while :; do wait; done' \
		-w n1,n2 --gres=gpu:1 --gpu-fault=signal:USR1
	wait_until 60 test -e ready.n1 -a -e ready.n2
	for node in n1 n2; do simnode inject "$node" xid 1 119; done
	health n1 3>&- &
	health n2
	wait $!
	health n1 && health n2
	has_three() { (($(wc -l <signals) >= 3)); }
	wait_until 30 has_three
	sleep 1
	same "$(sort signals | xargs)" 'script task task'
	same "$({ history_of n1 && history_of n2; } | sort | xargs)" 'drain job_hit drain job_hit signal'
	contains "$(told)" 'The job is sent SIGUSR1.'
}

@test "a job is not requeued until its node is drained, and a requeue that failed is tried again" {
	mkdir "$CLUSTER/bin/deaf"
	script deaf/scontrol "[[ \$* != \$(<$PWD/fails) ]] || exit 1" "exec $(command -v scontrol) \"\$@\""
	write_config "$(with_system_tools "$CLUSTER/bin/deaf:$(dirname "$(command -v scontrol)")")"
	hangs -w n1 --gpu-fault=requeue
	echo '*state=drain*' >fails && dies n1
	echo 'requeue*' >fails && health n1
	same "$(job_field "$job" %T) $(history_of n1)" 'RUNNING drain job_hit'
	echo none >fails && health n1
	same "$(history_of n1)" 'drain job_hit requeue'
}
