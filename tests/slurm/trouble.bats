#!/usr/bin/env bats
# A controller that is down or frozen, runs that overlap, and a state that cannot be used.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/slurm

@test "a healthy run makes one small call, and a healthy job none" {
	count_calls
	learn n1
	submit --gres=gpu:1
	ran_on n1
	same "$(sed 's/ --Format=.*//' calls)" 'sinfo --local --all --noheader --Node --nodes=n1'
}

@test "with the controller frozen, the run ends in time, keeps the fault and drains at the next" {
	simnode inject n1 xid 3 79
	kill -STOP "$(<"$CLUSTER/pids/slurmctld")"
	SECONDS=0
	health n1
	((SECONDS <= 20))
	finds 1 'fail gpu.xid gpu3' 'unknown nhc.slurm'
	kill -CONT "$(<"$CLUSTER/pids/slurmctld")"
	health n1
	drained n1 'gpu-nhc: gpu3 Xid 79'
}

@test "likewise with the controller down, and a reader that hangs as well" {
	write_config 'deadline.health = 8'
	simnode inject n1 xid 3 79
	simnode inject n1 gpu-hang 5
	stop_daemon slurmctld
	SECONDS=0
	health n1
	took=$SECONDS
	start_daemon slurmctld slurmctld -D
	((took <= 15))
	contains "$(report '[.findings[].check] | join(" ")')" nhc.slurm
	in_service n1
	simnode repair n1 gpu-hang 5
	health n1
	drained n1 'gpu-nhc: gpu3 Xid 79'
}

@test "runs that overlap lose no fault, and count one offence" {
	learn n1
	for gpu in {0..7}; do
		simnode inject n1 xid "$gpu" 79
		SLURMD_NODENAME=n1 "$CLUSTER/bin/healthcheck" &>/dev/null &
	done
	wait
	drained n1 gpu-nhc:
	nhc status n1 --json
	same "$(report '[(.faults | length), .offences] | join(" ")')" '8 1'
	same "$stderr" ''
}

@test "runs that overlap are not two in a row" {
	script slow "touch $PWD/began.\$\$" "until [[ -e $PWD/go ]]; do sleep 0.1; done"
	write_config "site.script.slow = $CLUSTER/bin/slow" "$(with_system_tools)"
	simnode inject n1 remap-pending 0
	for _ in 1 2; do SLURMD_NODENAME=n1 "$CLUSTER/bin/healthcheck" &>/dev/null & done
	both_began() { (($(find . -name 'began.*' | wc -l) == 2)); }
	wait_until 20 both_began
	touch go
	wait
	in_service n1
	health n1
	drained n1 gpu-nhc:
}

@test "a truncated state is set aside with a warning; it drains no node, and returns no bad one" {
	learn n1
	simnode inject n2 gpu-lost 1
	health n2
	truncate -s 90 "$CLUSTER"/state/n{1,2}/state.json
	health n1
	finds 0 'warn nhc.state'
	[[ -s $CLUSTER/state/n1/state.json.corrupt ]]
	in_service n1
	for _ in 1 2 3; do health n2; done
	drained n2 'gpu-nhc: gpu1 lost'
}

@test "a state in a later format is refused and untouched; jobs run, and no node is returned" {
	simnode inject n2 taint
	health n2
	simnode repair n2 taint
	mkdir "$CLUSTER/state/n1"
	for node in n1 n2; do echo '{ "version": 99 }' >"$CLUSTER/state/$node/state.json"; done
	for _ in 1 2 3; do health n2; done
	finds 3 'unknown nhc.state'
	drained n2 gpu-nhc:
	submit --gres=gpu:1
	ran_on n1
	for command in status clear 'pause --for 1h'; do
		read -ra words <<<"$command"
		nhc "${words[0]}" n1 "${words[@]:1}"
		refused 'version 99'
	done
	same "$(cat "$CLUSTER"/state/n{1,2}/state.json | uniq)" '{ "version": 99 }'
}

@test "runs that all drain for one fault record and tell it once" {
	script tell "echo told >>$PWD/told"
	write_config "$(with_system_tools)" "notify.command = $CLUSTER/bin/tell"
	simnode inject n1 gpu-lost 1
	for _ in {1..6}; do SLURMD_NODENAME=n1 "$CLUSTER/bin/healthcheck" &>/dev/null 3>&- & runs+=($!); done
	wait "${runs[@]}" || true
	same "$(history_of n1) $(<told)" 'drain told'
	grep -qx 'gpu_nhc_drained 1' "$CLUSTER/state/n1/gpu-nhc.prom"
}
