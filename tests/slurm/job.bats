#!/usr/bin/env bats
# gpu-nhc job, with Slurm's accounting. "login" is a machine that is no node.
# shellcheck disable=SC2030,SC2031,SC2154 # batch sets job in each test
load ../lib/jobs
load ../lib/accounting

more_slurm_conf() { echo MinJobAge=15; }
before_start() {
	mkdir -p "$CLUSTER/nodes/login"
	if has_accounting; then start_accounting; fi
}

@test "after a job, its owner sees its GPUs, NICs, findings and counter changes" {
	start -w n1 --gres=gpu:1
	simnode inject n1 xid 1 48
	simnode inject n1 pcie-replays 1 160
	release 1
	show n1
	same "$status" 1
	same "$(sed -E 's/[0-9-]{10}T[0-9:]{8}Z/TIME/g; s/ with cpu=.*//' <<<"$output")" "job $job: fail
fail on n1 during the job, and the hardware is to blame:
  gpu.xid: gpu1 Xid 48, uncorrectable memory error
slurm: FAILED on n1
slurm: hardware fault on n1: gpu1 Xid 48, uncorrectable memory error (0000:23:00.0); reset GPU
n1: started TIME, ended TIME, check basic

NODE GPU  PCI          MODEL
n1   gpu1 0000:23:00.0 NVIDIA H100 80GB HBM3

NODE NIC    PCI
n1   mlx5_1 0000:24:00.0

NODE DEVICE PCI          COUNTER      RISE
n1   gpu1   0000:23:00.0 pcie_replays 10"
}

@test "another user cannot read the record, and its owner can change nothing under the state directory" {
	needs_root
	finish -w n1 --gres=gpu:1
	run --separate-stderr as_uid 1 "$CLUSTER/bin/gpu-nhc" job -c "$CLUSTER/gpu-nhc.conf" --node n1 "$job"
	refused "the record of job $job is another user's"
	run ! as_uid 1 grep -rl gpu1 "$CLUSTER/state/n1/jobs"
	[[ $output != *$'\n'"$CLUSTER"* && $output != "$CLUSTER"* ]]
	same "$(find "$CLUSTER/state/n1" ! -user root)$(as_user find "$CLUSTER/state/n1/jobs" -writable)" ''
	show n1 --json
	same "$(report '.gpus[].device')" gpu1
}

@test "from a login node, a running job shows live use, memory and its own processes on each node" {
	cp "$(command -v sleep)" $'train\e[2J'
	batch "./train* 100 & echo \$! >pid; $WAITS" -w n1,n2 --gres=gpu:1
	has_started "$job"
	simnode set n1 1 process "$(<pid) 1"
	simnode set n1 1 utilization 97
	simnode set n2 1 memory_used $((3 << 30))
	simnode inject n2 xid 1 31
	show login --json
	same "$(report '[.gpus[] | "\(.node) \(.device) \(.utilization_percent) \(.memory_used_mib)"] | sort | join(", ")')" \
		'n1 gpu1 97 0, n2 gpu1 0 3072'
	same "$(report '.processes[] | "\(.node) \(.pid) \(.name) \(.memory_mib)"')" "n1 $(<pid) train?[2J 1024"
	same "$(report '.findings[] | "\(.node) \(.blame)"')" 'n2 application'
	show login
	contains "$output" 'USE%'
	simnode inject n1 ecc 1
	show login
	same "$status" 1
	release
	contains "$(scontrol show job "$job")" 'ExitCode=0:0'
	contains "$(scontrol --details show job "$job")" 'DerivedExitCode=0:0'
}

@test "so it does from inside another job, while its own step has every CPU and GPU" {
	echo "$WAITS" >waits
	batch 'srun sh waits' -w n2 --ntasks=2 --cpus-per-task=4 --gpus-per-task=1 --mem=1000
	has_started "$job"
	simnode set n2 all utilization 55
	run --separate-stderr as_user timeout 60 srun -w n1 --gres=gpu:3 \
		"$CLUSTER/bin/gpu-nhc" job -c "$CLUSTER/gpu-nhc.conf" --json "$job"
	same "$(report '[.gpus[] | "\(.node) \(.device) \(.utilization_percent)"] | join(", ")')" \
		'n2 gpu0 55, n2 gpu1 55'
}

