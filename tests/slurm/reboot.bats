#!/usr/bin/env bats
# Reboots through Slurm's RebootProgram: an admin's, and those of drain.reboot.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/slurm
load ../lib/boot

more_slurm_conf() { boot_slurm_conf; }

admins_reboot_comes_back_bad() {
	learn n1
	simnode inject n1 gpu-lost 1
	health n1
	scontrol reboot ASAP nextstate=resume n1
	let_reboot
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: gpu1 lost'
}

@test "after reboot ASAP nextstate=resume, a node that is still bad runs no job and drains again" {
	fresh_boots
	admins_reboot_comes_back_bad
}

@test "and so does a diskless one" {
	fresh_boots diskless
	admins_reboot_comes_back_bad
}

@test "one that the reboot has mended runs the next job, though no health run has seen all of it" {
	fresh_boots
	simnode inject n1 off-the-bus 5
	health n1
	same "$(reboots)" 0
	cp "$CLUSTER/state/n1/state.json" before.json
	scontrol reboot ASAP nextstate=resume n1
	let_reboot simnode repair n1 off-the-bus 5
	cp before.json "$CLUSTER/state/n1/state.json"
	submit --gres=gpu:1
	ran_on n1
	in_service n1
}

our_reboot_mends() {
	write_config 'drain.reboot = yes'
	simnode inject n1 xid 3 79
	health n1
	same "$(report .enforcement.reason)" \
		'gpu-nhc: gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot [reboot asked, drain 1]'
	health n1
	let_reboot
	drained n1 'gpu-nhc: gpu3 Xid 79'
	health_twice n1
	in_service n1
	simnode inject n1 xid 3 79
	health_twice n1
	same "$(node_reason n1)" \
		'gpu-nhc: gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot [held: back after a reboot]'
	has_registered
	same "$(reboots)" 1
}

@test "drain.reboot reboots once and returns the node; the same fault later holds it" {
	fresh_boots
	our_reboot_mends
	same "$(history_of n1)" 'drain reboot undrain drain'
}

@test "likewise on a diskless node" {
	fresh_boots diskless
	our_reboot_mends
}

our_reboot_does_not_mend() {
	write_config 'drain.reboot = yes'
	simnode inject n1 off-the-bus 1
	health n1
	let_reboot
	health n1
	contains "$(node_reason n1)" '[held: back after a reboot]'
	simnode repair n1 gpu-lost 1
	simnode repair n1 gpu-missing 1
	simnode wait n1 600
	for _ in 1 2 3; do health n1; done
	drained n1 'gpu-nhc: gpu1'
	has_registered
	same "$(reboots)" 1
}

@test "a fault that outlasts our reboot holds the node, even once it passes" {
	fresh_boots
	our_reboot_does_not_mend
}

@test "and holds a diskless one" {
	fresh_boots diskless
	our_reboot_does_not_mend
}

@test "the reboot waits for a running job, and none is asked for a repair or under an admin's drain" {
	fresh_boots
	write_config 'drain.reboot = yes'
	simnode inject n2 remap-failed 0
	scontrol update nodename=n3 state=drain reason='ticket 4'
	simnode inject n3 xid 0 79
	for node in n2 n3; do health "$node"; done
	[[ $(scontrol show node 'n[2-3]') != *REBOOT* ]]
	job=$(sbatch --parsable --wrap='until [ -e finish ]; do sleep 0.2; done')
	wait_until 30 job_is "$job" RUNNING
	simnode inject n1 needs-reset 6
	health n1
	contains "$(scontrol show node n1)" REBOOT_REQUESTED
	sleep 2
	same "$(reboots)" 0
	touch finish
	let_reboot simnode repair n1 needs-reset 6
	job_is "$job" COMPLETED
	health_twice n1
	in_service n1
}

@test "a diskless node that reboots for one GPU after another becomes a repeat offender" {
	fresh_boots diskless
	write_config 'drain.reboot = yes' 'resume.offence_limit = 2'
	simnode inject n1 xid 0 79
	health n1
	let_reboot
	health_twice n1
	simnode inject n1 xid 1 79
	health n1
	contains "$(node_reason n1)" '[held: repeat offender, 2 drains in 7d]'
	same "$(reboots)" 1
}
