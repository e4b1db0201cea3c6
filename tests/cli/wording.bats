#!/usr/bin/env bats
# What check, status and doctor say: no more than is needed, and nothing that is untrue.
load ../lib/node

become() { rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" "$1"; }
log_checks() { check && report '.checks | [."gpu.xid", ."gpu.ras", ."kernel.log"] | join(" ")'; }
count() { report "[.checks[] | select(. == \"$1\")] | length"; }

# advice CHECK: its fault's fix, and what clears it.
advice() { nhc status --json && report ".faults[] | select(.check == \"$1\") | \"\(.fix) | \(.clears_by)\""; }

@test "check prints the verdict, the findings and a count, and the rest only with --verbose" {
	check
	passed=$(count ok) skipped=$(count skipped)
	for command in check 'enforce --observe'; do
		read -ra words <<<"$command"
		nhc "${words[@]}"
		same "$(grep -v '^slurm:' <<<"$output")" "n1: ok (8 GPUs, 8 RDMA ports)
checks:  $passed passed, $skipped skipped (see --verbose)"
		nhc "${words[@]}" --verbose
		for text in 'NEAREST NICS' 'passed:  pci.switch' 'skipped: ' 'version: '; do contains "$output" "$text"; done
	done
	sim inject remap-pending 2
	sim inject remap-pending 3
	nhc check
	same "${lines[-1]}" "checks:  1 failed, $((passed - 1)) passed, $skipped skipped (see --verbose)"
}

@test "explain is as brief as check" {
	echo 'NVRM: Xid (PCI:0000:5d:00): 79, GPU has fallen off the bus.' >"$BATS_TEST_TMPDIR/dmesg"
	nhc explain "$BATS_TEST_TMPDIR/dmesg"
	contains "$output" 'checks:  1 failed'
	[[ $output != *skipped:* ]]
	nhc explain "$BATS_TEST_TMPDIR/dmesg" --verbose
	contains "$output" skipped:
}

@test "check names the switch port of an interface that has a finding, and the others with --verbose" {
	learn
	saved lldpctl <<<'{"lldp": {"interface": {"eth0": {"chassis": {"name": "leaf7"}, "port": {"id": "swp3"}}}}}'
	nhc check --with lldpctl
	[[ $output != *leaf7* ]]
	nhc check --with lldpctl --verbose
	contains "$output" 'cable:   eth0 to leaf7, port swp3'
	configure 'eth.mtu.eth0 = 1234'
	nhc check --with lldpctl
	contains "$output" 'cable:   eth0 to leaf7, port swp3'
}

@test "a quiet kernel log passes only the checks of GPUs that the node has, and judges" {
	same "$(log_checks)" 'ok skipped ok'
	check
	configure "gpu.ignore = $(report '[.gpus[].pci] | join(" ")')"
	same "$(log_checks)" 'skipped skipped ok'
	configure
	become mi300x
	same "$(log_checks)" 'skipped ok ok'
	become cpu
	same "$(log_checks)" 'skipped skipped ok'
	nhc check --verbose
	[[ ${output%%skipped:*} != *gpu.*xid* ]]
}

@test "gpu.sxid passes only with an NVSwitch" {
	check
	same "$(report '.checks."gpu.sxid"')" skipped
	write sys/bus/pci/devices/0000:05:00.0/vendor 0x10de
	write sys/bus/pci/devices/0000:05:00.0/device 0x22a3
	write sys/bus/pci/devices/0000:05:00.0/class 0x068000
	check
	same "$(report '.checks."gpu.sxid"')" ok
}

@test "an Xid still clears at the reboot when no GPU is judged any more" {
	sim inject xid 3 79
	observe
	same "$(open_faults)" gpu.xid
	configure "gpu.ignore = $(report '[.gpus[].pci] | join(" ")')"
	sim reboot
	observe
	same "$status $(open_faults)" '0 '
}

@test "status says to replace a GPU whose remap has failed, and then counts the clean runs" {
	sim inject remap-failed 3
	observe
	nhc status
	contains "$output" '(broken, active)'
	contains "$output" 'fix:       replace the GPU
  clears by: replacing the GPU, and then passing 2 health runs in a row (0 so far)'
	sim repair remap-failed 3
	observe
	nhc status
	contains "$output" 'clears by: passing 2 health runs in a row (1 so far)'
	[[ $output != *fix:* ]]
}

@test "the fix depends on the fault, and not only on its check" {
	for row in '54|check the power cables' '64|replace the GPU | replacing the GPU' '79|reseat or replace the GPU | a reboot' \
		"48|reset the GPU when its jobs have ended, or reboot | a reboot, or a GPU reset; run 'gpu-nhc clear'"; do
		sim inject xid 3 "${row%%|*}"
		observe
		contains "$(advice gpu.xid)" "${row#*|}"
		nhc clear
	done
}

@test "status offers --accept for a device that has changed, and a command that exists for each probe" {
	learn
	sim inject port-slow 1
	observe_twice
	same "$(advice ib.rate)" "check the cable, both transceivers and the switch port | the fix, and then passing 2 health $(
	)runs in a row (0 so far); if the change is intended, run 'gpu-nhc clear --accept mlx5_1'"
	configure 'ib.rate = 400' 'ib.rate.mlx5_2 = 400' '[nodes n2]' 'ib.rate.mlx5_1 = 400'
	contains "$(advice ib.rate)" "intended, correct ib.rate in the config and run 'gpu-nhc clear --accept mlx5_1'"
	configure 'ib.rate.mlx5_1 = 400' 'ib.rate = 400'
	contains "$(advice ib.rate)" 'correct ib.rate.mlx5_1 in the config'
	for row in 'cuda|probe cuda' 'network|probe sweep --over-network' 'fleet|fleet sweep --drain'; do
		gojq ".faults[0].check = \"probe.${row%|*}\"" "$STATE/state.json" >"$STATE/new" && mv "$STATE"/{new,state.json}
		contains "$(advice "probe.${row%|*}")" "passing 'gpu-nhc ${row#*|}'"
	done
}

