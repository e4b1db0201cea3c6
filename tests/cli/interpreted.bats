#!/usr/bin/env bats
# The loads on the committed PTX, which the stand-in driver interprets as a real one is given it.
load ../lib/hooks

# Two small GPUs: gpu0 is given the PTX for sm_80, and gpu1 that for sm_52.
setup() {
	cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE"
	local gpus=("$NODE"/nvml/0*)
	gpus=("${gpus[@]##*/}")
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1" "gpu.ignore = ${gpus[*]:2}"
	sim set all cuda_interprets 1 && sim set all cuda_sms 1 && sim set all cuda_free_mib 3
	sim set 1 capability 70
}

interpreted() { LC_ALL=C sort -u "$NODE/nvml/interpreted" | xargs && rm "$NODE/nvml/interpreted"; }

@test "a job's short test passes on the PTX for sm_80, and on that for sm_52" {
	hook prolog 7 0 deep && show 7
	same "$(report '.gpus[].cuda_passed') $(interpreted)" \
		"true describe fill $(echo solve_{bf16,fp16,fp32,fp64,int8,tensor_fp64,tf32}) verify"
	hook prolog 8 1 deep && show 8
	same "$(report '.gpus[].cuda_passed') $(interpreted)" 'true describe fill solve_fp32 solve_fp64 verify'
}

@test "the sweep passes on them" {
	nhc probe sweep --json
	finds 0
	same "$(report .probe.engine) $(interpreted)" 'builtin describe fill reduce verify'
}

@test "the full test passes on a sound GPU, and names a stuck bit of a tensor core and its SM" {
	sim set 1 capability 80
	sim set 1 cuda_sms 2 && sim inject load-sm-stuck-bit 1 '9 0 1 5'
	nhc probe cuda --json
	finds 1 'fail probe.cuda gpu1'
	same "$(report '.findings[0].message')" 'computes a wrong answer in BF16 on SM 1'
	same "$(report '.probe.gpus[0] | "\(.passed) \(.tflop_s)"')" 'true 620'
	contains "$(interpreted)" solve_bf16
}
