#!/usr/bin/env bats
# Our NVML declarations against NVIDIA's header: conda-forge's cuda-nvml-dev, or a CUDA toolkit's.
load ../lib/report

@test "our NVML constants, structs and prototypes are those of nvml.h" {
	include=${NVML_INCLUDE:-/usr/local/cuda/include}
	grep -qs nvmlDeviceGetUnrepairableMemoryFlag_v1 "$include/nvml.h" ||
		skip 'set NVML_INCLUDE to a folder with the nvml.h of CUDA 13.2 or later'
	constants=$(sed -n 's/^\tNV_\([A-Z_]*\) = .*/CONSTANT(\1)/p' "$SRCDIR/common/accel/nvidia/nvml_abi.h" | xargs)
	contains "$constants" 'CONSTANT(FI_DEV_GET_GPU_RECOVERY_ACTION)'
	read -ra jansson < <(pkg-config --cflags jansson)
	cc -std=c11 -fsyntax-only -w "-DCONSTANTS=$constants" -I"$include" -I"$SRCDIR/common" \
		"${jansson[@]}" "$SRCDIR/tests/cli/nvml_abi.c"
}
