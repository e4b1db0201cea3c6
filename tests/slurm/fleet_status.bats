#!/usr/bin/env bats
# The nodes' records in Extra, and fleet status, on twenty nodes.
# shellcheck disable=SC2154 # start sets job
export NODE_COUNT=20
load ../lib/jobs

before_start() {
	if slurm_since 2311; then sed -i 's/^SchedulerParameters=/&extra_constraints,/' "$SLURM_CONF"; fi
}

fleet() { run --separate-stderr as_user "$CLUSTER/bin/gpu-nhc" fleet status -c "$CLUSTER/gpu-nhc.conf" --node n1 "$@"; }
extra() { sinfo --noheader --nodes="$1" --Format=Extra:; }
writes() { grep -c ' extra=' calls || true; }

# runs NODE...: a health run on each, side by side.
runs() {
	local node pids=()
	for node; do
		SLURMD_NODENAME=$node "$CLUSTER/bin/healthcheck" &>"$node.out" &
		pids+=($!)
	done
	wait "${pids[@]}" || true
}

own_hardware() { for node; do rm "$CLUSTER/nodes/$node" && cp -a "$CLUSTER/nodes/healthy" "$CLUSTER/nodes/$node"; done; }

@test "the record is written when it changes, beside what others keep there, and never over it" {
	count_calls 'drain.limit = 0' 'drain.degraded_runs = 1'
	theirs=$'{\n "rack": "a|b", "load": 0.1,\n "ids": [1, "\\u00e9"]\n}'
	scontrol update nodename=n1 extra="$theirs"
	learn n1
	same "$(writes) $(extra n1)" "0 $theirs"
	simnode inject n1 hot 2 95
	health_twice n1
	same "$(writes) $(extra n1 | jq -c '[.rack, .gpu_nhc.past_limit, .gpu_nhc.faults[].device]')" '1 ["a|b",true,"gpu2"]'
	simnode inject n1 hot 2 96
	health n1
	says 96
	same "$(writes)" 1
	if slurm_since 2311; then timeout 30 srun --extra='load=0.1' --nodelist=n1 true; fi
	simnode repair n1 hot 2
	health_twice n1
	same "$(writes) $(extra n1)" '2 {"rack":"a|b","load":0.1,"ids":[1,"\u00E9"]}'

	scontrol update nodename=n2 extra='["a list"]'
	simnode inject n2 xid 3 79
	health n2
	drained n2 'gpu-nhc: gpu3 Xid 79'
	same "$(writes) $(extra n2)" '2 ["a list"]'
	fleet --json n2
	same "$(report '.nodes[] | "\(.action) \(.from_reason) \(.faults[].device)"')" 'reboot true gpu3'
	scontrol update nodename='n[1-2]' extra=
	health n2 --observe
	same "$(writes)" 2
	health n2
	same "$(writes)" 3
	count_calls 'drain.record = no'
	health n2
	same "$(extra n2)" '(null)'
}

@test "a Monday with 15 faulty nodes of 20 takes one command, one call and no job" {
	write_config 'drain.limit = 5' 'drain.degraded_runs = 1' '[nodes n6]' 'host.mounts = /scratch' \
		'[nodes n8]' 'resume.offence_limit = 1'
	own_hardware n{4..9} n1{6..9} n20
	start --nodelist=n1 --gres=gpu:8
	simnode inject n1 remap-failed 2
	simnode inject n2 remap-failed 2 && simnode set n2 2 serial 1650000000777
	for node in n4 n5; do simnode inject "$node" xid 3 79; done
	for node in n7 n8 n9; do simnode inject "$node" taint; done
	runs n{1,2} n{4..9}
	for node in n8 n9; do simnode repair "$node" taint; done
	runs n8 && runs n8 n9
	simnode inject n3 remap-pending 1
	for node in n3 n1{0..5}; do runs "$node"; done
	scontrol update nodename=n16 state=drain reason=$'fan\nState=IDLE'
	scontrol update nodename=n2 extra="$(extra n2 | jq .)"

	count_calls && chmod 666 calls
	fleet
	echo "$output"
	same "$status $(wc -l <calls) ${lines[0]}" '1 1 fail (faults on 15 of 20 nodes; 3 of those still in service)'
	table=$(tr -s ' ' <<<"$output")
	contains "$table" "$job ($(as_user id -un)) row remap failed"
	contains "$table" 'n2 drained gpu2 1650000000777 '
	contains "$table" 'n[4-5] drained gpu3 '
	contains "$table" 'kept in service by drain.limit: n[13-15]'
	contains "$table" "the reasons in 'sinfo -R': n16"
	fleet --json
	same "$(report '.nodes | group_by(.action) | map("\(.[0].action) \(length)") | join(", ")')" \
		'configure 1, nothing 1, reboot 3, replace 2, reset 7, resume 1'
	same "$(report '[.nodes[] | select(.drained)] | length')" 12
	same "$(report '.commands[1]')" "scontrol reboot 'n[4-5,7]'"
	contains "$(report '.commands[2]')" "clush -w 'n[3,10-12]' nvidia-smi --gpu-reset -i 0000:"
	same "$(report '.commands[3]')" "scontrol reboot 'n[13-15]'"
	eval "$(report '.commands[-1]')"
	in_service n8 && runs n8
	fleet --json 'n[8,20-21]'
	same "$status $(report '.nodes | length') $(report '.unreached[]')" '3 0 n21'
	release
}
