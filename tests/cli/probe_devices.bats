#!/usr/bin/env bats
# probe rdma and train on a node without Slurm.
load ../lib/probe

with_torch() {
	/usr/bin/python3 -c 'import importlib.util as u; assert u.find_spec("torch")' 2>/dev/null ||
		skip 'needs python3-torch'
	with_tools 'probe.train_tokens = 256' "$@"
}

@test "rdma: each port meets its neighbours, and a slow and a failing one are named" {
	probe rdma
	finds 0
	same "$(report '.probe.transfers | "\(length) \(.[0] | [.from, .to, .write_gbit_s, .read_gbit_s, .expected_gbit_s])"')" \
		'8 ["mlx5_0","mlx5_1",390,390,400]'
	sim inject load-nic-slow 2 && sim inject load-nic-errs 5
	probe rdma
	finds 1 'fail probe.rdma mlx5_2' 'fail probe.rdma mlx5_5'
	says 'reaches 195 of 400 Gb/s with each of 3 good ports'
}

@test "rdma: messages too small to show a port's rate clear no fault" {
	sim inject load-nic-slow 2
	probe rdma
	probe rdma --size 64K
	finds 0 'warn probe.rdma'
	same "$(open_faults)" probe.rdma
}

@test "rdma: a port on a rail of its own is not blamed, nor one that its slot holds back by design" {
	sim inject load-nic-apart 3
	sim inject load-nic-slow 6
	for device in "$NODE"/sys/class/infiniband/mlx5_6/device{,/..}; do
		for speed in max current; do echo '16.0 GT/s PCIe' >"$device/${speed}_link_speed"; done
	done
	probe rdma
	finds 3 'unknown probe.rdma mlx5_3'
	says 'passes with itself'
}

@test "train: the script really trains, on the processor of a node without GPUs" {
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" cpu
	with_torch 'catalog.path = /usr/bin'
	probe train
	finds 0
	same "$(report '.probe | .last_loss < .first_loss and .tokens_per_s > 0 and (.torch_version | length > 0)')" true
}

@test "train: sound GPUs agree in every bit" {
	with_torch
	probe train
	finds 0
	same "$(report '.probe.gpus | "\(length) \(map(.digest) | unique | length)"')" '8 1'
}

@test "train: a flipped bit, a loss that is not finite, an error and a straggler are each named" {
	with_torch
	sim inject load-gpu-miscalculates 1 && sim inject load-gpu-diverges 2
	sim inject load-gpu-errs 4 && sim inject load-gpu-slow 7
	probe train
	finds 1 'fail probe.train gpu'{1,2,4,7}
	same "$(report '.findings[].message')" "$(printf '%s\n' 'trains to another result than its peers' \
		'trains to a loss that is not finite' \
		'fails to train: CUDA error: an illegal memory access was encountered' \
		'is a straggler: 12800 tokens/s, and its peers 25600')"
	same "$(report .probe.slowest)" gpu7
}

@test "train: one miss does not count, also on a GPU that the first process never reached" {
	with_torch
	sim inject load-gpu-errs 5 'once crashes' && sim inject load-gpu-slow 7 'once 50'
	probe train
	finds 0
	same "$(report '.notes[]' | grep -c 'second try')" 2
}

@test "train: a loss that is bad on every GPU is unknown" {
	# Each GPU is tried again alone, and nine starts of the real PyTorch take long.
	install -m 755 /dev/stdin "$NODE/bin/python3" <<-'END'
		#!/bin/sh
		for gpu in $(/usr/bin/seq 0 $(($2 - 1))); do
			printf 'gpu-nhc-train {"gpu": %s, "finite": false, "digest": "0", "tokens_per_s": 9}\n' "$gpu"
		done
	END
	probe train
	finds 3 'unknown probe.train gpu'{0..7}
	says 'a loss that is not finite; no GPU here passes the training test'
	same "$(open_faults)" ''
}

@test "train: a PyTorch that sees no GPU is no fault" {
	rm "$NODE/bin/python3" && with_torch 'catalog.path = /usr/bin'
	probe train
	finds 3 'unknown probe.train'
	says 'sees 0 of 8 GPUs'
}
