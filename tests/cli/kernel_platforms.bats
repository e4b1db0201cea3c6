#!/usr/bin/env bats
# The kernel's messages of each family of devices, beside their healthy look-alikes.
load ../lib/hooks

# verdicts PREFIX: each row of standard input is "VERDICT|MESSAGE", and is explained by itself. A
# verdict is "ok", or "warn" or a failure's severity and action, and then the address or name.
verdicts() {
	local rows message
	rows=$(cat)
	same "$(while IFS='|' read -r _ message; do
		printf '[   77.000100] %s%b\n' "$1" "$message" |
			"$BUILDDIR/gpu-nhc" explain -c "$CONFIG" --json - || true
	done <<<"$rows" | jq -r 'if .findings == [] then .status else [.findings[] |
		(if .status == "fail" then .severity, .action else .status end), (.pci // .device // empty)] |
		join(" ") end' | paste -d'|' - <(cut -d'|' -f2- <<<"$rows"))" "$rows"
}

# nvlink_rows: rows of "VERDICT|XID|UNIT|SEVERITY|INTERRUPT|STATUS" become those of `verdicts`.
nvlink_rows() {
	awk -F'|' '{ printf "%s 0009:06:00.0|%s, pid=31, name=a, %s %s XC0 i0 Link 11 (0x%s 0x%s 0x00000000 0x00000000)\n",
		$1 == "reset" ? "broken reset_gpu" : $1, $2, $3, $4, $5, $6 }'
}

messages() { report '.findings[].message'; }

@test "NVLink 5's Xids go by their sub-code and status" {
	nvlink_rows <<-'END' | verdicts 'NVRM: Xid (PCI:0009:06:00): '
		reset|144|SAW_MVB|Nonfatal|00016001|00000010
		warn|144|SAW_MVB|Nonfatal|00016001|0000002d
		reset|145|RLW_REMAP|Nonfatal|00016004|00000080
		warn|145|RLW_REMAP|Nonfatal|00016004|8000033f
		reset|145|RLW_RSPCOL|Nonfatal|00016005|00000002
		warn|145|RLW_RSPCOL|Nonfatal|00016005|00000001
		reset|145|RLW_SRC_TRACK|Nonfatal|000160e2|00000020
		warn|145|RLW_SRC_TRACK|Nonfatal|000160e2|0000000e
		reset|145|RLW_TAGSTATE|Nonfatal|00016008|00100000
		warn|145|RLW_TAGSTATE|Nonfatal|00016008|00010001
		reset|145|RLW_RXPIPE|Nonfatal|04016086|00000004
		reset|145|RLW_RXPIPE|Nonfatal|040164c2|00000002
		warn|145|RLW_RXPIPE|Nonfatal|04016006|00000004
		warn|145|RLW_RXPIPE|Nonfatal|040160c2|00000002
		warn|145|RLW_RXPIPE|Nonfatal|04016086|00000008
		reset|146|TLW_RX_PIPE1|Nonfatal|0001600b|00000004
		warn|146|TLW_RX_PIPE1|Nonfatal|0001600b|00000003
		warn|147|TREX|Nonfatal|0001600e|00000001
		reset|148|NVLPW|Fatal|0001600f|00000002
		warn|149|NETIR_LINK_EVT|Fatal|026165c6|00000000
		warn|149|NETIR_LINK_DOWN|Fatal|06816011|00000000
		reset|149|NETIR_LINK_EVT|Fatal|025165c6|00000000
		reset|149|NETIR_LINK_EVT|Fatal|00616011|00000000
		reset|149|NETIR_LINK_EVT|Nonfatal|00416011|00000000
		warn|149|NETIR_LINK_EVT|Nonfatal|02616011|00000000
		reset|149|NETIR_INT|Nonfatal|00016018|00000000
		warn|149|NETIR_BER_EVENT|Nonfatal|00016013|00000002
		warn|149|NETIR_MFDE_EVENT|Nonfatal|00016014|00000003
		reset|150|MSE Degraded|Nonfatal|00000000|ffffffff
	END
}

