#!/usr/bin/env bats
# File systems, NVMe drives and the BMC's log, from files and saved text. tests/vm/kernel.bats has
# the kernel's own.
load ../lib/report

NODE=$BATS_TEST_TMPDIR/node

setup() { cd "$BATS_TEST_TMPDIR" && mkdir node && configure; }

configure() {
	printf '%s\n' "sysroot = $NODE" "state_dir = $BATS_TEST_TMPDIR/state" \
		"slurm_conf = $BATS_TEST_TMPDIR/slurm.conf" "$@" >nhc.conf
}

explain() { run --separate-stderr "$BUILDDIR/gpu-nhc" explain -c nhc.conf --json - < <(printf '%s\n' "$@"); }

@test "explain fails a processor's IERR, which a deassertion does not undo, and passes its presence" {
	explain '   1 | 05/06/2024 | 10:00:00 | Processor #0x04 | Presence detected | Asserted'
	finds 0
	same "$(report '.checks["host.ipmi"]')" ok
	explain '  1a | 05/06/2024 | 10:00:00 | Processor #0x04 | IERR | Asserted' \
		'  1b | 05/06/2024 | 10:00:09 | Processor #0x04 | IERR | Deasserted'
	finds 1 'fail host.ipmi cpu#0x04'
	says "IERR in the BMC's log, record 0x1a" repair degraded
}
