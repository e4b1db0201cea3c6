#!/usr/bin/env bats
# gpus: every number that a GPU goes by.
load ../lib/node

gpus() {
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1"
	nhc gpus "$@"
}

column() { report "[.gpus[] | .$1 // \"-\"] | join(\" \")"; }

@test "a row has every number, and the GPU's health" {
	echo 'Name=gpu File=/dev/nvidia[0-7]' >"$BATS_TEST_TMPDIR/gres.conf"
	sim set 3 memory_used $((20 << 30))
	sim set 3 speed 1
	sim inject remap-pending 3
	gpus
	same "$status" 1
	same "$(xargs <<<"${lines[0]}")" 'GPU GRES SMI CUDA MINOR PCI MODEL CC MEMORY NUMA NIC HEALTH'
	same "$(xargs <<<"${lines[4]}")" 'gpu3 2 3 0 2 0000:5d:00.0 H100 80GB 9.0 20.0/80G 0 mlx5_3 fail'
	contains "$output" 'row remap pending'
	gpus --json
	same "$(column gres_index)" '1 0 3 2 6 7 4 5'
	same "$(column status)" 'ok ok ok fail ok ok ok ok'
}

@test "the CUDA ordinal is the driver's, under either order and under CUDA_VISIBLE_DEVICES" {
	sim set 5 speed 1
	gpus --json
	same "$(column cuda_ordinal)" '1 2 3 4 5 0 6 7'
	CUDA_DEVICE_ORDER=PCI_BUS_ID gpus --json
	same "$(column cuda_ordinal)" '0 1 2 3 4 5 6 7'
	CUDA_VISIBLE_DEVICES=2,0 gpus --json
	same "$(column cuda_ordinal)" '- 0 - - - 1 - -'
	CUDA_VISIBLE_DEVICES='' gpus --json
	same "$status $(column cuda_ordinal)" '0 - - - - - - - -'
}

@test "nvidia-smi's index shifts when a GPU is gone, and ours does not" {
	learn
	sim inject gpu-missing 1
	gpus --json
	same "$(column index)" '0 1 2 3 4 5 6 7'
	same "$(column smi_index)" '0 - 1 2 3 4 5 6'
}

@test "a CUDA driver that fails costs only its column" {
	write nvml/cuda_init 'error 802'
	gpus --json
	finds 0
	contains "$(report '.notes[]')" 'the CUDA driver gave error 802'
}

@test "it works without root" {
	needs_root
	local place
	place=$(mktemp -d)
	cp -a "$NODE" "$BUILDDIR/gpu-nhc" "$place" && chmod 755 "$place" && chmod 600 "$place"/node/sys/bus/pci/devices/*/vpd
	printf '%s\n' "sysroot = $place/node" "gpu."{nvml,cuda}"_library = $place/node/libnvidia-ml.so.1" >"$place/conf"
	run --separate-stderr setpriv --reuid=65534 --regid=65534 --clear-groups "$place/gpu-nhc" gpus --json -c "$place/conf"
	rm -r "$place"
	finds 0
	same "$(column cuda_ordinal) $(column 'nics[0].name' | cut -c-13)" '0 1 2 3 4 5 6 7 mlx5_0 mlx5_1'
}