@test "other Xids, and an NVSwitch's heat" {
	verdicts 'NVRM: Xid (PCI:0000:2a:00): ' <<-'END'
		degraded repair 0000:2a:00.0|157, no spare
		broken reboot 0000:2a:00.0|167, timeout
		broken reset_gpu 0000:2a:00.0|169, halt
		broken reboot 0000:2a:00.0|173, link
		warn 0000:2a:00.0|176, corrected
		warn 0000:2a:00.0|137, fault
		warn 0000:2a:00.0|154, GPU recovery action changed from 0x0 (None) to 0x3 (Drain P2P)
		broken reset_gpu 0000:2a:00.0|154, GPU recovery action changed from 0x3 (Drain P2P) to 0x4 (Drain and Reset)
	END
	verdicts 'nvidia-nvswitch3: SXid (PCI:0000:0a:00.0): ' <<-'END'
		broken repair 0000:0a:00.0|10006, NVSWITCH Temperature 117C | OVERT Threshold 115C
		broken repair 0000:0a:00.0|10004, PMGR OVERT Threshold reached. Shutting Down
		warn 0000:0a:00.0|10004, Thermal Slowdown Engaged | PMGR WARN Threshold reached
		warn 0000:0a:00.0|10005, Thermal slowdown Disengaged
	END
}

@test "NVIDIA's messages without an Xid" {
	verdicts 'NVRM: ' <<-'END'
		degraded reset_gpu|nvCheckOkFailedNoLog: Check failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062) returned from f() @ a.c:1
		degraded reset_gpu|GPU3 nvAssertOkFailedNoLog: Assertion failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062) returned from f() @ a.c:1
		broken reboot|nvAssertOkFailedNoLog: Assertion failed: GPU lost from the bus [NV_ERR_GPU_IS_LOST] (0x0000000F) returned from f() @ a.c:1
		ok|nvAssertFailedNoLog: Assertion failed: (status == NV_OK) || (status == NV_ERR_GPU_IS_LOST) @ a.c:1
		ok|nvAssertOkFailedNoLog: Assertion failed: GPU currently in full-chip reset [NV_ERR_GPU_IN_FULLCHIP_RESET] (0x00000010) returned from f() @ a.c:1
		ok|nvCheckOkFailedNoLog: Check failed: Out of memory [NV_ERR_NO_MEMORY] (0x00000051) returned from f() @ a.c:1
		degraded reset_gpu|knvlinkDiscoverPostRxDetLinks_GH100: Getting peer1's postRxDetLinkMask failed!
		degraded reset_gpu|knvlinkUpdatePostRxDetectLinkMask_IMPL: Failed to update Rx Detect Link mask!
		broken reboot|The NVIDIA probe routine failed for 2 device(s).
		ok|The NVIDIA probe routine was not called for 2 device(s).
		broken configure 0000:2a:00.0|The NVIDIA GPU 0000:2a:00.0 (PCI ID: 10de:2901)\nNVRM: installed in this system is not supported by the\nNVRM: NVIDIA 535.1 driver release.
		broken configure 0000:2a:00.0|The NVIDIA GPU 0000:2a:00.0 (PCI ID: 10de:1db5)\nNVRM: installed in this system is not supported by open\nNVRM: nvidia.ko because
		ok|ignoring the legacy GPU 0000:03:00.0
		broken repair 0000:2a:00.0|GPU 0000:2a:00.0: GPU does not have the necessary power cables connected.
		warn 0000:2a:00.0|GPU 0000:2a:00.0: RmInitAdapter failed! (0x25:0x51:1300)
		broken reboot 0000:2a:00.0|GPU 0000:2a:00.0: RmInitAdapter failed! (0x51:0x65:51)
	END
}

