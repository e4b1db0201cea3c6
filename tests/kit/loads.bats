#!/usr/bin/env bats
# The GPU kit's loads, on a simulated node that has one GPU.
# shellcheck disable=SC2154 # bats sets stderr
export SMI_GPUS=1
load ../lib/kit

# torch_says JSON: a stand-in for PyTorch's rates on a GPU.
torch_says() { install <(printf '%s\n' '#!/bin/sh' "echo '$1'") "$NODE/bin/python3"; }

rates() { echo "{\"memory_gb_s\": $1, \"tflop_s\": $2, \"nccl\": \"${3:-}\"}"; }

@test "one command runs all that one GPU allows, with the NCCL that PyTorch has" {
	torch_says "$(rates 3100 700 "$NODE/libnvidia-ml.so.1")"
	sim set 0 process_memory $((70 << 30))
	kit --burn 1s --repeat 2
	same "$status $stderr $(rows MISSED)$(rows FAILED)" '0  '
	for line in 'Deep prolog: 1 GPU in ' 'GPU test: 1 GPU in ' 'PyTorch: memory, our 3000 GB/s is 96.8% of its 3100' \
		'PyTorch: BF16, our ' 'Burn: --for 1s took ' '1980 | 1965 MHz, 650 | 661 W, 700 | 700 W limit, 34 | 35 C' \
		'Killed load: gone, and 71680 MiB free' 'Sweep: the built-in kernel, with one rank: right at' \
		'NCCL: two ranks on one GPU' 'Repeats: 0 of 2 runs failed'; do
		contains "$(rows passed)" "$line"
	done
}

@test "a wrong answer, which with no peer is only unknown, is our failure in every load" {
	sim inject load-gpu-miscalculates 0
	kit --loads deep,test,burn,kill,sweep,nccl --repeat 2 --nccl "$NODE/libnvidia-ml.so.1"
	same "$status $(rows passed)" '1 '
	same "$(rows FAILED | cut -d: -f1 | xargs)" 'Deep prolog GPU test Burn Killed load Sweep NCCL Repeats'
	contains "$(rows FAILED)" 'GPU test: computes a wrong answer in FP32'
	contains "$(rows FAILED)" 'with one rank: gave wrong values'
	contains "$(rows FAILED)" 'Repeats: 2 of 2 runs failed'
	contains "$(whole_report)" '"status": "unknown"'
}

@test "each goal can be missed" {
	torch_says "$(rates 3400 5000)"
	sim set 0 power_mw 300000
	kit --loads test,torch,burn,nccl --burn 1s
	same "$status $(rows MISSED | cut -d, -f1 | xargs)" '1 PyTorch: memory PyTorch: BF16 Burn: 0000:13:00.0'
	contains "$(rows MISSED)" '1965 MHz, 300 | 661 W (differs), 700'
	contains "$(rows 'not run')" 'NCCL: libnccl is not installed; --nccl can name one'
	write load/seconds 3
	kit --loads deep
	contains "$status $(rows MISSED)" '1 Deep prolog: 1 GPU in '
}

@test "a load that does not leave the GPU is reported" {
	sim set 0 process_memory $((70 << 30))
	sim set 0 leaks 1
	write load/seconds 60
	kit --loads kill
	contains "$status $(rows FAILED)" '1 Killed load: still on a GPU after 5'
}

@test "repeats count a failure that does not recur, and stop before the limit" {
	sim set 0 cuda_miscalculates 'once 1'
	kit --loads repeat --repeat 3
	contains "$status $(rows FAILED)" '1 Repeats: 1 of 3 runs failed'
	same "$(whole_report | grep '^== Repeats')" '== Repeats: run 1'
	kit --loads repeat --repeat 100 --limit 20s
	contains "$status $(rows MISSED)" '1 Repeats: the time is up; go on with --loads repeat --repeat 100'
}

@test "no load runs on a Slurm node that cannot be seen to be free" {
	write proc/77/comm slurmd
	for tool in scontrol squeue sinfo; do install /bin/false "$NODE/bin/$tool"; done
	kit
	same "$(rows 'not run' | wc -l) $(rows passed)" '8 '
	run ! grep -q context "$NODE/nvml/calls"
}

@test "root does not load an NCCL of PyTorch's that a user can replace" {
	needs_root
	install -D -o 65534 "$NODE/libnvidia-ml.so.1" "$NODE/pip/libnccl.so.2"
	torch_says "$(rates 3100 700 "$NODE/pip/libnccl.so.2")"
	kit --loads torch,nccl
	contains "$(rows 'not run' | grep ^NCCL)" pip/libnccl.so.2
}

@test "the real PyTorch's rates are read, with the processor for a GPU" {
	/usr/bin/python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))' || skip 'needs python3-torch'
	# shellcheck disable=SC2016 # for that shell
	install <(printf '%s\n' '#!/bin/sh' 'OMP_NUM_THREADS=1 exec /usr/bin/python3 "$1" cpu 128') "$NODE/bin/python3"
	kit --loads test,torch
	same "$status $(rows passed | grep -cE '^PyTorch: .* is [0-9.]+% of its')" '0 2'
	whole_report | grep '^{"version"' | jq -e '.memory_gb_s > 0.1 and .memory_gb_s < 1000 and
		.tflop_s == ([.by_shape[]] | max) and .tflop_s < 10 and (.by_shape | length) == 4'
}
