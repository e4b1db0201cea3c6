#!/usr/bin/env bats
# The health program against a real controller.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/slurm

action() { report .enforcement.action; }

@test "a downed port drains the node, which returns after two clean runs" {
	learn n1
	simnode inject n1 port-down 5
	health n1
	finds 1 'fail ib.state mlx5_5'
	same "$(node_reason n1)" 'gpu-nhc: mlx5_5 down, Polling, nearest NIC of gpu5 (0000:a4:00.0); repair [degraded]'
	simnode repair n1 port-down 5
	learn n1
	drained n1 gpu-nhc:
	learn n1
	same "$(action)" undrain
	in_service n1
}

@test "check and --observe change nothing in Slurm" {
	simnode inject n1 ecc 0
	run -1 "$CLUSTER/bin/gpu-nhc" check -c "$CLUSTER/gpu-nhc.conf" --node n1
	health n1 --observe
	same "$status $(action)" '1 drain'
	in_service n1
}

@test "a bad config is exit 2, and drains nothing" {
	simnode inject n1 ecc 0
	write_config 'ib.rat = 400'
	health n1
	refused "gpu-nhc.conf:6: unknown key 'ib.rat'"
	in_service n1
}

@test "unknown neither drains nor resumes" {
	simnode inject n1 gpu-crash 2
	health n1
	same "$status" 3
	in_service n1
	simnode inject n1 taint
	health n1
	simnode repair n1 taint
	for _ in 1 2 3; do health n1; done
	drained n1 'gpu-nhc: kernel taint'
}

@test "Slurm's Gres is the expectation of a node that has seen nothing else" {
	simnode inject n1 gpu-missing 3
	health n1
	drained n1 "gpu-nhc: 7 of the 8 GPUs in Slurm's Gres"
}

@test "our reason follows the leading fault" {
	simnode inject n1 remap-pending 0
	health n1
	simnode inject n1 ecc 4
	health n1
	same "$(node_reason n1)" 'gpu-nhc: gpu4 ECC error, 1 uncorrectable (0000:93:00.0); reset GPU; 1 more'
}

@test "an admin's drain and a DOWN node are neither reworded nor lifted" {
	scontrol update nodename=n1 state=drain reason='ticket 12, not gpu-nhc: mine'
	scontrol update nodename=n2 state=down reason='gpu-nhc: set down by hand'
	for node in n1 n2; do
		simnode inject "$node" remap-failed 0
		health "$node"
		simnode repair "$node" remap-failed 0
		for _ in 1 2 3; do learn "$node"; done
	done
	drained n1 'ticket 12'
	same "$(node_reason n2)" 'gpu-nhc: set down by hand'
	contains "$(node_state n2)" down
	run -1 grep inventory "$CLUSTER/state/n1/state.json"
}

@test "after an admin's resume, a fault that still stands drains again" {
	simnode inject n1 remap-failed 0
	simnode inject n1 xid 2 79
	health n1
	resume n1
	health n1
	finds 1 'fail gpu.remap_failed gpu0'
	drained n1 'gpu-nhc: gpu0 row remap failed'
}

@test "an admin's resume after a repair is not undone" {
	simnode inject n1 remap-failed 0
	health n1
	simnode repair n1 remap-failed 0
	resume n1
	learn n1
	in_service n1
}

@test "a drain that vanishes over a reboot is no acknowledgement" {
	simnode inject n1 xid 2 64
	health n1
	simnode reboot n1
	resume n1
	health n1
	drained n1 'gpu-nhc: gpu2 Xid 64'
}

@test "the reboot that an Xid calls for returns the node" {
	simnode inject n1 off-the-bus 3
	health n1
	simnode repair n1 off-the-bus 3
	learn n1
	drained n1 gpu-nhc:
	learn n1
	in_service n1
}

@test "with its state lost, a node returns only when the device in its reason passes" {
	learn n1
	simnode inject n1 port-down 5
	health n1
	rm -r "$CLUSTER/state/n1"
	for _ in 1 2 3; do health n1; done
	finds 0 'warn ib.state mlx5_5'
	simnode inject n1 nic-missing 5
	for _ in 1 2 3; do learn n1; done
	drained n1 'gpu-nhc: mlx5_5 down'
	simnode repair n1 nic-missing 5
	learn n1
	learn n1
	in_service n1
}

@test "degraded drains stop at the limit though all nodes fail at once, and broken ones do not" {
	write_config 'gpu.count = 9'
	for node in "${NODES[@]}"; do
		SLURMD_NODENAME=$node "$CLUSTER/bin/healthcheck" &>"$node.out" &
	done
	wait
	same "$(sinfo -h -N -o '%T %E' | grep -c '^drained .*gpu.count.*degraded')" 2
	spared=$(sinfo -h -N -o '%N %T' | awk '$2 ~ /^idle/ { print $1 }')
	contains "$(<"$spared.out")" 'STAYS IN SERVICE: drain.limit is 2'
	simnode inject "$spared" ecc 0
	health "$spared"
	drained "$spared" 'gpu-nhc: gpu0 ECC'
}

@test "reasons that outlast their drains neither shield a node nor count against the limit" {
	write_config 'drain.limit = 1'
	scontrol update nodename=n1 state=drain reason='ticket 13'
	scontrol update nodename=n2 state=drain reason='gpu-nhc: long mended [degraded]'
	resume n1
	resume n2
	simnode inject n1 remap-pending 0
	health n1
	drained n1 'gpu-nhc: gpu0 row remap pending'
}

@test "with the controller frozen, the run ends in time, keeps the fault and drains at the next" {
	write_config 'deadline.health = 4'
	simnode inject n1 xid 3 79
	kill -STOP "$(<"$CLUSTER/pids/slurmctld")"
	SECONDS=0
	health n1
	((SECONDS <= 6))
	finds 1 'fail gpu.xid gpu3' 'unknown nhc.slurm'
	kill -CONT "$(<"$CLUSTER/pids/slurmctld")"
	health n1
	drained n1 'gpu-nhc: gpu3 Xid 79'
}

@test "a node that Slurm does not know is our trouble, and is said" {
	health n1 --node n9 --sysroot "$CLUSTER/nodes/healthy"
	contains "$stderr" 'n9 not found'
	same "$status" 3
}
