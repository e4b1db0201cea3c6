# One simulated node for each test, and gpu-nhc pointed at it. No Slurm is involved.
load ../lib/report

NODE=$BATS_TEST_TMPDIR/node
STATE=$BATS_TEST_TMPDIR/state
CONFIG=$BATS_TEST_TMPDIR/gpu-nhc.conf

sim() { "$SRCDIR/tests/sim/simnode" "$1" "$NODE" "${@:2}"; }

# configure [LINE...]. slurm_conf names no file, so no Slurm on this machine is ever asked.
configure() {
	printf '%s\n' "sysroot = $NODE" "state_dir = $STATE" \
		"gpu.nvml_library = $NODE/libnvidia-ml.so.1" \
		"slurm_conf = $BATS_TEST_TMPDIR/slurm.conf" "$@" >"$CONFIG"
}

setup_file() { NODE=$BATS_FILE_TMPDIR/healthy sim create "$BUILDDIR/tests/sim/nvml.so" "${KIND:-h100}"; }

setup() {
	cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE"
	configure
}

nhc() { run --separate-stderr "$BUILDDIR/gpu-nhc" "$1" -c "$CONFIG" --node n1 "${@:2}"; }
check() { nhc check --json; }
observe() { nhc enforce --observe --json; }

# Enough runs for a degraded state to stand.
observe_twice() { observe && observe; }

learn() { observe && finds 0; }

open_faults() { gojq -r '[.faults[]?.check] | join(" ")' "$STATE/state.json"; }
opened_gpus() { grep : "$NODE/nvml/opens" | sort -u | xargs; }

# write FILE TEXT: a file of the node.
write() { mkdir -p "$(dirname "$NODE/$1")" && printf '%s\n' "$2" >"$NODE/$1"; }

# saved NAME: the output of a catalogue entry, from standard input.
saved() { mkdir -p "$NODE/commands" && cat >"$NODE/commands/$1.txt"; }
