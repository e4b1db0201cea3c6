# A simulated node whose library is the stand-in NVML, or with NVIDIA_RELEASE set NVIDIA's own of
# that release, over the stand-in for the kernel's driver.
load ../lib/hooks

STAND_IN=$BUILDDIR/tests/sim/nvml.so
LIBRARY=${NVIDIA_RELEASE:+$BUILDDIR/nvidia/$NVIDIA_RELEASE.so}
LIBRARY=${LIBRARY:-$STAND_IN}
# shellcheck disable=SC2034 # for the tests
ALL=0,1,2,3,4,5,6,7

use_library() { install -m 755 "$1" "$NODE/libnvidia-ml.so.1"; }

setup() {
	cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE"
	use_library "$LIBRARY"
	# That release knows no H100, and overruns its own tables if a GPU has more than 12 links.
	if [[ ${NVIDIA_RELEASE:-} == 470 ]]; then sim set all capability 80 && sim set all nvlink_count 12; fi
	configure
	forget
}

teardown() { [[ ! -d $NODE/nvml/0000:5d:00.0 ]] || sim repair gpu-stuck 3; }

needs_own_mounts() {
	unshare --mount true 2>/dev/null || unshare --user --mount true 2>/dev/null ||
		skip 'needs root, or user namespaces'
}

forget() { for log in calls opens starts controls; do : >"$NODE/nvml/$log"; done; }
count() { wc -l <"$NODE/nvml/$1"; }
sessions() { grep -c ^load "$NODE/nvml/calls" || true; }

# The buses of the GPUs whose device files have been opened.
opened() { cut -d: -f2 "$NODE/nvml/opens" | sort -u | xargs; }

# prolog GPUS: of a new job.
prolog() { hook prolog $((++job_id)) "$1"; }

# What that prolog logged of its checks: "STATUS CHECK DEVICE" for each finding.
# shellcheck disable=SC2154 # bats sets stderr
logged() { sed -nE 's/^gpu-nhc: job [0-9]+: (fail|unknown) (gpu[a-z_.]+): (gpu[0-9]).*/\1 \2 \3/p' <<<"$stderr" | sort | xargs; }

# Without persistence mode: each GPU takes so many milliseconds to start.
go_cold() { sim set all persistence 0 && sim set all start_ms "$1"; }
