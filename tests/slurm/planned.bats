#!/usr/bin/env bats
# Planned work: pauses, an admin's drain and a maintenance reservation.
load ../lib/slurm

opened_nvml() { [[ -e $CLUSTER/nodes/n1/nvml/calls ]]; }
forget_nvml_calls() { rm -f "$CLUSTER/nodes/n1/nvml/calls"; }

@test "under a pause the driver can be unloaded: nothing opens it, and nothing drains" {
	learn n1
	nhc pause n1 --for 2h
	forget_nvml_calls
	simnode inject n1 driver-unloaded
	simnode inject n1 xid 1 79
	learn n1
	contains "$(report '.notes[]')" 'paused until'
	submit --gres=gpu:1
	ran_on n1
	run ! opened_nvml
	simnode repair n1 driver-unloaded
	nhc pause n1 --end
	learn n1
	opened_nvml
	same "$(history_of n1)" 'pause unpause'
	simnode inject n1 xid 1 79
	health n1
	drained n1 'gpu-nhc: gpu1 Xid 79'
}

@test "a pause of some checks leaves the others on, expires by itself, and takes new baselines" {
	learn n1
	nhc pause n1 --for 2h --checks 'ib.*'
	simnode inject n1 port-down 2
	simnode inject n1 symbol-errors 3 50000
	simnode inject n1 persistence-off 0
	health_twice n1
	finds 0 'warn gpu.persistence'
	simnode repair n1 persistence-off 0
	simnode wait n1 7200
	health_twice n1
	finds 1 'fail ib.state mlx5_2'
	drained n1 'gpu-nhc: mlx5_2 down'
}

@test "no node returns under a pause, and a GPU known to be broken still takes no job" {
	simnode inject n1 remap-failed 1
	health n1
	nhc pause n1 --for 1h --checks 'gpu.*'
	simnode repair n1 remap-failed 1
	for _ in 1 2 3; do health n1; done
	finds 1 'fail gpu.remap_failed gpu1'
	drained n1 gpu-nhc:
	nhc pause n1 --end
	health_twice n1
	in_service n1
}

@test "status shows our fault under an admin's drain, which drains, as no offence, once they resume" {
	scontrol update nodename=n1 state=drain reason='ticket 12'
	simnode inject n1 remap-failed 1
	health n1
	nhc status n1 --json
	same "$(report '[.slurm.holder, .slurm.reason, .faults[].check] | join("|")')" \
		'other|ticket 12|gpu.remap_failed'
	contains "$(report .slurm.reason_by)" "$(id -un)@"
	resume n1
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: gpu1 row remap failed'
	nhc status n1 --json
	same "$(report '[.slurm.holder, .offences] | join(" ")')" 'gpu-nhc 0'
}

@test "errors from work under an admin's drain do not drain the node afterwards" {
	learn n1
	scontrol update nodename=n1 state=drain reason='new cables'
	simnode inject n1 port-flaps 3 40
	health n1
	finds 0 'warn ib.flaps mlx5_3'
	resume n1
	health_twice n1
	in_service n1
}

@test "under a MAINT reservation nothing is learned, and a drain is no offence" {
	write_config 'resume.offence_limit = 1'
	scontrol create reservation reservationname=work nodes=n1 flags=maint start=now duration=10 user="$(id -un)"
	wait_until 30 node_is n1 maint
	learn n1
	run -1 grep inventory "$CLUSTER/state/n1/state.json"
	simnode inject n1 taint
	health n1
	same "$(node_reason n1)" 'gpu-nhc: kernel taint M (machine check); reboot'
	simnode repair n1 taint
	health_twice n1
	same "$(action)" undrain
	scontrol delete reservationname=work
	in_service n1
	learn n1
	grep -q inventory "$CLUSTER/state/n1/state.json"
}
