#!/usr/bin/env bats
# The CUDA test of --gpu-check=deep, against the stand-in driver.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/hooks

with_cuda() { configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "$@"; }

# deep STATUS [VERDICT]: the prolog of a job on gpu3, and what the job's record has of the test.
deep() {
	rm -rf "$STATE"
	if [[ -d $STATE.proven ]]; then cp -a "$STATE.proven" "$STATE"; fi
	: >"$NODE/nvml/calls"
	hook prolog 7 3 deep
	same "$status" "$1" || return
	show 7
	same "$(report '.findings[] | select(.check == "gpu.cuda") | "\(.status): \(.message)"')" "${2:-}"
}

tries() { grep -c '^context ' "$NODE/nvml/calls"; }

# prove: the test passes once.
prove() { with_cuda && deep 0 && cp -a "$STATE" "$STATE.proven"; }

@test "a healthy GPU passes at the first try" {
	with_cuda
	deep 0
	same "$(report '.gpus[].cuda_passed') $(tries)" 'true 1'
}

@test "one stuck bit or one wrong word refuses the job, without a second try" {
	prove
	sim inject cuda-bad-memory 3
	deep "$REFUSED" 'fail: loses a memory pattern in 1 word, bit 0'
	same "$(report '.findings[0].action') $(tries)" 'repair 1'
	sim repair cuda-bad-memory 3
	sim inject cuda-wrong-answer 3
	deep "$REFUSED" 'fail: computes a wrong answer in FP32 on SM 1'
}

@test "an error counts only if it recurs" {
	prove
	sim set 3 cuda_kernel 'once error 719'
	deep 0
	same "$(report '.gpus[].cuda_passed') $(tries)" 'true 2'
	contains "$(report '.notes[].text')" 'second CUDA test, after error 719'
	sim set 3 cuda_kernel 'error 719'
	deep "$REFUSED" 'fail: CUDA error 719 in cuCtxSynchronize, launch failed'
}

@test "a test that has never passed with this driver condemns nothing, unless a peer passes it" {
	local doubt="unknown: computes a wrong answer in FP32 on SM 77; the test has never passed here, so the software may be the cause"
	with_cuda
	sim inject load-sm-stuck-bit 3
	deep 0 "$doubt"
	hook prolog 8 2,3 deep
	same "$status $(open_faults)" "$REFUSED gpu.cuda"
	sim repair load-sm-stuck-bit 3 && prove && sim inject load-sm-stuck-bit 3
	write nvml/version 999.1
	deep 0 "$doubt"
}

@test "a full test of any like GPU is proof enough for the short one" {
	with_cuda 'gpu.ignore = 0000:4d:00.0 0000:5d:00.0 0000:93:00.0 0000:a3:00.0 0000:cd:00.0 0000:dd:00.0'
	nhc probe cuda
	with_cuda
	sim inject load-sm-stuck-bit 3
	hook prolog 8 3 deep
	same "$status $(open_faults)" "$REFUSED gpu.cuda"
}

@test "the same wrong answer on every GPU is unknown, though all passed before" {
	prove
	for gpu in {0..7}; do sim inject load-sm-stuck-bit "$gpu"; done
	hook prolog 8 0,1,2,3,4,5,6,7 deep
	same "$status $(open_faults)" '0 '
	contains "$stderr" 'all GPUs show this'
}

@test "each of a result's 64 bits is caught, stuck at either level, and named with its SM" {
	with_cuda
	for bit in {0..63}; do
		# Format 2 is FP64 on the tensor cores. tests/unit/load.c covers the others.
		sim inject load-sm-stuck-bit $((bit % 4 * 2)) "$bit 0 76 2"
		sim inject load-sm-stuck-bit $((bit % 4 * 2 + 1)) "$bit 1 76 2"
		((bit % 4 == 3)) || continue
		rm -rf "$STATE"
		hook prolog 7 0,1,2,3,4,5,6,7 deep
		same "$(grep -c 'gpu.cuda.*wrong answer in tensor FP64 on SM 76' <<<"$stderr")" 8
	done
}

@test "an AMD GPU gets the same test, through HIP" {
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	configure "gpu.hip_library = $NODE/libnvidia-ml.so.1"
	export GRES='AutoDetect=off Name=gpu File=/dev/dri/renderD[184,176,168,160,152,144,136,128]'
	deep 0
	same "$(report '.gpus[].cuda_passed') $(tries)" 'true 1'
	sim inject load-memory-cell 3
	hook prolog 8 3 deep
	same "$status $(open_faults)" "$REFUSED gpu.cuda"
}

@test "a job is told of the GPUs that were not tested, and of nothing when all pass" {
	with_cuda
	hook prolog 7 2,3 deep
	[[ $stderr != *'deep check'* ]]
	sim set 3 cuda_context 'error 46'
	hook prolog 8 2,3 deep
	contains "$stderr" 'passed 1 of its 2 GPUs on n1: gpu3 has no verdict: error 46 in cuDevicePrimaryCtxRetain, busy'
	with_cuda 'check.gpu.cuda = off'
	hook prolog 9 4 deep
	contains "$stderr" 'passed 0 of its 1 GPUs on n1: gpu4 has no verdict: the site has disabled or paused the test'
}

@test "a fabric that is not ready fails, except just after a boot" {
	with_cuda
	sim set 3 cuda_context 'error 802'
	deep "$REFUSED" 'fail: CUDA error 802 in cuDevicePrimaryCtxRetain, the fabric is not ready'
	sim reboot
	deep 0 'warn: CUDA error 802 in cuDevicePrimaryCtxRetain, the fabric is not ready, but the node has just booted'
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
