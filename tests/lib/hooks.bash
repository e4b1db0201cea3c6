# The hooks' worker on a simulated node, as the plugin starts it. No controller answers.
load ../lib/node

# shellcheck disable=SC2034 # for the tests
REFUSED=10

# hook NAME ID GRES_INDEXES [LEVEL]: of a job of JOB_UID's, or our own.
hook() {
	echo "${GRES:-AutoDetect=nvml}" >"$BATS_TEST_TMPDIR/gres.conf"
	run --separate-stderr env -i SLURMD_NODENAME=n1 SLURM_JOB_ID="$2" SLURM_JOB_UID="${JOB_UID:-$EUID}" \
		SLURM_JOB_GPUS="$3" "$BUILDDIR/gpu-nhc-job" "$1" --level "${4:-basic}" -c "$CONFIG"
}

show() { nhc job --json "$1"; }
