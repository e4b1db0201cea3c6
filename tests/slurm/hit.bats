#!/usr/bin/env bats
# A device breaks under a running job: who hears of it, and what Slurm keeps.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # batch sets job in each test
load ../lib/jobs
load ../lib/accounting

FAULT='gpu1 Xid 79, fell off the bus (0000:23:00.0)'

before_start() {
	mkdir -p "$CLUSTER/nodes/login"
	if has_accounting; then start_accounting; fi
}

accounted() { sacct -nPX -j "$job" -o State,AdminComment; }

# ended_with_fault STATE TEXT. sacctmgr of Slurm 22.05 makes lower case of a late comment.
ended_with_fault() {
	has_fault() { accounted | grep -qi "^$1[^|]*|.*\[gpu-nhc: hardware fault on n2: $2"; }
	wait_until 90 is_over "$job"
	wait_until 30 has_fault "$@"
	show login
	same "$status" 1
	contains "${output,,}" "slurm: hardware fault on n2: ${2,,}"
}

@test "a job that hangs on its second node is told once, and so are Slurm, its record and the admin" {
	script tell "exec jq -c '.enforcement.events[] | select(.event == \"job_hit\")' >>$PWD/admin"
	write_config "$(with_system_tools)" "notify.command = $CLUSTER/bin/tell"
	hangs -w n1,n2
	hit=$job user=$(job_field "$job" %u)
	start -w n2 --gres=gpu:1
	bystander=$job job=$hit
	dies n2
	health n2
	wait_until 30 is_told 'If the job hangs'
	job_is "$job" RUNNING
	same "$(comment)" "[gpu-nhc: hardware fault on n2: $FAULT; reboot]"
	same "$(gojq -r '"\(.event) \(.job) \(.user) \(.device)"' admin)" "job_hit $job $user gpu1"
	nhc status n2
	contains "$output" "hit:       job $job of $user"
	contains "$output" "job $job of $user is hit on n2: $FAULT"
	nhc status n2 --json
	same "$(report '[.faults[].jobs[].job] | unique[]')" "$job"
	show login --json
	same "$status $(report '[.findings[] | select(.check == "gpu.xid") | "\(.node) \(.blame)"] | join(",")')" '1 n2 hardware'
	same "$(told "err.$bystander") $(comment "$bystander")" ' (null)'
	release 0 "$bystander"
	as_user scancel "$job"
	wait_until 60 is_over "$job"
	same "$(told | sed 's/.*gpu-nhc: //')" "on n2 during this job: $FAULT. The hardware is to blame, not you. If the job hangs, cancel it."
	same "$(history_of n2)" 'drain job_hit'
	if has_accounting; then ended_with_fault CANCELLED "$FAULT"; fi
}

@test "a fault that only the epilog finds reaches sacct after scancel, a time limit and exit 0" {
	has_accounting || skip 'needs slurmdbd and MariaDB'
	jobs=()
	for _ in 1 2 3; do start -w n1,n2 --gres=gpu:1 --time=5 && jobs+=("$job"); done
	scontrol update jobid="${jobs[0]}" admincomment='ticket 7'
	# The GPUs of GRES indexes 0, 1 and 2.
	read -ra gpus < <(for job in "${jobs[@]}"; do show n2 --json && report '.gpus[] | select(.node == "n2").index'; done | xargs)
	simnode inject n2 xid "${gpus[0]}" 119
	simnode inject n2 xid "${gpus[1]}" 120
	simnode inject n2 xid "${gpus[2]}" 48
	# All end before any of their epilogs can look.
	script held-worker "[[ \$1 != epilog ]] || until [[ -e $PWD/on ]]; do sleep 0.1; done" \
		"exec $CLUSTER/bin/gpu-nhc-job \"\$@\""
	write_plugstack "worker=$CLUSTER/bin/held-worker"
	scontrol update jobid="${jobs[1]}" endtime=now+1
	wait_until 90 job_is "${jobs[1]}" COMPLETING
	as_user scancel "${jobs[0]}"
	echo 0 >"go.${jobs[2]}"
	wait_until 30 job_is "${jobs[2]}" COMPLETING
	touch on
	job=${jobs[0]} && ended_with_fault CANCELLED "gpu${gpus[0]} Xid 119"
	contains "$(accounted)" '|ticket 7 [gpu-nhc: '
	contains "$(told)" 'Xid 119'
	job=${jobs[1]} && ended_with_fault TIMEOUT "gpu${gpus[1]} Xid 120"
	job=${jobs[2]} && ended_with_fault COMPLETED "gpu${gpus[2]} Xid 48"
	contains "$(told)" "not you. Do not trust the job's results, whatever its exit status."
	same "$(history_of n2 | xargs -n1 | grep -c job_hit)" 3
}

