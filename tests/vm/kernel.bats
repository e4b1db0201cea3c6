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

# chassis NAME: a health run of the checks host.NAME* alone, with a state of its own.
chassis() {
	run --separate-stderr guest "echo '$(chassis_config "$1")' >/etc/chassis.conf
		gpu-nhc enforce --observe --json -c /etc/chassis.conf"
}

# replay_chassis NAME: the same checks on a snapshot.
replay_chassis() {
	run --separate-stderr guest "echo '$(chassis_config "$1")' >/etc/chassis.conf
		gpu-nhc collect -c /etc/chassis.conf /tmp/snapshot-$1 >&2 || true
		gpu-nhc check --json -c /etc/chassis.conf --sysroot /tmp/snapshot-$1"
}

# With none of the tools, which would take collect a minute here.
chassis_config() {
	printf '%s\n' 'state_dir = /var/chassis' 'slurm_conf = /etc/slurm.conf' 'catalog.path = /opt' \
		'check.* = off' "check.host.$1* = on"
}

load_nvme() { guest modprobe --dirname /kernel nvme && await 'test -e /dev/nvme0n1'; }

critical_warning() { monitor qom-set /machine/peripheral/disk smart_critical_warning "$1"; }

# log_event SENSOR_TYPE SENSOR EVENT_TYPE OFFSET: as the BMC's own. 0x80 in the type deasserts.
log_event() { guest ipmitool raw 0x0a 0x44 0 0 2 0 0 0 0 0x20 0 4 "$@" 0xff 0xff >/dev/null; }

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

@test "the watcher sleeps through a user's forgeries, and starts a health run for the kernel's record" {
	configure 'mode = observe'
	guest 'setsid gpu-nhc watch -c /etc/nhc.conf </dev/null &>/tmp/watch & echo $! >/tmp/watcher'
	await 'grep -q watching /tmp/watch'
	guest 'echo "<4>NVRM: Xid (PCI:0000:01:00): 79, pid=1, forged" >/dev/kmsg
		cd /tmp && cp /opt/crash "NVRM: Xid (0000): 79" && ! setpriv --reuid=1000 "./NVRM: Xid (0000): 79"; sleep 1'
	wakeups='grep ctxt_switches /proc/$(</tmp/watcher)/status'
	same "$(guest "$wakeups; sleep 1")" "$(guest "$wakeups")"
	same "$(guest cat /tmp/watch)" "gpu-nhc: watching the kernel's log"
	[[ $(guest cat /var/state/state.json) != *'fatal PCIe error'* ]]
	aer 2 '\0\0\x04\0' '\0\0\0\0'
	await 'grep -q "fatal PCIe error" /var/state/state.json'
	contains "$(guest 'cat /tmp/watch; kill $(</tmp/watcher)')" 'starting a health run: fatal PCIe error'
}

@test "ext4 passes when it is full, frozen or remounted read-only, and fails after an error or a shutdown" {
	load_nvme
	guest 'mkdir /scratch /bound /image && mount -o errors=remount-ro /dev/nvme0n1 /scratch
		truncate -s 4M /tmp/image && mkfs.ext4 -q /tmp/image && mount -o loop /tmp/image /image
		xfs_io -x -c shutdown /image
		mount --bind /scratch /bound && ! cat /dev/zero 2>/dev/null >/scratch/fill && fsfreeze --freeze /scratch'
	chassis filesystem
	guest 'fsfreeze --unfreeze /scratch && umount /image'
	finds 0
	same "$(report '.checks["host.filesystem"]')" ok
	guest mount -o remount,ro /scratch
	chassis filesystem
	finds 0
	guest 'mount -o remount,rw /scratch && echo test >/sys/fs/ext4/nvme0n1/trigger_fs_error'
	chassis filesystem
	finds 1 'fail host.filesystem /scratch'
	guest 'umount /bound /scratch && mount /dev/nvme0n1 /scratch && xfs_io -x -c shutdown /scratch'
	chassis filesystem
	guest umount /scratch
	finds 1 'fail host.filesystem /scratch'
	says 'has shut down, ext4 on nvme0n1' repair degraded
}

