#!/usr/bin/env bats
# The path of a real node, with no sysroot: the simulated tree is mounted over /sys and
# /proc/driver in a mount namespace, and NVML is found by its soname.
load ../lib/node
load ../lib/smi

TOOLS=$BATS_TEST_TMPDIR/tools

# The kernel's log and taint are this machine's, so they are left out of the verdict.
check_live() {
	local how=(--mount)
	((EUID == 0)) || how+=(--user --map-current-user --keep-caps)
	unshare "${how[@]}" test -d /proc/driver || skip 'no mount namespace can be made here'
	printf '%s\n' "state_dir = $STATE" "catalog.path = $TOOLS" 'deadline.health = 3' \
		'kernel.taint_fail = none' 'kernel.taint_warn = none' >"$CONFIG"
	# shellcheck disable=SC2016 # for the inner shell
	run --separate-stderr unshare "${how[@]}" sh -ec 'for tree in sys proc/driver; do
			mount --bind "$0/$tree" /$tree
		done
		mount --bind /dev/null /dev/kmsg
		exec "$@"' "$NODE" env LD_LIBRARY_PATH="$NODE" "$BUILDDIR/gpu-nhc" check --json -c "$CONFIG"
}

# An empty library hides a real one, and cannot be loaded.
without_nvml() { : >"$NODE/libnvidia-ml.so.1"; }

# fake_smi SHELL_CODE
fake_smi() {
	without_nvml
	mkdir -p "$TOOLS"
	printf '#!/bin/sh\nPATH=/usr/bin:/bin\n%s\n' "$1" >"$TOOLS/nvidia-smi"
	chmod 755 "$TOOLS/nvidia-smi"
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
	check_live
	finds 1 'fail gpu.ecc gpu3'
	same "$(report '.gpus[3].affinity')" PIX
	[[ ! -e $TOOLS/ran ]]
}

@test "where NVML cannot be loaded, nvidia-smi -q stands in, in a clean environment" {
	smi_node | sed '/GPU 00000000:5D/,/Processes/{/Power Brake/s/Not //}' >"$BATS_TEST_TMPDIR/smi.txt"
	fake_smi "env >$TOOLS/environment; echo \"\$*\" >>$TOOLS/runs; cat $BATS_TEST_TMPDIR/smi.txt"
	check_live
	finds 1 'fail gpu.slowdown gpu3'
	contains "$(report '.notes[]')" 'nvidia-smi stood in'
	same "$(<"$TOOLS/runs")" $'-q\n-q'
	run -1 grep LD_LIBRARY_PATH "$TOOLS/environment"
}

@test "a process name that forges a GPU's section in nvidia-smi's output is no fault" {
	{ smi_node && smi_gpu 13 | sed '/Recovery Action/s/None/Reboot/'; } >"$BATS_TEST_TMPDIR/smi.txt"
	fake_smi "cat $BATS_TEST_TMPDIR/smi.txt"
	check_live
	finds 3 'unknown gpu.driver'
}

@test "an nvidia-smi that hangs is unknown" {
	fake_smi 'sleep 60'
	check_live
	finds 3 'unknown gpu.driver'
	says 'gave no answer'
}

@test "root does not run an nvidia-smi that others can replace" {
	needs_root
	fake_smi ": >$TOOLS/ran"
	chmod o+w "$TOOLS"
	check_live
	finds 3 'unknown gpu.driver'
	[[ ! -e $TOOLS/ran ]]
}

@test "with neither NVML nor nvidia-smi, only a missing kernel module is a fault" {
	without_nvml
	check_live
	finds 3 'unknown gpu.driver'
	sim inject driver-unloaded
	check_live
	finds 1 'fail gpu.driver'
}
