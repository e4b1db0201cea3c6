#!/usr/bin/env bats
# The real programs, with no sysroot, against a real kernel's faults. What cannot be undone is last.
# shellcheck disable=SC2016 # for the guest's shell
load machine

configure() {
	guest "printf '%s\n' 'gpu.nvml_library = /driver/libnvidia-ml.so.1' 'state_dir = /var/state' \
		'slurm_conf = /etc/slurm.conf' 'drain.boot_grace = 0' ${*@Q} >/etc/nhc.conf"
}

nhc() { run --separate-stderr guest gpu-nhc "$@" -c /etc/nhc.conf --json; }
observe() { nhc enforce --observe; }

# hook NAME GRES_INDEXES: of job 7.
hook() {
	run guest "echo AutoDetect=nvml >/etc/gres.conf
		SLURM_JOB_ID=7 SLURM_JOB_GPUS=$2 gpu-nhc-job $1 -c /etc/nhc.conf 2>&1"
}

# aer BUS UNCORRECTABLE CORRECTABLE: the two are the bytes of the status registers.
aer() { guest "{ printf '\\x0$1\\0\\0\\0$2$3' && head -c 20 /dev/zero; } >/tmp/aer && cat /tmp/aer >/dev/aer_inject"; }

setup() { configure && guest gpu-nhc clear -c /etc/nhc.conf >/dev/null; }
teardown() { guest fsfreeze --unfreeze /driver 2>/dev/null || true; }

@test "a healthy guest passes, and so do the prologs of jobs with and without a GPU" {
	observe
	finds 0
	same "$(report '"\(.gpus | length) \(.inventory.nics[].name)"')" '2 rxe0'
	same "$(report '.checks | [.["gpu.recovery", "pci.aer", "pci.width", "kernel.log", "kernel.taint", "ib.state"]] | unique[]')" ok
	for gpus in 0,1 ''; do hook prolog "$gpus" && same "$status $output" '0 '; done
}

@test "the kernel keeps a hook from the device of another job's GPU, and nobody else" {
	guest ': >/driver/nvml/opens'
	hook prolog 1
	same "$status $output" '0 '
	same "$(guest sort -u /driver/nvml/opens)" 0000:02:00.0
	guest 'cat /dev/nvidia0 && ! grep /dev/nvidia /proc/1/mountinfo'
}

@test "probe rdma runs the real ib_write_bw and ib_read_bw" {
	nhc probe rdma --size 4K
	same "$status $(report '.probe.transfers[] | [.from, .write_gbit_s > 0, .read_gbit_s > 0] | join(" ")')" \
		'0 rxe0 true true'
}

@test "a Soft-RoCE port that goes down fails, perftest's complaint is no verdict, and it returns" {
	configure 'drain.degraded_runs = 1'
	guest ip link set v1 down
	await 'grep -q DOWN /sys/class/infiniband/rxe0/ports/1/state'
	observe
	finds 1 'fail ib.state rxe0' 'warn ib.flaps rxe0'
	run guest 'ib_write_bw -d rxe0 2>&1 | gpu-nhc explain -c /etc/nhc.conf -'
	same "$status" 3
	guest ip link set v1 up
	await 'grep -q ACTIVE /sys/class/infiniband/rxe0/ports/1/state'
	observe
	same "$status $(report '.checks["ib.state"]')" '0 ok'
	guest rm -r /var/state && observe
}

@test "a reader in D state costs its deadline once, and is gone when the kernel lets go" {
	configure 'deadline.health = 12'
	guest fsfreeze --freeze /driver
	observe
	finds 3 'unknown gpu.lost gpu'{0,1}
	says 'cannot be killed'
	stuck=$(guest 'grep -l "(gpu-nhc) D" /proc/[0-9]*/stat')
	# The session of both GPUs, and one for each when that had stalled.
	same "$(wc -l <<<"$stuck")" 3
	observe
	says 'still stuck'
	same "$(guest 'grep -l "(gpu-nhc) D" /proc/[0-9]*/stat')" "$stuck"
	guest fsfreeze --unfreeze /driver
	await '! cat /proc/[0-9]*/stat | grep -q "(gpu-nhc) D"'
	configure && observe
	finds 0
}