@test "AMD's limit of bad pages, Intel's GPUs and Gaudi" {
	verdicts '' <<-'END'
		degraded repair 0000:2a:00.0|amdgpu 0000:2a:00.0: amdgpu: Saved bad pages 64 reaches threshold value 64
		degraded repair 0000:2a:00.0|amdgpu 0000:2a:00.0: Saved bad pages 70 reaches threshold value 64
		ok|amdgpu 0000:2a:00.0: amdgpu: RAS records:60 exceeds 90% of threshold:64
		broken reboot 0000:2a:00.0|xe 0000:2a:00.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:2a:00.0 as wedged.
		ok|xe 0000:00:02.0: [drm] *ERROR* CRITICAL: Xe has declared device 0000:00:02.0 as wedged.
		broken reboot 0000:2a:00.0|i915 0000:2a:00.0: [drm] *ERROR* GT1: Failed to initialize GPU, declaring it wedged!
		broken reboot 0000:2a:00.0|i915 0000:2a:00.0: Failed to re-initialize GPU[0], declaring it wedged!
		broken reboot 0000:2a:00.0|i915 0000:2a:00.0: [drm] *ERROR* Failed to reset chip
		ok|i915 0000:00:02.0: [drm] *ERROR* Failed to reset chip
		warn 0000:2a:00.0|i915 0000:2a:00.0: [drm] GPU HANG: ecode 12:10:85dffffb, in a [77]
		warn 0000:2a:00.0|i915 0000:2a:00.0: [drm] GT0: Resetting chip for stopped heartbeat on ccs0
		broken reboot 0000:2a:00.0|habanalabs 0000:2a:00.0: 0000:2a:00.0 Failed to reset! Device is NOT usable
		broken reboot 0000:2a:00.0|habanalabs hl5: 0000:2a:00.0 Consecutive FW fatal errors received, stopping hard reset
		broken reboot gpu|habanalabs hl5: Failed to reset! Device is NOT usable
		broken reboot 0000:2a:00.0|habanalabs: Failed to initialize accel5. Device 0000:2a:00.0 is NOT usable!
		broken reboot 0000:2a:00.0|habanalabs 0000:2a:00.0: Failed to initialize hl5. Device is NOT usable !
		warn 0000:2a:00.0|habanalabs 0000:2a:00.0: Device heartbeat failed! PCI link is healthy
		warn 0000:2a:00.0|habanalabs 0000:2a:00.0: ECC error detected. address: 0x40. Syndrome: 0x3. wrapper id 2. critical 1.
		warn gpu|habanalabs hl5: ECC error detected. address: 0x40. Syndrom: 0x3. block id 2. critical 0.
		warn 0000:2a:00.0|habanalabs 0000:2a:00.0: Clock throttling due to overheating
		ok|habanalabs 0000:2a:00.0: Going to reset device
	END
}

