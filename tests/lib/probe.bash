# A simulated node with the stand-in test programs.
load ../lib/node

with_tools() {
	configure "probe.path = $NODE/bin" "$@"
}

setup() { cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE" && sim tools && with_tools; }

probe() { nhc probe "$@" --json; }
loads() { grep -c ^start "$NODE/load/runs" || true; }
