#!/usr/bin/env bats
# The health program against a real controller.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/slurm

@test "a downed port drains the node at the second run, and it returns after two clean ones" {
	learn n1
	simnode inject n1 port-down 5
	health n1
	same "$(action)" none
	contains "$stderr" 'it drains n1 if 2 health runs in a row see it'
	in_service n1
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

@test "one flap warns, however often it comes, and so does one that an unknown interrupts" {
	learn n1
	for _ in 1 2; do
		simnode inject n1 port-down 5
		health n1
		simnode repair n1 port-down 5
		health n1
		finds 0 'warn ib.state mlx5_5'
		says 'but has since recovered'
	done
	for answer in 1 'error 999' 1; do
		simnode set n1 2 remap_pending "$answer"
		health n1
	done
	in_service n1
}

@test "the numbers of runs that drain and return a node can be set" {
	write_config 'drain.degraded_runs = 3' 'resume.clean_runs = 1'
	simnode inject n1 remap-pending 0
	health_twice n1
	in_service n1
	health n1
	drained n1 gpu-nhc:
	simnode repair n1 remap-pending 0
	learn n1
	in_service n1
}

@test "the reason is read again just before an undrain, so an admin who comes between wins" {
	simnode inject n1 taint
	health n1
	simnode repair n1 taint
	learn n1
	count_calls
	script counted/sinfo "$(command -v sinfo) \"\$@\"" "[[ -e $PWD/done ]] && exit" \
		"touch $PWD/done" "$(command -v scontrol) update nodename=n1 state=drain reason=mine"
	learn n1
	drained n1 mine
}

@test "check and --observe change nothing in Slurm" {
	simnode inject n1 ecc 0
	run -1 "$CLUSTER/bin/gpu-nhc" check -c "$CLUSTER/gpu-nhc.conf" --node n1
	health n1 --observe
	same "$status $(action)" '1 drain'
	in_service n1
}

@test "a bad config with no good one before it is exit 2, and drains nothing" {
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
	health_twice n1
	simnode inject n1 ecc 4
	health n1
	same "$(node_reason n1)" 'gpu-nhc: gpu4 ECC error, 1 uncorrectable (0000:93:00.0); reset GPU; 1 more'
}

@test "a check can be off, warn only or have another threshold, on some nodes" {
	write_config 'drain.degraded_runs = 1' '[nodes n1]' 'check.gpu.remap* = off' \
		'[nodes n2]' 'check.gpu.remap_failed = warn' '[nodes n3]' 'gpu.temperature = 60'
	for node in n1 n2; do simnode inject "$node" remap-failed 1; done
	for node in "${NODES[@]}"; do simnode inject "$node" hot 2 65; done
	learn n1
	health n2
	finds 0 'warn gpu.remap_failed gpu1'
	health n3
	drained n3 'gpu-nhc: gpu2 hot at 65 C, and gpu.temperature is 60'
	submit --gres=gpu:1 --nodes=2
	ran_on 'n[1-2]'
}

@test "switching a check off returns the nodes that it drained" {
	simnode inject n1 xid 2 64
	health n1
	write_config 'check.gpu.xid = off'
	health_twice n1
	in_service n1
}

@test "mode = observe stops drains and returns alike, with no restart, and makes no change" {
	simnode inject n1 taint
	health n1
	simnode repair n1 taint
	simnode inject n2 ecc 1
	count_calls 'mode = observe' 'drain.reboot = yes'
	for node in n1 n2 n1 n2 n1; do health "$node"; done
	submit --gres=gpu:1
	ran_on n2
	drained n1 'gpu-nhc: kernel taint'
	run -1 grep -v '^sinfo .* --nodes=' calls
	same "$(history_of n2)" would_drain
	write_config
	health n1
	health n2
	in_service n1
	drained n2 'gpu-nhc: gpu1 ECC'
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
	same "$(history_of n1)" ''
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
	health_twice n1
	rm -r "$CLUSTER/state/n1"
	for _ in 1 2 3; do health n1; done
	finds 0 'warn ib.state mlx5_5'
	simnode inject n1 nic-missing 5
	for _ in 1 2 3; do health n1 && finds 0 'warn ib.devices gpu5'; done
	drained n1 'gpu-nhc: mlx5_5 down'
	simnode repair n1 nic-missing 5
	learn n1
	learn n1
	in_service n1
}

@test "reasons that outlast their drains neither shield a node nor count against the limit" {
	write_config 'drain.limit = 1'
	scontrol update nodename=n1 state=drain reason='ticket 13'
	scontrol update nodename=n2 state=drain reason='gpu-nhc: long mended [degraded]'
	resume n1
	resume n2
	simnode inject n1 remap-pending 0
	health_twice n1
	drained n1 'gpu-nhc: gpu0 row remap pending'
}

@test "a node that Slurm does not know is our trouble, and is said" {
	health n1 --node n9 --sysroot "$CLUSTER/nodes/healthy"
	contains "$stderr" 'n9 not found'
	same "$status" 3
}
