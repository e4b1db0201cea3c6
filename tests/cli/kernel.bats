#!/usr/bin/env bats
# The kernel's log and taint.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/node

@test "fatal Xids fail, with the action of their class" {
	sim inject xid 1 79
	sim inject xid 2 119
	sim inject xid 3 64
	check
	finds 1 'fail gpu.xid gpu'{1,2,3}
	says 'Xid 79, fell off the bus' reboot broken
	same "$(report '[.findings[].action] | join(" ")')" 'reboot reset_gpu repair'
}

@test "application, transient and unknown Xids never fail" {
	for code in 8 13 31 43 45 63 68 92 94 126 999; do sim inject xid 0 "$code"; done
	sim inject xid 0 13
	check
	same "$status $(report '[.findings[].status] | [length, unique[]] | join(" ")')" '0 11 warn'
	contains "$(report '.findings[1].message')" '2 times'
}

@test "Xids that depend on their line are told apart" {
	link='XC0 i0 Link 07 (0x1 0x0 0x0 0x0 0x0 0x0)'
	sim log "NVRM: Xid (PCI:0000:13:00): 149, NETIR_INT   Fatal   $link"
	sim log "NVRM: Xid (PCI:0000:23:00): 145, RLW_REMAP Nonfatal $link"
	sim log 'NVRM: Xid (PCI:0000:4d:00): 154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)'
	sim log 'NVRM: Xid (PCI:0000:5d:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)'
	sim log 'NVRM: Xid (PCI:0000:93:00): 74, NVLink: fatal error detected on link 2(0x10, 0x0, 0x0)'
	sim log 'NVRM: Xid (PCI:0000:a3:00): 74, NVLink: fatal error detected on link 2(0x800000, 0x0, 0x0)'
	check
	finds 1 'fail gpu.xid gpu'{0,2,4} 'warn gpu.xid gpu'{1,3,5}
}

@test "a fatal SXid fails, a non-fatal one warns, and their detail lines count for nothing" {
	sim inject sxid
	sim log 'nvidia-nvswitch1: SXid (PCI:0000:08:00.0): 12028, Non-fatal, Link 3 egress error'
	sim log 'nvidia-nvswitch2: SXid (PCI:0000:09:00.0): 12020, Severity 1 Engine instance 02'
	check
	finds 1 'fail gpu.sxid nvswitch' 'warn gpu.sxid nvswitch'
	same "$(report '.findings[0].pci')" 0000:07:00.0
}

@test "a GPU that falls off the bus without an Xid fails" {
	sim log 'NVRM: The NVIDIA GPU 0000:cd:00.0\x0aNVRM: (PCI ID: 10de:2330) installed in this system has\x0aNVRM: fallen off the bus and is not responding to commands.'
	check
	finds 1 'fail kernel.log gpu6'
}

@test "messages that a user can cause only warn while the driver answers" {
	sim log 'NVRM: API mismatch: the client has the version 550.1, but'
	sim log 'NVRM: GPU 0000:13:00.0: RmInitAdapter failed! (0x24:0x51:1)'
	check
	finds 0 'warn kernel.log' 'warn kernel.log gpu0'
}

@test "a user cannot forge a fault by writing to the log or by naming a process" {
	sim log 'NVRM: Xid (PCI:0000:13:00): 79, written from user space' 12
	sim log 'audit: name="NVRM: Xid (PCI:0000:13:00): 79, a file name"'
	sim log 'NVRM: Xid (PCI:0000:13:00): 31, pid=7, name=): 79, , MMU fault'
	sim log 'NVRM: Xid (PCI:0000:23:00): 145, pid=7, name=x Fatal XC0 i0, RLW Nonfatal XC0 i0 Link 01 (0x0)'
	check
	finds 0 'warn gpu.xid gpu0' 'warn gpu.xid gpu1'
}

@test "before the first run, a record over an hour old only warns" {
	sim inject xid 1 79
	sim wait 3601
	check
	finds 0 'warn gpu.xid gpu1'
}

@test "with a cursor, an unseen record fails however old it is" {
	learn
	sim inject xid 1 79
	sim wait 7200
	check
	finds 1 'fail gpu.xid gpu1'
}

@test "a record counts once, and its fault is remembered" {
	sim inject xid 1 13
	sim inject xid 2 48
	observe
	finds 1 'fail gpu.xid gpu2' 'warn gpu.xid gpu1'
	check
	finds 1 'fail gpu.xid gpu2'
	nhc clear
	check
	finds 0
}

@test "records that were overwritten before they were read are reported" {
	learn
	echo '6,500,86400000000,-;much later' >"$NODE/dev/kmsg"
	check
	finds 0 'warn kernel.log'
	says '499 kernel records'
}

@test "a site's rules go in front of the built-in ones, and can add messages" {
	cat >"$BATS_TEST_TMPDIR/rules.json" <<-'END'
		{ "schema": 1, "entries": [
		  { "name": "xid", "rules": [{ "codes": "109", "class": "warn", "text": "tolerated" }] },
		  { "name": "disk", "check": "kernel.log", "device": "node", "starts": "sda: ", "pattern": "dead",
		    "rules": [{ "class": "repair", "degraded": true, "text": "disk is dead" }] } ] }
	END
	configure "kernel.rules = $BATS_TEST_TMPDIR/rules.json"
	sim inject xid 1 109
	sim inject xid 2 79
	sim log 'sda: dead'
	check
	finds 1 'fail gpu.xid gpu2' 'fail kernel.log' 'warn gpu.xid gpu1'
	same "$(report '.findings[1].severity')" degraded
}

@test "a mistake in a site's rules is refused with its place" {
	rules=$BATS_TEST_TMPDIR/rules.json
	configure "kernel.rules = $rules"
	while IFS='|' read -r rule cause; do
		echo "{ \"schema\": 1, \"entries\": [{ \"name\": \"xid\", \"rules\": [$rule] }] }" >"$rules"
		check
		refused "$rules"
		contains "$stderr" "$cause"
	done <<-'END'
		{ "class": "explode", "text": "x" }|xid: rule 1: "class" is not
		{ "class": "warn", "text": "x", "match": "(" }|bad pattern
		{ "class": "warn", "text": "x", "code": "1" }|unknown key "code"
		{ "class": "warn", "text": "x", "codes": "9-1" }|"codes" is not like
		{ "class": "warn", "text": "x", "match": "(?<bits>.)", "any_bits": "12" }|"any_bits" is not like
		{ "class": "warn", "text": "x", "match": "x", "any_bits": "0x1" }|"any_bits" needs
		{ "class": "warn", "text": "x", "codes": "1", "with": "x" }|"with" is not like
		{ "class": "warn", "text": "x", "with": "1" }|"with" needs
		{ "class": |rules.json:1:
	END
}

@test "taint P, O and E is healthy; a machine check is broken, an oops or a bad page degraded; a warning warns" {
	sim inject taint 0 512
	check
	finds 0 'warn kernel.taint'
	sim inject taint 0 $((16 | 128 | 512))
	check
	finds 1 'fail kernel.taint'
	says 'M (machine check), D (oops)' reboot broken
	for flag in 32 128; do
		sim inject taint 0 "$flag"
		check
		says 'kernel taint' reboot degraded
	done
}

@test "the taint masks are configurable, by letter or by number" {
	sim inject taint 0 16
	configure 'kernel.taint_fail = B, D' 'kernel.taint_warn = none'
	check
	finds 0
	configure 'kernel.taint_fail = 8192'
	check
	finds 1 'fail kernel.taint'
	says 'E (unsigned module)'
}
