#!/usr/bin/env bats
# Text that a user chooses, in the kernel's log.
load ../lib/node

# A message for each entry of the built-in rules.
MESSAGES=(
	'NVRM: Xid (PCI:0000:13:00): 79, GPU has fallen off the bus.'
	'nvidia-nvswitch0: SXid (PCI:0000:07:00.0): 20034, Fatal, Link 12 is down'
	'NVRM: GPU 0000:13:00.0: GPU has fallen off the bus.'
	'NVRM: The NVIDIA GPU 0000:13:00.0 has fallen off the bus'
	'NVRM: API mismatch: the client has the version 1'
	'amdgpu 0000:13:00.0: amdgpu: uncorrectable hardware error(ERREVENT_ATHUB_INTERRUPT) detected!'
	'amdgpu 0000:13:00.0: amdgpu: GPU reset(2) failed'
	'mlx5_core 0000:14:00.0: poll_health:1:(pid 0): Fatal error 1 detected'
	'a 0000:13:00.0: PCIe Bus Error: severity=Uncorrected (Fatal), type=Transaction Layer'
	'a 0000:13:00.0: AER: device recovery failed'
	'a 0000:13:00.0: DPC: containment event, status:0x1f01'
	'{1}[Hardware Error]: event severity: fatal'
	'BERT: Error records from previous boot:'
	'mce: Uncorrected hardware memory error in user-access at 1000'
	'[Hardware Error]: System Fatal error.'
	'EDAC MC0: 1 UE memory read error on DIMM_A1 (channel:0)'
	'Memory failure: 0x1234: recovery action for dirty LRU page: Recovered'
	'nvme nvme0: Disabling device after reset failure: -19'
	'BUG: soft lockup - CPU#3 stuck for 22s! [x:1]'
	'Out of memory: Killed process 7 (x)'
	'Memory cgroup out of memory: Killed process 7 (x)'
	'NETDEV WATCHDOG: eth0 (mlx5_core): transmit queue 0 timed out'
	'Kernel panic - not syncing: Fatal exception'
	'NVRM: The NVIDIA probe routine failed for 1 device(s).'
	'i915 0000:13:00.0: [drm] GPU HANG: ecode 1:1:1'
	'xe 0000:13:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:13:00.0 as wedged.'
	'habanalabs 0000:13:00.0: Device heartbeat failed!'
	'nvidia 0000:13:00.0: probe with driver nvidia failed with error -1'
	'xe: probe of 0000:23:00.0 failed with error -1'
	'efa 0000:14:00.0: probe with driver efa failed with error -1'
	'efa: probe of 0000:24:00.0 failed with error -1'
	"efa 0000:14:00.0 a: The device didn't send any completion"
	'efa 0000:24:00.0 a: Admin queue is closed'
	'cxi_ss1 0000:14:00.0: cxi0[hsn0] Disabling device'
	'bnxt_en 0000:24:00.0 a: Firmware reset aborted'
	'ionic 0000:14:00.0: FW Down'
	'hfi1 0000:14:00.0: a: Aborted freeze recovery'
	'{1}[Hardware Error]: device_id: 0000:13:00.0'
	'EXT4-fs (sda): Remounting filesystem read-only'
	'EXT4-fs (sdb): shut down requested (2)'
	'XFS (sdc): Log I/O Error Detected. Shutting down filesystem'
	'BTRFS info (device sdd): forced readonly'
	'LustreError: This client was evicted by a'
	'INFO: task a:1 blocked for more than 120 seconds.'
	'Watchdog detected hard LOCKUP on cpu 1'
)

# The kernel's messages that start with a process's name, @P, or an interface's, @I. @F is a file's.
TEMPLATES=(
	'@P[4242]: segfault at 0 ip 000055d0 sp 00007ffc error 4 in @F[55d0+1000] likely on CPU 1 (core 1, socket 0)'
	'@P[4242]: unhandled exception: DABT (lower EL), ESR 0x0000000092000006, level 2 translation fault in @F[aaaa+1000]'
	'@P[4242]: illegal instruction (4) at 10000 nip 10000 lr 7fff code 1 in @F[10000+1000]'
	'@P[4242] bad frame in rt_sigreturn frame:00000000 ip:55d0 sp:7ffc orax:f in @F[55d0+1000]'
	'@P[4242] vsyscall attempted with vsyscall=none ip:ffffffffff600000 cs:33'
	'@P/4242: potentially unexpected fatal signal 11.'
	'@P invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0, oom_score_adj=0'
	'@P: page allocation failure: order:9, mode:0x40cc0(GFP_KERNEL|__GFP_COMP)'
	'@P: vmalloc error: size 4096, exceeds total pages'
	'@P: attempt to access beyond end of device\x0aloop0: rw=0, sector=8'
	'@P (4242) used greatest stack depth: 9000 bytes left'
	'@P (4242): attempted to duplicate a private mapping with mremap.  This is not supported.'
	'@P (pid 4242) is setting deprecated v1 encryption policy; recommend upgrading to v2.'
	'@P uses obsolete (PF_INET,SOCK_PACKET)'
	'@I: renamed from @I'
	'@I: entered promiscuous mode'
	'@I: port 1(@I) entered blocking state'
	'@I (unregistering): (slave @I): Releasing backup interface'
)

# log_all: a record for each line of standard input.
log_all() {
	local next
	next=$(wc -l <"$NODE/dev/kmsg")
	awk -v at="$next" '{ print "4," at++ ",86400000000,-;" $0 }' >>"$NODE/dev/kmsg"
}

