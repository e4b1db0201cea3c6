#!/usr/bin/env bats
# Nodes that keep coming back.
load ../lib/slurm

# episode FAULT [N]: it drains n1, is repaired, and passes enough runs for the node to return.
episode() {
	simnode inject n1 "$@"
	health_twice n1
	drained n1 gpu-nhc:
	simnode repair n1 "$@"
	health_twice n1
}

offences() { nhc status n1 --json && report .offences; }

@test "a third drain in seven days holds the node and says so, until an admin resumes it" {
	episode taint
	episode remap-failed 4
	in_service n1
	simnode inject n1 gpu-lost 2
	health n1
	same "$(node_reason n1 | sed 's/.*; //')" 'reboot [held: repeat offender, 3 drains in 7d]'
	simnode repair n1 gpu-lost 2
	for _ in 1 2 3; do learn n1; done
	drained n1 'gpu-nhc: gpu2 lost'
	nhc status n1
	same "$status" 1
	contains "$output" 'HELD:     as a repeat offender'
	resume n1
	submit --gres=gpu:1
	ran_on n1
	episode taint
	in_service n1
	same "$(offences)" 1
}

@test "the limit and the window can be set, and clear lifts a hold" {
	write_config 'resume.offence_limit = 2' 'resume.offence_window = 1s'
	episode taint
	sleep 1
	episode taint
	in_service n1
	write_config 'resume.offence_limit = 2' 'resume.offence_window = 12h'
	episode taint
	contains "$(node_reason n1)" '[held: repeat offender, 2 drains in 12h]'
	nhc clear n1
	learn n1
	in_service n1
	write_config 'resume.offence_limit = 0'
	for _ in 1 2 3; do episode taint; done
	in_service n1
}

@test "a hold outlives the loss of the state" {
	write_config 'resume.offence_limit = 1'
	episode taint
	rm -r "$CLUSTER/state/n1"
	for _ in 1 2 3; do learn n1; done
	contains "$(node_reason n1)" 'repeat offender'
	drained n1 gpu-nhc:
	nhc clear n1
	health_twice n1
	in_service n1
}

@test "a missing subnet manager, a driver mismatch and slow training after a boot are no offences" {
	write_config 'resume.offence_limit = 1'
	learn n1
	episode no-subnet-manager 3
	in_service n1
	episode driver-mismatch
	in_service n1
	simnode reboot n1
	simnode wait n1 300
	episode port-down 3
	in_service n1
	same "$(offences)" 0
	simnode wait n1 300
	episode port-down 3
	contains "$(node_reason n1)" 'repeat offender'
}

@test "a fault that a resume did not mend is one offence, not several" {
	simnode inject n1 remap-failed 0
	for _ in 1 2 3; do
		health n1
		drained n1 gpu-nhc:
		resume n1
	done
	same "$(offences)" 1
}

@test "nor is a fabric manager that restarts, or what a GPU's reset shows, unless that lasts" {
	write_config 'resume.offence_limit = 1'
	learn n1
	for fault in fabric-not-ready gpu-unlisted nvlink-down; do
		episode "$fault" 2
		in_service n1
	done
	simnode inject n1 fabric-not-ready 2
	simnode inject n2 gpu-unlisted 2
	for node in n1 n2; do
		health "$node"
		simnode wait "$node" 300
		health "$node"
	done
	same "$(offences)" 0
	contains "$(node_reason n2)" 'repeat offender'
}

@test "nor is a degraded fault that another node has at the same time" {
	for node in n1 n2; do learn "$node"; done
	simnode inject n2 port-down 2
	health_twice n2
	episode port-down 5
	same "$(offences)" 0
	episode remap-pending 5
	same "$(offences)" 1
}
