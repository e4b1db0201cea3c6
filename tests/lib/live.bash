# The path of a real node, with no sysroot: the simulated tree is mounted over /sys and
# /proc/driver in a mount namespace, and the only tools are those that the test writes.

TOOLS=$BATS_TEST_TMPDIR/tools

# tool NAME SHELL_CODE
tool() {
	mkdir -p "$TOOLS"
	printf '#!/bin/sh\nPATH=/usr/bin:/bin\n%s\n' "$2" >"$TOOLS/$1"
	chmod 755 "$TOOLS/$1"
}

# live COMMAND [ARGUMENT...]. $SETTING is one more line of config, and $PREPARE runs inside the
# namespace. What is this machine's own is left out of the verdict.
live() {
	local how=(--mount)
	((EUID == 0)) || how+=(--user --map-current-user --keep-caps)
	unshare "${how[@]}" test -d /proc/driver || skip 'no mount namespace can be made here'
	printf '%s\n' "state_dir = $STATE" "catalog.path = $TOOLS" "deadline.health = ${DEADLINE:-30}" \
		'kernel.taint_fail = none' 'kernel.taint_warn = none' 'host.free_space = 0%' \
		"slurm_conf = $BATS_TEST_TMPDIR/slurm.conf" '[nodes n1]' "${SETTING:-}" >"$CONFIG"
	mkdir -p "$NODE/proc/driver"
	# shellcheck disable=SC2016 # for the inner shell
	run --separate-stderr unshare "${how[@]}" sh -ec 'for tree in sys proc/driver; do
			mount --bind "$0/$tree" /$tree
		done
		mount --bind /dev/null /dev/kmsg
		! test -e /proc/sys/kernel/numa_balancing ||
			mount --bind "$0/proc/sys/kernel/numa_balancing" /proc/sys/kernel/numa_balancing
		'"${PREPARE:-}"'
		exec "$@"' "$NODE" env LD_LIBRARY_PATH="$NODE" "$BUILDDIR/gpu-nhc" "$1" --json -c "$CONFIG" \
		--node n1 "${@:2}"
}