@test "XFS that has shut down fails, also under another mount, and in a snapshot" {
	guest 'modprobe --dirname /kernel --all virtio_blk xfs
		mkdir /local /other && mount /dev/vda /local && mount --bind /local /other'
	chassis filesystem
	finds 0
	guest 'mkdir /third && mount --bind /local /third && umount /local
		mount -t tmpfs none /other && xfs_io -x -c shutdown /third'
	replay_chassis filesystem
	guest umount /third /other /other
	finds 1 'fail host.filesystem /other'
	says 'has shut down, xfs on vda'
}

@test "an NVMe drive passes, warns of its temperature, and fails when its media is read-only" {
	load_nvme
	chassis nvme
	same "$status $(report '.checks | "\(.["host.nvme"]) \(.["host.nvme_errors"])"')" '0 ok ok'
	critical_warning 2
	chassis nvme
	finds 0 'warn host.nvme nvme0'
	critical_warning 8
	replay_chassis nvme
	critical_warning 0
	finds 1 'fail host.nvme nvme0'
	same "$(report '.findings[0] | "\(.message), \(.pci) \(.serial)"')" 'media is read-only, 0000:00:12.0 S1'
}

@test "the kernel's own modules, processes, drives, swap, load and clock are held to the config" {
	local wanted=('check.* = off' 'check.host.[mpnslc]* = on' 'host.nvme_count = 1' 'host.numa_nodes = 1'
		'host.swap = 0' 'host.load = 99 99 99' 'host.clock_sync = yes')
	load_nvme
	configure "${wanted[@]}" 'host.modules = loop lustre' 'host.processes = kthreadd:0 init sshd'
	nhc check
	finds 1 'fail host.modules lustre' 'fail host.processes sshd' 'fail host.clock_sync clock'
	# adjtimex with ADJ_MAXERROR and nothing else, as chronyd without rtcsync leaves it.
	guest "perl -e '\$timex = pack(q(Ix4qqqx176), 4, 0, 0, 1000); syscall(159, \$timex) >= 0 or die'"
	configure "${wanted[@]}"
	nhc check
	same "$(report '.checks | [."host.clock_sync", ."host.swap", ."host.load", ."host.nvme_count", ."host.numa_nodes"] | unique[]')" ok
	configure
}

@test "the BMC's old records are a baseline; a new one counts once, also past a reboot; ipmitool's text agrees" {
	# ipmitool would spend seconds of each call on the list of all makers.
	guest 'modprobe --dirname /kernel --all ipmi_si ipmi_devintf && printf "0\n  Reserved\n" >/tmp/makers
		for list in /usr/share/misc/enterprise-numbers*; do mount --bind /tmp/makers "$list" || true; done'
	await 'test -e /dev/ipmi0'
	log_event 0x07 0x60 0x6f 0
	chassis ipmi
	same "$status $(report '.checks["host.ipmi"]')" '0 ok'
	log_event 0x0c 0x53 0x6f 1 && log_event 0x08 0x51 0x6f 3
	guest "sed -i '/boot_id/s/-/0/' /var/chassis/state.json"
	replay_chassis ipmi
	finds 1 'fail host.ipmi memory#0x53' 'warn host.ipmi psu#0x51'
	chassis ipmi
	finds 1 'fail host.ipmi memory#0x53' 'warn host.ipmi psu#0x51'
	says 'Uncorrectable ECC' repair broken
	guest gpu-nhc clear -c /etc/chassis.conf
	log_event 0x08 0x51 0xef 3
	chassis ipmi
	finds 0
	run --separate-stderr guest 'ipmitool sel elist | gpu-nhc explain -c /etc/nhc.conf --json -'
	finds 1 'fail host.ipmi cpu#0x60' 'fail host.ipmi memory#0x53'
	# In a log that is read anew, records are told apart by their dates.
	guest 'ipmitool sel clear && sleep 1'
	log_event 0x07 0x61 0x6f 1
	chassis ipmi
	guest rmmod ipmi_devintf
	finds 1 'fail host.ipmi cpu#0x61'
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