@test "EFA, Slingshot, Broadcom, Pollara and Omni-Path" {
	sed 's/@/0000:6c:00.0/g' <<-'END' | verdicts ''
		degraded reboot @|efa @ rdmap108s0: The device didn't send any completion for admin cmd REG_MR(7) status 0
		degraded reboot @|efa @ efa_2: The device sent a completion but the driver didn't receive any MSI-X interrupt
		degraded reboot @|efa @ efa_2: Admin queue is closed
		ok|efa @ efa_2: Failed to process command REG_MR (opcode 7) comp_status 7 err -22
		degraded reboot @|cxi_ss1 @: cxi3[hsn3]: C_EC_CRIT: C_PCT_EXT error: tct_tbl_dealloc (18)
		degraded reboot @|cxi_core @: cxi3[] Disabling device. Reason: Unrecoverable error: C_HNI with bitn: 3
		warn @|cxi_ss1 @: cxi3[hsn3]: C_EC_CRIT: C_IXE error: pbuf_rd_err (9)
		warn @|cxi_ss1 @: cxi3[hsn3] PCIe error: bad_tlp=90
		warn @|cxi_ss1 @: cxi3[hsn3] uC: QSFP_EPO_TEMPERATURE
		ok|cxi_core @: cxi3[hsn3]: C_EC_CRIT: C_PI_IPD_EXT error: pri_rbyp_abort (44)
		ok|cxi_ss1 @: cxi3[hsn3]: C_EC_BADCON_S: C_RMU error: ptl_invld_vni (49)
		degraded reboot @|bnxt_en @ ens6np0: Firmware reset aborted
		degraded reboot @|bnxt_en @ (unnamed net_device) (uninitialized): Firmware reset aborted, rc = -16
		degraded reboot @|bnxt_en @ eth2: bnxt_open() failed during FW reset
		degraded reboot @|bnxt_en @: QPLIB: bnxt_re_is_fw_stalled: FW STALL Detected. cmdq[0x1]=0x3 waited (41000 > 40000) msec active 1
		degraded reboot @|bnxt_en @: QPLIB: cmdq[0x1]=0x3 timedout (20000)msec
		warn @|bnxt_en @ eth2: Fatal firmware reset event, data1: 0x201, data2: 0x0, min wait 1300 ms, max wait 4200 ms
		warn @|bnxt_en @ eth2: Detected firmware fatal condition, initiating reset
		warn @|bnxt_en @ eth2: Chip temperature has gone above the critical thermal threshold!
		ok|bnxt_en @ eth2: Chip temperature has gone below the critical thermal threshold!
		ok|bnxt_en @ eth2: Non-fatal firmware reset event, data1: 0x101, data2: 0x0, min wait 1300 ms, max wait 4200 ms
		ok|bnxt_en @ eth2: FW reset in progress during close, FW reset will be aborted
		degraded reboot @|ionic @: FW Up: LIFs restart failed - err -5
		warn @|ionic @: FW heartbeat stalled at 4711
		warn @|ionic @: FW Down: Stopping LIFs
		ok|ionic @: FW Up: LIFs restarted
		degraded reboot @|hfi1 @: hfi1_1: Aborted freeze recovery. Please REBOOT system
		degraded repair @|hfi1 @: hfi1_1: Critical temperature reached! Forcing device into freeze mode!
		warn @|hfi1 @: hfi1_1: 8051: Link width downgrade
		warn @|hfi1 @: opa1: handle_qsfp_error_conditions: QSFP cable temperature too high
		ok|hfi1 @: hfi1_1: 8051: Link up
	END
	for down in 'cxi_ss1 @: cxi3[hsn3] CXI_EVENT_LINK_DOWN' 'bnxt_en @ eth2: NIC Link is Down' 'ionic @ eth2: Link down'; do
		printf '%s\n' "ok|$down" "warn @|$down\\n$down\\n$down"
	done | sed 's/@/0000:6c:00.0/g' | verdicts ''
}

@test "a failed probe fails, in both of the kernel's wordings" {
	for driver in mlx5_core mlx4_core efa cxi_core cxi_ss1 bnxt_en ionic hfi1 nvidia amdgpu xe i915 habanalabs; do
		[[ $driver != nvidia ]] || severity=broken
		echo "${severity:-degraded} reboot 0000:6c:00.0|$driver 0000:6c:00.0: probe with driver $driver failed with error -110"
		echo "${severity:-degraded} reboot 0000:6c:00.0|$driver: probe of 0000:6c:00.0 failed with error -5"
	done | verdicts ''
	verdicts '' <<-'END'
		ok|mlx5_core: probe of 0000:6c:00.0 failed with error -517
		ok|amdgpu 0000:6c:00.0: probe with driver amdgpu failed with error -517
		warn 0000:6c:00.3|mlx5_core 0000:6c:00.3: probe with driver mlx5_core failed with error -22
		ok|nvidia: probe of 0000:6c:00.4 failed with error -1
		ok|i915: probe of 0000:00:02.0 failed with error -5
		ok|xe 0000:00:02.0: probe with driver xe failed with error -5
		ok|ast 0000:6c:00.0: probe with driver ast failed with error -5
		ok|vfio-pci: probe of 0000:6c:00.0 failed with error -22
	END
}