@test "root sees a user's running job on the node, without a step" {
	needs_root
	start -w n1 --gres=gpu:1
	simnode set n1 1 utilization 40
	nhc job n1 --json "$job"
	same "$(report '.gpus[].utilization_percent')" 40
	run -1 grep -a "StepId=$job.0" "$CLUSTER/log/n1.log"
}

@test "root on a login node sees what the owner does: the odd GPUs, and the quiet nodes in a line" {
	needs_root
	start -N3 --gres=gpu:2
	for node in n1 n2 n3; do simnode set "$node" all utilization 98; done
	nhc job login "$job"
	same "$status $(sed -E 's/ with cpu=.*//' <<<"$output")" "0 job $job: ok
slurm: RUNNING on n[1-3]
n[1-3]: no fault found; GPUs: 6, NICs: 6; use 98 to 98%"
	simnode set n1 1 memory_utilization 0
	simnode set n3 1 utilization 0
	nhc job login "$job"
	same "$(head -n 3 <<<"$output")" "job $job: ok
idle beside busy GPUs: n3 gpu1
stalled, as when waiting for a peer: n1 gpu1"
	contains "$output" 'n[1-2]: no fault found; GPUs: 4'
	same "$(grep -c '^n3 *gpu' <<<"$output") $(grep -c '^n[12] *gpu' <<<"$output")" '2 0'
	as_root=$output
	show login
	same "$output" "$as_root"
	for node in n1 n2 n3; do simnode set "$node" all utilization 0; done
	show login --json
	same "$(report '[.gpus[].activity // empty] | length')" 0
}

@test "it is ok only where every node's record was seen, and inside a job it needs no id" {
	batch "$CLUSTER/bin/gpu-nhc job -c $CLUSTER/gpu-nhc.conf --json" -N2 --gres=gpu:1
	wait_until 60 job_is "$job" COMPLETED && wait_until 30 is_over "$job"
	same "$(gojq -r '"\(.job) \(.status) \(.records | length)"' "out.$job")" "$job ok 2"
	show n2
	contains "$status $output" "3 job $job: unknown"
	contains "$output" 'the job has more nodes than the 1 seen here'
	show login
	contains "$status $output" "3 job $job: unknown"
	batch true --hold
	show login
	same "$status" 3
	finish -w n1 --gres=gpu:1
	show n1
	same "$status" 0
	nhc job login
	refused "job needs a job's id, except inside a job"
}

@test "away from the node it shows Slurm's record, and sacct's once the controller has forgotten" {
	has_accounting || skip 'needs slurmdbd and MariaDB'
	start -w n1 --gres=gpu:1
	simnode inject n1 off-the-bus 1
	release 1
	is_recalled() { [[ $(sacct -nPX -j "$job" -o AdminComment) == '[gpu-nhc: hardware fault on n1'* ]]; }
	is_forgotten() { ! scontrol show job "$job" &>/dev/null; }
	for until in is_recalled is_forgotten; do
		wait_until 120 "$until"
		show login --json
		same "$status $(report '.slurm | "\(.state) \(.nodes) \(.remarks[])"')" \
			'1 FAILED n1 hardware fault on n1: gpu1 Xid 79, fell off the bus (0000:23:00.0); reboot'
		contains "$(report '.notes[].text')" "login has no record of job $job"
	done
}

@test "a job that nobody knows, or no id at all, is an error" {
	job=999999 show login
	refused 'login has no record of job 999999; squeue shows no job 999999; sacct'
	for job in ../state '1;id' 1_ 0x10 99999999999 ''; do
		show n1
		refused "is not a job's id"
	done
}

@test "a job with no GPU has a record too" {
	start -w n1
	simnode log n1 'mce: Uncorrected hardware memory error in user-access at 1234'
	release 1
	contains "$(told)" "uncorrected memory error. The node's hardware or system is to blame"
	same "$(happened)" 'during hardware host.mce -'
	[[ ! -e $CLUSTER/nodes/n1/nvml/calls ]]
}

@test "old records are pruned, and that of a running job is not" {
	write_config 'job.keep = 3s'
	start -w n1 --gres=gpu:1
	running=$job
	finish -w n1 --gres=gpu:1
	old=$job
	sleep 4
	finish -w n1 --gres=gpu:1
	same "$(cd "$CLUSTER/state/n1/jobs" && echo */*.json)" "ended/$job.json running/$running.json"
	job=$old show n1
	contains "$output" "n1 has no record of job $old"
}
