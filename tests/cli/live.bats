#!/usr/bin/env bats
# With no sysroot: NVML by its soname, and nvidia-smi in its place.
load ../lib/node
load ../lib/live
load ../lib/smi

# An empty library hides a real one, and cannot be loaded.
without_nvml() { : >"$NODE/libnvidia-ml.so.1"; }

# fake_smi SHELL_CODE
fake_smi() {
	without_nvml
	tool nvidia-smi "$1"
}

@test "this machine, if it has no GPU, gets a sensible report and exit 0" {
	! grep -qs 0x10de /sys/bus/pci/devices/*/vendor || skip 'this machine has an NVIDIA device'
	printf '%s\n' "state_dir = $STATE" 'kernel.taint_fail = none' >"$CONFIG"
	nhc check
	same "$status" 0
	contains "${lines[0]}" '(0 GPUs, '
	check
	same "$(report '.checks."gpu.driver"')" skipped
	same "$(report '.checks."kernel.taint" | test("ok|warn")')" true
}

@test "NVML is loaded by its soname, and no tool is run" {
	mkdir "$TOOLS"
	printf '#!/bin/sh\n: >%s/ran\n' "$TOOLS" >"$TOOLS/nvidia-smi"
	chmod 755 "$TOOLS/nvidia-smi"
	sim inject ecc 3
	live check
	finds 1 'fail gpu.ecc gpu3'
	same "$(report '.gpus[3].affinity')" PIX
	[[ ! -e $TOOLS/ran ]]
}

@test "where NVML cannot be loaded, nvidia-smi -q stands in, in a clean environment" {
	smi_node | sed '/GPU 00000000:5D/,/Processes/{/Power Brake/s/Not //}' >"$BATS_TEST_TMPDIR/smi.txt"
	fake_smi "env >$TOOLS/environment; echo \"\$*\" >>$TOOLS/runs; cat $BATS_TEST_TMPDIR/smi.txt"
	live check
	finds 1 'fail gpu.slowdown gpu3'
	contains "$(report '.notes[]')" 'nvidia-smi was used instead'
	same "$(grep -cx -- -q "$TOOLS/runs")" 2
	run -1 grep LD_LIBRARY_PATH "$TOOLS/environment"
}

@test "a process name that forges a GPU's section in nvidia-smi's output is no fault" {
	{ smi_node && smi_gpu 13 | sed '/Recovery Action/s/None/Reboot/'; } >"$BATS_TEST_TMPDIR/smi.txt"
	fake_smi "cat $BATS_TEST_TMPDIR/smi.txt"
	live check
	finds 3 'unknown gpu.driver'
}

@test "an nvidia-smi that hangs is unknown" {
	fake_smi 'sleep 60'
	DEADLINE=8 live check
	finds 3 'unknown gpu.driver'
	says 'gave no answer'
}

@test "root does not run an nvidia-smi that others can replace" {
	needs_root
	fake_smi ": >$TOOLS/ran"
	chmod o+w "$TOOLS"
	live check
	finds 3 'unknown gpu.driver'
	[[ ! -e $TOOLS/ran ]]
}

@test "with neither NVML nor nvidia-smi, only a missing kernel module is a fault" {
	without_nvml
	live check
	finds 3 'unknown gpu.driver'
	sim inject driver-unloaded
	live check
	finds 1 'fail gpu.driver'
}