@test "file systems, memory, lockups and Lustre" {
	verdicts '' <<-'END'
		degraded repair nvme1n1p2|EXT4-fs (nvme1n1p2): Remounting filesystem read-only
		degraded repair sdb|EXT4-fs (sdb): shut down requested (2)
		ok|EXT4-fs (sdb): shut down requested (0)
		ok|EXT4-fs (sdb): re-mounted. Opts: errors=remount-ro
		ok|EXT4-fs (loop7): Remounting filesystem read-only
		ok|EXT4-fs (nbd0): Remounting filesystem read-only
		degraded repair dm-2|XFS (dm-2): Corruption of in-memory data (0x8) detected at f+0x1/0x2 [xfs] (fs/xfs/a.c:1).  Shutting down filesystem.
		degraded repair md127|XFS (md127): Log I/O Error Detected. Shutting down filesystem
		degraded repair vda1|XFS (vda1): Filesystem has been shut down due to log error (0x2).
		degraded repair sdc|XFS (sdc): Block device removal (0x20) detected at f+0x1/0x2 (fs/xfs/a.c:1).  Shutting down filesystem.
		ok|XFS (sdc): Log I/O Error (0x6) detected at xfs_fs_goingdown+0x1/0x2 [xfs] (fs/xfs/a.c:1).  Shutting down filesystem.
		ok|XFS (sdc): User initiated shutdown received. Shutting down filesystem
		ok|XFS (sdc): Unmounting Filesystem
		ok|XFS (loop0): Filesystem has been shut down due to log error (0x2).
		degraded repair sda3|BTRFS info (device sda3): forced readonly
		degraded repair sda3|BTRFS info (device sda3: state EA): forced readonly
		degraded repair sda3|BTRFS info (device sda3 state EA): forced readonly
		ok|BTRFS info (device loop2 state EA): forced readonly
		broken repair|Memory failure: 0x7a11: recovery action for unsplit thp: Failed
		broken repair|Memory failure: 0x7a11: recovery action for high-order kernel page: Ignored
		warn|Memory failure: 0x7a11: recovery action for dirty LRU page: Recovered
		warn|Memory failure: 0x7a11: recovery action for already poisoned page: Failed
		warn|Memory failure: 0x7a11: recovery action for already truncated LRU page: Ignored
		warn|watchdog: BUG: soft lockup - CPU#9 stuck for 26s! [a:77]
		warn|NMI watchdog: Watchdog detected hard LOCKUP on cpu 9
		warn|watchdog: Watchdog detected hard LOCKUP on cpu 9
		ok|NMI watchdog: Enabled. Permanently consumes one hw-PMU counter.
		warn|INFO: task kworker/u8:2:77 blocked for more than 122 seconds.
		warn|LustreError: 167-0: fs1-OST0007-osc-ffff8801: This client was evicted by fs1-OST0007; in progress operations using this service will fail.
		warn|LustreError: fs1-MDT0000-mdc-ffff8801: This client was evicted by fs1-MDT0000; in progress operations using this service will fail.
		ok|Lustre: fs1-OST0007-osc-ffff8801: Connection restored to 192.0.2.7@tcp
	END
}

@test "on a node a failed probe fails while the device has no driver, however old the record" {
	devices=$NODE/sys/bus/pci/devices
	sim bystanders 1
	rm -f "$devices"/0000:{14,4d}:00.0/driver
	ln -sfn ../drivers/mlx5_core "$devices/0000:24:00.0/driver"
	for nic in 0000:14:00.0 0000:24:00.0 0001:00:00.0 0000:ef:00.0; do
		sim log "mlx5_core $nic: probe with driver mlx5_core failed with error -110"
	done
	for gpu in 0000:4d:00.0 0000:5d:00.0; do sim log "nvidia: probe of $gpu failed with error -1"; done
	sim log 'NVRM: The NVIDIA probe routine failed for 2 device(s).'
	sim wait 7200
	check
	same "$(report '[.findings[] | select(.check == "kernel.log") | "\(.status) \(.pci)"] | sort | join(", ")')" \
		'fail 0000:14:00.0, fail 0000:4d:00.0, warn 0000:24:00.0, warn 0000:5d:00.0, warn 0001:00:00.0, warn null'
}

@test "a call for a reset that names no GPU is degraded, unless a GPU is known to be the cause" {
	reset='NVRM: nvAssertOkFailedNoLog: Assertion failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062) returned from f() @ a.c:1'
	learn
	sim log "$reset"
	sim log 'NVRM: nvAssertOkFailedNoLog: Assertion failed: GPU lost from the bus [NV_ERR_GPU_IS_LOST] (0x0000000F) returned from f() @ a.c:1'
	check
	finds 1 'fail kernel.log' 'warn kernel.log'
	says 'needs a reset' reset_gpu degraded
	configure 'gpu.ignore = 0000:13:00.0'
	check
	finds 0 'warn kernel.log'{,}
	configure
	sim inject xid 2 120
	observe
	same "$(open_faults)" gpu.xid
	sim log "$reset"
	observe
	same "$(open_faults)" gpu.xid
}

