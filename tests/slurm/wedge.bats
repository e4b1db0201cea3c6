#!/usr/bin/env bats
# A program that wedges every GPU that it gets.
# shellcheck disable=SC2016,SC2154 # for the job's shell; batch sets job
export NODE_COUNT=6
load ../lib/jobs

# Each node gets hardware of its own, and a log that a job can write its Xid to.
own_hardware() {
	local node
	for node in "${NODES[@]:3}"; do rm "$CLUSTER/nodes/$node" && cp -a "$CLUSTER/nodes/healthy" "$CLUSTER/nodes/$node"; done
	chmod a+w "$CLUSTER"/nodes/n*/dev/kmsg
	script wedge 'log=${0%/bin/*}/nodes/$SLURMD_NODENAME/dev/kmsg' \
		'echo "4,$(wc -l <"$log"),86400000000,-;NVRM: Xid (PCI:0000:23:00): $1, pid=7, name=a, x" >>"$log"'
}

# wedges CODE OPTION...: a job that fails after that Xid. Returns when its epilog is over.
wedges() { batch "$CLUSTER/bin/wedge $1; exit 1" --gres=gpu:1 "${@:2}" && wait_until 60 is_over "$job"; }

# waiting OPTION...: prints the id of a job that will not start by itself.
waiting() { as_user sbatch --parsable --output=/dev/null --begin=now+1hour --wrap=true "$@"; }

why_waits() { squeue --noheader --jobs="$1" --format=%r; }
drained_nodes() { sinfo --noheader --states=drain --Node --format=%N | xargs; }

@test "the third run on a third node holds the user's waiting GPU jobs, and tells them and the admin" {
	needs_root
	own_hardware
	script tell "exec jq -r '.enforcement.events[] | select(.event == \"hold_jobs\").text' >>$PWD/told"
	write_config "$(with_system_tools)" "notify.command = $CLUSTER/bin/tell"
	array=$(waiting --gpus=1 --array=1-5%2) single=$(waiting --gres=gpu:2) cpu=$(waiting)
	admins=$(waiting --gres=gpu:1) && scontrol hold "$admins"
	others=$(as_uid 1 sbatch --parsable --output=/dev/null --begin=now+1hour --gres=gpu:1 --wrap=true)
	# Where Slurm takes it, this request reads as a row for the other user's job.
	waiting --gres="gpu:x"$'\n'"$others|PENDING|1|gres/gpu||||x:0" || true
	wedges 119 && wedges 119
	contains "$(told)" 'The hardware is to blame'
	drained n2 "gpu-nhc: gpu1 Xid 119, GSP firmware timed out (0000:23:00.0); reset GPU [job $job of uid 65534]"
	[[ $(why_waits "$single") != JobHeld* ]]
	wedges 119
	drained n3 'gpu-nhc: gpu1 Xid 119'
	same "$(why_waits "$array,$single,$admins" | sort | xargs)" 'JobHeldAdmin JobHeldUser JobHeldUser'
	[[ $(why_waits "$cpu,$others") != *JobHeld* ]]
	contains "$(told)" 'Your program is the likely cause'
	contains "$(told)" "your waiting GPU jobs are held, as 3 of your runs"
	[[ $(told)$(comment) != *hardware* ]]
	same "$(happened n3)" 'during application gpu.xid gpu1'
	for id in "$array" "$single"; do contains "$(comment "$id")" "'scontrol release' lets this job start"; done
	contains "$(<told)" 'held 2 waiting GPU jobs of uid 65534'
	as_user scontrol release "$single"
	[[ $(why_waits "$single") != JobHeld* ]]
}

@test "a job that requeues itself is held after its third run" {
	own_hardware
	batch "$CLUSTER/bin/wedge 79; scontrol requeue \$SLURM_JOB_ID; sleep 60" --gres=gpu:1
	is_held() { [[ $(why_waits "$job") == JobHeldUser ]]; }
	hurry() { scontrol update jobid="$job" starttime=now 2>/dev/null || true; is_held; }
	wait_until 120 hurry
	same "$(drained_nodes)" 'n1 n2 n3'
	contains "$(node_reason n3)" "[job $job try 3 of uid"
}

@test "one run on three nodes, other Xids and runs that are too far apart hold nothing" {
	own_hardware
	single=$(waiting --gres=gpu:1)
	batch "srun $CLUSTER/bin/wedge 119; exit 1" --gres=gpu:1 --nodes=3
	wait_until 60 is_over "$job"
	wedges 48 && wedges 119
	write_config 'job.wedge_window = 1s'
	sleep 1
	wedges 119
	same "$(drained_nodes)" 'n1 n2 n3 n4 n5 n6'
	[[ $(why_waits "$single") != JobHeld* ]]
}

@test "an array whose tasks raise Xid 109 drains no node" {
	own_hardware
	wedges 109 --array=1-6 --exclusive
	same "$(drained_nodes)$(cat err.* | grep -c 'A program is the likely cause')" 6
}
