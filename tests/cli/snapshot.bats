#!/usr/bin/env bats
# --sysroot without an NVML library: the GPUs' facts come from the snapshot.
load ../lib/node
load ../lib/smi

check_snapshot() {
	mkdir -p "$NODE/commands"
	: >"$CONFIG"
	nhc check --json --sysroot "$NODE"
}

@test "saved nvidia-smi -q is judged together with sysfs, and NVML is not loaded" {
	smi_node | sed '/GPU 00000000:5D/,/Processes/s/Occurred : No/Occurred : Yes/' | saved nvidia_smi_q
	check_snapshot
	finds 1 'fail gpu.remap_failed gpu3'
	same "$(report '.gpus[3].nics[0].name')" mlx5_3
	[[ ! -e $NODE/nvml/calls ]]
}

@test "a GPU on the bus that nvidia-smi does not list fails" {
	smi_node | sed '/GPU 00000000:5D/,/Processes/d; /Attached/s/8/7/' | saved nvidia_smi_q
	check_snapshot
	finds 1 'fail gpu.count gpu3'
}

@test "whatever is missing is skipped" {
	rm -r "${NODE:?}"/{proc,dev}
	check_snapshot
	finds 0
	same "$(report '.checks | [."gpu.ecc", ."gpu.xid", ."pci.width"] | join(" ")')" 'skipped skipped ok'
	rm -r "${NODE:?}/sys"
	smi_node | saved nvidia_smi_q
	check_snapshot
	same "$status $(report '.gpus | length')" '0 8'
}

@test "a GPU whose sysfs files were not all saved is not taken for missing" {
	rm "$NODE/sys/bus/pci/devices/0000:5d:00.0/vendor" "$NODE/sys/bus/pci/devices/0000:93:00.0/class"
	check_snapshot
	finds 0
	same "$(report '.gpus | length')" 8
}

@test "saved output that is not nvidia-smi's is unknown" {
	echo 'command not found' | saved nvidia_smi_q
	check_snapshot
	finds 3 'unknown gpu.driver'
}

@test "no link leads out of a snapshot, and no pipe or device in it is opened" {
	echo 16 >"$BATS_TEST_TMPDIR/outside"
	for target in "$BATS_TEST_TMPDIR/outside" ../../../../outside; do
		ln -sf "$target" "$NODE/proc/sys/kernel/tainted"
		check_snapshot
		same "$status $(report '.checks."kernel.taint"')" '0 skipped'
	done
	rm "$NODE/dev/kmsg"
	mkfifo "$NODE/dev/kmsg"
	check_snapshot
	finds 3 'unknown kernel.log'
}

@test "a sysroot that does not exist is refused" {
	nhc check --sysroot "$NODE/nowhere"
	refused 'cannot open the sysroot'
}