@test "another job's epilog finds it, and an srun hears on its terminal" {
	as_user timeout 120 srun -w n1 --gres=gpu:1 --gpu-fault=requeue sh -c "$WAITS" 2>terminal 3>&- &
	wait_until 30 compgen -G 'started.*'
	hit=$(compgen -G 'started.*') hit=${hit#*.}
	start -w n1 --gres=gpu:1
	simnode inject n1 xid 1 48
	release
	wait_until 30 grep -q 'no action is taken' terminal
	contains "$(<terminal)" "gpu1 Xid 48, uncorrectable memory error (0000:23:00.0). The hardware is to blame, not you. Do not trust the job's results, whatever its exit status. Despite --gpu-fault=requeue no action is taken on the job, as Slurm cannot requeue it."
	job_is "$hit" RUNNING
	release 0 "$hit"
	wait $!
}

@test "a degraded GPU, a program's Xid, the host, an unused NIC and observe mode do nothing to a job" {
	hangs -w n1 --gpu-fault=cancel
	simnode inject n1 remap-pending 1
	simnode inject n1 xid 1 31
	simnode inject n1 xid 1 109
	simnode inject n1 port-down 1
	simnode inject n1 off-the-bus 4
	simnode log n1 'mce: [Hardware Error]: CPU 3: Machine Check Exception: 5 Bank 4: b200000000070005'
	health_twice n1
	contains "$(report '[.findings[] | select(.status == "fail").check] | join(" ")')" host.mce
	write_config 'mode = observe'
	dies n1
	contains "$stderr" "job $job is hit, and would, in enforce mode, be notified"
	same "$(job_field "$job" %T)|$(told)|$(comment)" 'RUNNING||(null)'
	write_config
	health n1
	wait_until 60 job_is "$job" CANCELLED
	contains "$(told)" 'The job is being cancelled.'
	contains "$(history_of n1)" 'job_hit cancel'
}

@test "a record that cannot be saved has the job told once all the same" {
	needs_root
	hangs -w n1
	mount --bind -o ro "$CLUSTER/state/n1/jobs" "$CLUSTER/state/n1/jobs"
	dies n1
	health n1
	umount "$CLUSTER/state/n1/jobs"
	contains "$stderr" "job $job: cannot save its record"
	wait_until 30 is_told 'Xid 79'
	same "$(told | wc -l) $(history_of n1)" '1 drain job_hit'
}

@test "what Slurm did not take while the job ran is made up for by its epilog" {
	has_accounting || skip 'needs slurmdbd and MariaDB'
	mkdir "$CLUSTER/bin/deaf"
	script deaf/scontrol '[[ $* != notify* && $* != *admincomment* ]] || exit 1' "exec $(command -v scontrol) \"\$@\""
	write_config "$(with_system_tools "$CLUSTER/bin/deaf:$(dirname "$(command -v scontrol)")")"
	start -w n2 --gres=gpu:1
	simnode inject n2 xid 1 119
	health n2
	release 0
	ended_with_fault COMPLETED 'gpu1 Xid 119'
	same "$(told | grep -c 'Xid 119') $(history_of n2)" '1 drain job_hit'
}

@test "a site sets the default, and what it forbids is refused at submission and on the node" {
	for value in reboot signal signal: signal:KILL signal:9 'signal:USR1 x' Requeue ''; do
		run ! as_user sbatch --gpu-fault="$value" --wrap=true
		contains "$output" 'is not known; the allowed values are tell, requeue, cancel, signal:NAME (USR1 '
	done
	batch "$WAITS" -w n1 --gres=gpu:1 --gpu-fault=cancel --hold
	write_plugstack default_fault=signal:sigusr2 allow_fault=requeue
	for command in 'srun true' 'salloc true' 'sbatch --wrap=true'; do
		run ! as_user timeout 20 "${command% *}" --gpu-fault=cancel "${command#* }"
		contains "$output" 'cancel is not allowed at this site; the allowed values are tell, requeue, signal:NAME'
	done
	scontrol release "$job" && has_started "$job"
	show n1 --json
	same "$(report '.records[].gpu_fault')" signal:USR2
	logged n1 'the prolog uses the default: --gpu-fault=cancel is not allowed'
}