@test "a process in an ended job's cgroup is its leftover, though it is older than the prolog" {
	guest 'mount -t cgroup2 none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir -p slurmstepd.scope/job_7
		sleep 100 &>/dev/null &
		echo $! | tee slurmstepd.scope/job_7/cgroup.procs >/driver/nvml/0000:01:00.0/process'
	hook prolog 0 && hook epilog 0
	guest 'kill "$(</driver/nvml/0000:01:00.0/process)"'
	contains "$output" 'warn gpu.leftovers'
}

@test "an overrun ring warns until it is cleared, and a user's record forges nothing" {
	observe
	guest 'for _ in {1..2000}; do printf "%200s\n" x >/dev/kmsg; done
		echo "<3>NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus." >/dev/kmsg'
	observe && observe
	finds 0 'warn kernel.log'
	says overwritten
	guest gpu-nhc clear -c /etc/nhc.conf
	observe
	finds 0
}

@test "a program that is named like an Xid and crashes forges nothing, nor does a user's interface" {
	guest 'cd /tmp && echo 1 >/proc/sys/debug/exception-trace
		for name in "NVRM: Xid (0000): 79" "NVRM: Xid (0000:01:00): 64, x" "NVRM: Xid (PCI:0000:01:00): 79,"; do
			cp /opt/crash "$name" && ! setpriv --reuid=1000 "./$name"
		done
		setpriv --reuid=1000 unshare --user --map-root-user --net ip link set lo name mce'
	contains "$(guest dmesg)" ' in NVRM: Xid (0000): 79['
	observe
	finds 0
}

@test "one correctable PCIe error passes, and past the limit they fail" {
	configure 'counter.aer_correctable.warn = 0' 'counter.aer_correctable.fail = 3'
	aer 1 '\0\0\0\0' '\x40\0\0\0'
	await 'grep -q "TOTAL_ERR_COR 1" /sys/bus/pci/devices/0000:01:00.0/aer_dev_correctable'
	observe
	finds 0
	for _ in 1 2 3; do aer 1 '\0\0\0\0' '\x40\0\0\0'; done
	await 'grep -q "TOTAL_ERR_COR 4" /sys/bus/pci/devices/0000:01:00.0/aer_dev_correctable'
	observe
	finds 1 'fail pci.aer gpu0'
	says '' repair degraded
}

@test "a fatal PCIe error is broken, and refuses that GPU's job and no other" {
	aer 2 '\0\0\x04\0' '\0\0\0\0'
	await 'dmesg | grep -q "device recovery"'
	hook prolog 1
	same "$status" 10
	contains "$output" 'fail pci.aer'
	hook prolog 0
	same "$status" 0
}

@test "a device that is removed is missed" {
	monitor device_del gpu1
	await '! test -e /sys/bus/pci/devices/0000:02:00.0'
	observe
	same "$status" 1
	contains "$(report '.findings[] | "\(.check) \(.device)"')" 'gpu.count gpu1'
}

@test "a corrected machine check passes; an uncorrected one taints, and refuses even a job without GPUs" {
	guest 'rm -r /proc/driver/nvidia/gpus/0000:02:00.0 /driver/nvml/0000:02:00.0
		gpu-nhc clear --accept gpu1 -c /etc/nhc.conf && gpu-nhc clear -c /etc/nhc.conf
		echo 1 >/sys/devices/system/machinecheck/machinecheck0/check_interval'
	monitor mce 0 1 0x9c00000000000090 0 0x12345000 0x8c
	await 'dmesg | grep -q "Machine check events logged"'
	observe
	same "$status" 0
	monitor mce -b 0 2 0xbd000000000000c0 0x5 0x22345000 0x8c
	await 'dmesg | grep -q "Memory failure"'
	hook prolog ''
	same "$status" 10
	observe
	contains "$(report '.findings[] | "\(.status) \(.check)"')" 'fail kernel.taint'
}
