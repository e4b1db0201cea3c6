#!/usr/bin/env bats
# The CUDA test of --gpu-check=deep, against the stand-in driver and NVIDIA's own tools.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/hooks

with_cuda() { configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "$@"; }

# deep STATUS [VERDICT]: the prolog of a job on gpu3, and what the job's record has of the test.
deep() {
	rm -rf "$STATE"
	: >"$NODE/nvml/calls"
	hook prolog 7 3 deep
	same "$status" "$1" || return
	show 7
	same "$(report '.findings[] | select(.check == "gpu.cuda") | "\(.status): \(.message)"')" "${2:-}"
}

tries() { grep -c '^context ' "$NODE/nvml/calls"; }

has_toolkit() {
	toolkit=${CUDA_HOME:-/usr/local/cuda}
	header=$(find "$toolkit/" -name cuda.h -print -quit 2>/dev/null) &&
		[[ -n $header && -x $toolkit/bin/ptxas ]] && grep -q '^#define CUDA_VERSION 12' "$header"
}

@test "a healthy GPU passes at the first try" {
	with_cuda
	deep 0
	same "$(report '.gpus[].cuda_passed') $(tries)" 'true 1'
}

@test "one stuck bit or one wrong word refuses the job, without a second try" {
	with_cuda
	sim inject cuda-bad-memory 3
	deep "$REFUSED" 'fail: loses a memory pattern in 1 of 8388608 words'
	same "$(report '.findings[0].action') $(tries)" 'repair 1'
	sim repair cuda-bad-memory 3
	sim inject cuda-wrong-answer 3
	deep "$REFUSED" 'fail: computes a wrong answer in 1 of 8388608 words'
}

@test "an error counts only if it recurs" {
	with_cuda
	sim set 3 cuda_kernel 'once error 719'
	deep 0
	same "$(report '.gpus[].cuda_passed') $(tries)" 'true 2'
	contains "$(report '.notes[].text')" 'second CUDA test, after error 719'
	sim set 3 cuda_kernel 'error 719'
	deep "$REFUSED" 'fail: CUDA error 719 in cuCtxSynchronize, launch failed'
}

@test "a fabric that is not ready fails, except just after a boot" {
	with_cuda
	sim set 3 cuda_context 'error 802'
	deep "$REFUSED" 'fail: CUDA error 802 in cuCtxCreate_v2, the fabric is not ready'
	sim reboot
	deep 0 'warn: CUDA error 802 in cuCtxCreate_v2, the fabric is not ready, but the node has just booted'
}

@test "no driver, no compiler for the kernel, a crash and a hang say nothing of the GPU" {
	configure "gpu.cuda_library = $NODE/absent.so"
	deep 0 'unknown: CUDA test not completed: the CUDA driver cannot be loaded'
	with_cuda
	sim set 3 cuda_module 'error 221'
	deep 0 'unknown: CUDA test not completed: error 221 in cuModuleLoadData'
	with_cuda 'deadline.cuda = 2'
	for trouble in crash hang; do
		sim set 3 cuda_context "$trouble"
		SECONDS=0
		hook prolog 7 3 deep
		same "$status $((SECONDS < 8)) $(open_faults)" '0 1 '
		contains "$stderr" 'unknown gpu.cuda'
	done
}

@test "a GPU that another process uses, or that may be another job's, gets no context" {
	with_cuda
	sim set 3 process "$$ 1"
	deep 0 'unknown: CUDA test not completed: busy with another process'
	GRES='Include gres.conf' deep 0
	contains "$(report '.notes[].text')" "gpu0 had no CUDA test, as it may be another job's"
	run -1 tries
}

@test "ptxas assembles the kernel for every generation from Maxwell to Blackwell" {
	has_toolkit || skip 'set CUDA_HOME to a CUDA 12 toolkit'
	with_cuda
	deep 0
	for target in $("$toolkit/bin/ptxas" --help | grep -Eo "'sm_[0-9]{2,3}'" | tr -d "'" | sort -u); do
		((${target#sm_} >= 50)) || continue
		"$toolkit/bin/ptxas" -arch "$target" -o "$BATS_TEST_TMPDIR/$target" "$NODE/nvml/kernel.ptx"
	done
	readelf --symbols --wide "$BATS_TEST_TMPDIR/sm_90" | grep -q 'FUNC.* scramble$'
}

@test "our CUDA constants and prototypes are those of cuda.h" {
	has_toolkit || skip 'set CUDA_HOME to a CUDA 12 toolkit'
	grep -q CUDA_ERROR_CONTAINED "$header" || skip 'needs the cuda.h of CUDA 12.8 or later'
	constants=$(sed -n 's/^\tCU_\([A-Z_]*\) = .*/CONSTANT(\1)/p' "$SRCDIR/common/accel/nvidia/cuda_driver.h" | xargs)
	contains "$constants" 'CONSTANT(ERROR_SYSTEM_NOT_READY)'
	read -ra jansson < <(pkg-config --cflags jansson)
	cc -std=c11 -fsyntax-only -w -D_GNU_SOURCE "-DCONSTANTS=$constants" -I"${header%/*}" \
		-I"$SRCDIR/common" "${jansson[@]}" "$SRCDIR/tests/cli/cuda_abi.c"
}