@test "doctor does not call a load test ok that is off or cannot run" {
	configure 'probe.interval = off'
	nhc doctor
	contains "$output" 'skipped  idle nodes are not load-tested, because probe.interval is off'
	contains "$output" 'note     last GPU test: none'
	nhc doctor --json
	same "$(report '.checks."doctor.sweep"')" skipped
	contains "$(report '.notes[0]')" 'a slow GPU goes unnoticed'
	configure
	nhc doctor
	contains "$output" 'skipped  the GPU test cannot run'
	configure 'probe.interval = 1d'
	nhc doctor --json
	same "$(report '.checks."doctor.sweep"')" warn
}

@test "doctor finds a site's probe that cannot be run" {
	configure 'site.probe.diag = /nonexistent/diag -r 3'
	nhc doctor --json
	contains "$(report '.findings[] | select(.check == "doctor.config") | .fix')" 'install /nonexistent/diag,'
}

@test "the check for LBNL NHC passes on the first failure's line" {
	sim inject xid 3 79
	sim inject remap-pending 2
	sed "s|@bindir@|$BUILDDIR|g" "$SRCDIR/conf/gpu-nhc.nhc.in" >"$BATS_TEST_TMPDIR/gpu-nhc.nhc"
	# shellcheck disable=SC2016 # for the inner shell
	run -1 bash -c 'die() { echo "$2"; } && . "$0" && check_gpu_nhc check "$@"' "$BATS_TEST_TMPDIR/gpu-nhc.nhc" -c "$CONFIG"
	same "$(tr -s ' ' <<<"$output")" 'gpu-nhc gpu.xid gpu3 Xid 79, fell off the bus (0000:5d:00.0); reboot'
}

@test "the findings line up, whatever their verdicts" {
	sim inject remap-failed 2 && sim inject gpu-crash 3
	nhc check
	same "$(grep -Eo '^  (fail|unknown) +gpu' <<<"$output" | sort -u)" $'  fail     gpu\n  unknown  gpu'
}
