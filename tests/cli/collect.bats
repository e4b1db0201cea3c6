#!/usr/bin/env bats
# collect, and then check --sysroot with no config but the site's expectations.
load ../lib/node
load ../lib/live
load ../lib/optics

SNAPSHOT=$BATS_TEST_TMPDIR/snapshot

# replays [LINE...]: the snapshot, with the node gone, gives the report that is in $output.
replays() {
	local view='{status, findings, gpus, checks}' before
	before=$(report "$view")
	rm -rf "$NODE" "$STATE" "$TOOLS"
	printf '%s\n' "$@" >"$CONFIG"
	nhc check --json --sysroot "$SNAPSHOT"
	same "$(report "$view")" "$before"
}

@test "a snapshot gives the findings of the run, with all that the node remembered" {
	learn
	sim inject xid 0
	observe
	for fault in switch-dead:1 ecc:2 power-brake:3 port-slow:4 symbol-errors:5 acs:6 gpu-link-narrow:7 \
		dimm-errors:0 bond-member:0 cpu-offline:0 taint:0; do
		sim inject "${fault%:*}" "${fault#*:}"
	done
	sim log 'NVRM: GPU 0000:93:00.0: RmInitAdapter failed! (0x22:0x40:1)'
	check
	same "$(report '.findings | length')" 13
	expected=$(report .findings)
	nhc collect --json "$SNAPSHOT"
	same "$(report .findings)" "$expected"
	replays
}

@test "so does one of a live node, with its tools, scripts and mounts" {
	needs_root
	module 0.02 1.1 >"$BATS_TEST_TMPDIR/module.txt"
	tool ethtool "test \"\$*\" = '-m eth1' && cat $BATS_TEST_TMPDIR/module.txt"
	tool disks 'echo bad disk; exit 1'
	tool lscpu 'echo Architecture: sim'
	tool ibnetdiscover "touch $BATS_TEST_TMPDIR/walked"
	SETTING="site.script.disks = $TOOLS/disks"$'\nhost.mounts = /nowhere\ndrain.boot_grace = 0'
	live collect "$SNAPSHOT"
	finds 1 'fail eth.optics eth1' 'fail host.mounts /nowhere' 'fail site.script disks'
	contains "$(report '.notes[]')" 'these tools are absent: nvidia-smi nvcc'
	same "$(<"$SNAPSHOT/commands/lscpu.txt")" 'Architecture: sim'
	[[ ! -e $BATS_TEST_TMPDIR/walked ]]
	replays "$SETTING" 'kernel.taint_fail = none' 'kernel.taint_warn = none' 'host.free_space = 0%'
}

@test "so does one of an AMD node, whose clear-on-read file is left alone" {
	rm -r "$NODE"
	sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	sim inject amd-ue 1
	sim inject amd-bad-page 2
	sim inject amd-xgmi-down 3
	nhc collect --json "$SNAPSHOT"
	finds 1 'fail gpu.remap_failed gpu2' 'fail gpu.xgmi gpu3' 'fail gpu.ras gpu1'
	same "$(find "$SNAPSHOT" -name xgmi_error)" ''
	replays
}

@test "a reader that crashed and a file that could not be read are unknown in the snapshot too" {
	sim inject gpu-crash 3
	rm "$NODE/sys/class/infiniband/mlx5_1/ports/1/state"
	mkdir "$NODE/sys/class/infiniband/mlx5_1/ports/1/state"
	nhc collect --json "$SNAPSHOT"
	finds 3 'unknown gpu.lost gpu3' 'unknown ib.state mlx5_1'
	replays
}

@test "an entry that was asked for by name is in the snapshot" {
	tool ibnetdiscover 'printf "Switch 8 \"S-01\" # \"leaf\"\n[1] \"H-02\"[1](2) # \"n1\" lid 2 4xHDR\n[2] \"H-03\"[1](3) # \"n2\" lid 3 1xHDR\n"'
	live collect --with ibnetdiscover "$SNAPSHOT"
	finds 0 'warn ib.fabric'
	replays 'kernel.taint_fail = none' 'kernel.taint_warn = none' 'host.free_space = 0%'
}

@test "a snapshot is its owner's alone, changes no state, and overwrites nothing" {
	nhc collect "$SNAPSHOT"
	same "$status $(stat -c %a "$SNAPSHOT")" '0 700'
	[[ ! -e $STATE ]]
	nhc collect "$SNAPSHOT"
	refused 'is not empty'
	nhc collect "$SNAPSHOT/no/such"
	refused 'cannot create'
}

@test "a snapshot that does not fit is an error" {
	PREPARE='mount -t tmpfs -o size=64k,mode=700 none /mnt' live collect /mnt/snapshot
	refused 'No space left'
}

@test "a snapshot from a later release is refused, and so is a damaged one" {
	nhc collect "$SNAPSHOT"
	echo '{ "version": 99 }' >"$SNAPSHOT/facts.json"
	nhc check --sysroot "$SNAPSHOT"
	refused 'is not in version 1'
	echo '{ "vers' >"$SNAPSHOT/facts.json"
	nhc check --sysroot "$SNAPSHOT"
	refused facts.json:1
}

@test "a snapshot made by hand is read for every entry that it has" {
	rm -r "$NODE"
	saved ibstat <<<$'CA \'mlx5_7\'\nPort 1:\nState: Down'
	saved kernel_taint <<<128
	saved dmesg_ring <<<'[Mon Jan  4 10:00:00 2027] NVRM: Xid (PCI:0000:5d:00): 79, pid=1, gone'
	saved nvidia_smi_query <<<'0, 00000000:5D:00.0, GPU-1, NVIDIA L40, 8.9, 3, 46068'
	saved nvidia_smi_compute_apps <<<'00000000:5D:00.0, 77, 512'
	saved rocm_version <<<6.4.1-83
	saved ofed_version <<<MLNX_OFED_LINUX-24.10-1.1.4.0:
	saved ethtool_drv.eth0.100 <<<$'driver: ice\nfirmware-version: 4.50'
	: >"$CONFIG"
	nhc check --json --sysroot "$NODE"
	finds 1 'fail gpu.xid gpu0' 'fail kernel.taint' 'warn ib.state mlx5_7'
	same "$(report -c '.gpus[0] | [.compute_capability, .processes[0].pid]')" '["8.9",77]'
	same "$(report -c '.inventory | [.versions.rocm, .versions.ofed, .interfaces[0].name]')" \
		'["6.4.1-83","24.10-1.1.4.0","eth0.100"]'
}