@test "Xid 137 and the 94 that comes with it are the program's, under any number of users" {
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1"
	for job in 1 2 3; do
		JOB_UID=100$job hook prolog "$job" 3
		for code in 94 137; do sim inject xid 3 "$code"; done
		JOB_UID=100$job hook task-failed "$job" 3
		contains "$output" 'Your program is to blame'
		JOB_UID=100$job hook epilog "$job" 3
	done
	same "$(open_faults)$(grep -c '^context ' "$NODE/nvml/calls")" 3
}

@test "an Xid 94 on another GPU, or at another time, is still a memory error" {
	sim inject xid 1 137
	sim inject xid 2 94
	sim wait 600
	sim inject xid 1 94
	check
	same "$(messages | grep -c 'Xid 94, memory error')" 2
	nhc explain --json - <<<"$(printf '[ 5.000000] NVRM: Xid (PCI:0000:2a:00): %s, a\n' 137 94)"
	contains "$(messages)" 'Xid 94, application stopped'
}

# add_disk_port CLASS: a third port of rail 0's switch, 12:02.0, with such a device at 15:00.0.
add_disk_port() {
	local port=pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:02.0
	write "sys/devices/$port/class" 0x060400
	write "sys/devices/$port/0000:15:00.0/class" "$1"
	ln -sfn "../../../devices/$port" "../../../devices/$port/0000:15:00.0" "$NODE/sys/bus/pci/devices"
}

@test "a fatal PCIe error only warns if it was recovered with no GPU or NIC below the port" {
	learn
	while read -r verdict class source port outcome; do
		add_disk_port "$class"
		: >"$NODE/dev/kmsg"
		sim log "pcieport 0000:$source: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer"
		sim log "pcieport 0000:$port: AER: device recovery $outcome"
		rm -rf "$STATE"
		check
		same "$class $source $port $(report '.checks["pci.aer"]')" "$class $source $port $verdict"
	done <<-'END'
		warn 0x010802 15:00.0 12:02.0 successful
		warn 0x010802 12:02.0 12:02.0 successful
		fail 0x010802 15:00.0 12:02.0 failed
		fail 0x010802 15:00.0 10:01.0 successful
		fail 0x010802 12:00.0 12:00.0 successful
		fail 0x010802 12:01.0 12:02.0 successful
		fail 0x020000 15:00.0 12:02.0 successful
		fail 0x068000 15:00.0 12:02.0 successful
	END
	nhc explain --json "$NODE/dev/kmsg"
	finds 1 'fail pci.aer pci'
}

@test "a storm of PCIe errors that the firmware logs drains only on a GPU's or NIC's path" {
	add_disk_port 0x010802
	learn
	for row in 'warn 15:00.0' 'fail 12:00.0'; do
		awk -v at="$(wc -l <"$NODE/dev/kmsg")" -v device="0000:${row#* }" 'BEGIN { for (n = 0; n < 1000; n++) {
			print "4," at++ ",86400000000,-;{1}[Hardware Error]:   section_type: PCIe error"
			print "4," at++ ",86400000000,-;{1}[Hardware Error]:   device_id: " device } }' >"$BATS_TEST_TMPDIR/storm"
		cat "$BATS_TEST_TMPDIR/storm" >>"$NODE/dev/kmsg"
		observe
		same "$(report '.checks["pci.aer"]')" "${row% *}"
	done
}

@test "a mapped device counts only if it is still there, and on no loop device" {
	learn
	mkdir -p "$NODE"/sys/class/block/{dm-0/slaves/sda2,dm-1/slaves/dm-2,dm-2/slaves/loop4}
	for disk in dm-{0,1,3}; do sim log "EXT4-fs ($disk): Remounting filesystem read-only"; done
	check
	finds 1 'fail kernel.log dm-0' 'warn kernel.log dm-'{1,3}
}
