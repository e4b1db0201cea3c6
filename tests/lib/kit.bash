# The GPU kit as it is packed, on a simulated node with SMI_GPUS GPUs, beside a stand-in nvidia-smi.
# shellcheck disable=SC2154 # bats sets output
load ../lib/node

KIT=$BATS_FILE_TMPDIR/gpu-kit

setup_file() {
	local rail
	NODE=$BATS_FILE_TMPDIR/healthy sim create "$BUILDDIR/tests/sim/nvml.so"
	for ((rail = ${SMI_GPUS:-8}; rail < 8; rail++)); do NODE=$BATS_FILE_TMPDIR/healthy sim inject gpu-missing "$rail"; done
	"$SRCDIR/kit/pack" "$KIT.tar.gz" "$BUILDDIR"/{gpu-nhc,gpu-nhc-job,kit/gpu-kit}
	tar -xzf "$KIT.tar.gz" -C "$BATS_FILE_TMPDIR"
}

setup() {
	cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE"
	install -D -t "$NODE/bin" "$SRCDIR/tests/kit/nvidia-smi"
	install <(printf '%s\n' '#!/bin/sh' "echo \"ModuleNotFoundError: No module named 'torch'\"" 'exit 1') "$NODE/bin/python3"
	export SMI_EDIT=$BATS_TEST_TMPDIR/edit.sed
	: >"$SMI_EDIT"
	mkdir "$BATS_TEST_TMPDIR/here" && cd "$BATS_TEST_TMPDIR/here" || return
}

# kit [OPTION...]. SLURM_CONF names no file, so no Slurm on this machine is ever asked.
kit() {
	rm -rf gpu-kit-report-*
	PATH=$NODE/bin:$PATH SLURM_CONF=$PWD/none run --separate-stderr "${AS[@]}" "$KIT/run" --sysroot "$NODE" \
		--nvml "$NODE/libnvidia-ml.so.1" --cuda "$NODE/libnvidia-ml.so.1" "$@"
}

rows() { sed -n "s/^  $1  *//p" <<<"$output" | tr -s ' '; }
whole_report() { cat gpu-kit-report-*Z/report.txt; }