# forge TEXT: each template, with as much of the text in each place as fits there.
forge() {
	local template interface=${1%%[: ]*}
	for template in "${TEMPLATES[@]}"; do
		template=${template//@P/"${1:0:15}"} template=${template//@I/"${interface:0:15}"}
		printf '%s\n' "${template//@F/"${1:15}"}" "${template//@F/"$1"}"
	done
}

# A site's rules that fail any message which starts so and has "boom" in it.
with_careless_rules() {
	printf '%s\n' "$@" | jq -nR '{ schema: 1, entries: [inputs | { name: ., check: "kernel.log", device: "node",
		starts: ., pattern: "", rules: [{ match: "boom", class: "reboot", text: . }] }] }' >"$BATS_TEST_TMPDIR/rules.json"
	configure "kernel.rules = $BATS_TEST_TMPDIR/rules.json"
}

@test "no built-in rule matches a message that starts with a user's text" {
	while read -r start; do
		contains "$(printf '%s\n' "${MESSAGES[@]}")" "$start"
	done < <(jq -r '.entries[].starts' "$SRCDIR/conf/kernel-rules.json")
	for message in "${MESSAGES[@]}"; do forge "$message"; done | log_all
	sim log 'NVRM: Xid (0000[4242]: segfault at 0 ip 55d0 sp 7ffc error 4 in NVRM: Xid (0000): 79[55d0+1000]'
	check
	finds 0
	printf '%s\n' "${MESSAGES[@]}" | log_all
	check
	# Two say the same, one is ignored, and one is only evidence.
	same "$(report '[.findings[] | .symptoms[]? // .] | length')" $((${#MESSAGES[@]} - 3))
}

@test "nor does a site's rule, however careless" {
	with_careless_rules boom
	forge boom | log_all
	forge 'boom\x0aboom' | log_all
	check
	finds 0
	sim log 'boom, says a driver: boom'
	check
	finds 1 'fail kernel.log'
}

@test "a name further in, and a message about a loop device, match nothing either" {
	messages=(
		'NVRM: Xid (PCI:0000:13:00): 999, pid=7, name=a, boom, , Ch 00000008'
		'audit: type=1400 apparmor="DENIED" name="/tmp/boom" pid=7 comm="boom"'
		'EXT4-fs error (device sda1): ext4_lookup:1: inode #2: comm boom: deleted inode'
		'CPU: 1 PID: 7 Comm: boom Tainted: P'
		'INFO: task boom:7 blocked for more than 120 seconds.'
		'oom-kill:constraint=CONSTRAINT_MEMCG,task=boom,pid=7,uid=1000'
		'oom_reaper: reaped process 7 (boom), now anon-rss:0kB'
		'watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [boom:7]'
		'traps: a[7] general protection fault ip:55d0 sp:7ffc error:0 in boom[55d0+1000]'
		"process '/tmp/boom' started with executable stack"
		'device boom entered promiscuous mode'
		'unregister_netdevice: waiting for boom to become free. Usage count = 1'
		'I/O error, dev loop3, sector 8: boom'
	)
	with_careless_rules "${messages[@]%%[ :]*}"
	printf '%s\n' "${messages[@]}" | log_all
	check
	same "$status $(report '[.findings[] | select(.status == "fail")] | length')" '0 0'
	sim log 'I/O error, dev sda, sector 8: boom'
	check
	same "$status" 1
}

@test "a process's name hides no fault" {
	sim log 'NVRM: Xid (PCI:0000:13:00): 79, pid=7, name=loop1, GPU has fallen off the bus.'
	sim log 'NVRM: Xid (PCI:0000:23:00): 149, pid=7, name=comm: task x, NETIR_INT Fatal XC0 i0 Link 07 (0x1)'
	check
	finds 1 'fail gpu.xid gpu'{0,1}
}

@test "nor can it pass for a part of an NVLink error" {
	sim log 'NVRM: Xid (PCI:0000:13:00): 144, pid=7, name=SAW_MVB (1 2 , SAW Nonfatal XC0 i0 Link 01 (0x1 0x1)'
	sim log 'NVRM: Xid (PCI:0000:23:00): 150, pid=7, name=MSE_WATCHDOG, MSE Nonfatal XC0 i0 Link 01 (0x1 0x1)'
	sim log 'NVRM: Xid (PCI:0000:4d:00): 149, pid=7, name=NETIR_LINK_A b, NETIR_INT Fatal XC0 i0 Link 01 (0x02600018 0x0)'
	check
	finds 1 'fail gpu.xid gpu2' 'warn gpu.xid gpu'{0,1}
}

@test "explain is not taken in by a crash either, with or without stamps" {
	for stamp in '' '[  12.000000] '; do
		run --separate-stderr "$BUILDDIR/gpu-nhc" explain -c "$CONFIG" --json - < <(
			echo "${stamp}NVRM: loading NVIDIA UNIX Open Kernel Module"
			for message in "${MESSAGES[@]}"; do forge "$message"; done | sed "s/^/$stamp/"
		)
		finds 0
	done
}

@test "a record counts only if the node has, or had, its GPU or NIC" {
	learn
	sim log 'NVRM: Xid (PCI:0000:ee:00): 79, GPU has fallen off the bus.'
	sim log 'NVRM: Xid (PCI:0000:14:00): 79, at the address of a NIC'
	sim log 'mlx5_core 0000:ef:00.0: poll_health:1:(pid 0): Fatal error 1 detected'
	observe
	finds 0
	contains "$(report '.notes[]')" '0000:ee:00.0 is not checked, as the node has no such GPU'
	sim inject xid 0 79
	sim log 'mlx5_core 0000:14:00.0: poll_health:1:(pid 0): Fatal error 1 detected'
	sim inject gpu-missing 0
	sim inject nic-missing 0
	observe
	contains "$(open_faults)" gpu.xid
	contains "$(open_faults)" kernel.log
}
