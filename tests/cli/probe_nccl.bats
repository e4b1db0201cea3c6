#!/usr/bin/env bats
# probe sweep through NCCL: the stand-in, and the real one as far as it goes without a GPU.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/node

LIBRARY=$NODE/libnvidia-ml.so.1
NCCL_HOME=${NCCL_HOME:-/usr/local/cuda}

# The simulated GPUs have room for no more.
with_driver() {
	configure "gpu.cuda_library = $LIBRARY" "gpu.hip_library = $LIBRARY" 'probe.sweep_size = 1M' "$@"
}
with_nccl() { with_driver "gpu.nccl_library = $LIBRARY" "$@"; }

setup() { cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE" && with_nccl; }

sweep() { nhc probe sweep --json "$@"; }
engine() { report '.probe | [.engine, .engine_version // empty] | join(", ")'; }
given() { grep -qx -- "$1" "$NODE/nvml/nccl_environment"; }

@test "a healthy sweep goes through NCCL, which gets no listener, file or plugin" {
	with_nccl 'probe.environment = NCCL_ALGO=Ring NCCL_DEBUG_FILE=/tmp/nccl.log'
	NCCL_TUNER_PLUGIN=/tmp/tuner.so NCCL_PROTO=LL sweep
	finds 0
	same "$(engine) $(report -c '[.probe.sizes[].bytes]')" 'nccl, NCCL 2.28.9 [4096,65536,1048576]'
	# 1 MiB over a bus of 470 GB/s, and 0.1 microseconds.
	same "$(report '.probe.busbw_gb_s | round')" 458
	for variable in ALGO=Ring DEBUG_FILE=/dev/null RAS_ENABLE=0 {NET,TUNER}_PLUGIN=none SOCKET_IFNAME==lo; do
		given "NCCL_$variable"
	done
	run ! given 'NCCL_PROTO=.*'
}

@test "AMD's GPUs go through RCCL" {
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	sweep
	finds 0
	same "$(engine)" 'nccl, RCCL 2.28.9'
}

@test "wrong sums are traced to their GPU, and on all GPUs are unknown" {
	sim inject load-gpu-miscalculates 6
	sweep
	finds 1 'fail probe.sweep gpu6'
	says 'wrong values in an all-reduce with each of 3 good GPUs' repair broken
	same "$(report .probe.engine)" nccl
	for gpu in {0..7}; do sim inject load-gpu-miscalculates "$gpu"; done
	sweep
	finds 3 'unknown probe.sweep'
}

@test "its floor is apart from those of the other engines, and of another release" {
	with_nccl 'probe.builtin_floor = 900'
	sweep && sweep && sweep && sweep
	same "$status $(report '.probe | "\(.floor_gb_s | round) \(.floor_source)"')" '0 367 history'
	with_driver
	sweep
	same "$(engine) $(report .probe.floor_source)" 'builtin null'
	with_nccl
	write nvml/nccl_version 23007
	sweep
	same "$(engine) $(report .probe.floor_source)" 'nccl, NCCL 2.30.7 null'
	with_nccl 'probe.nccl_floor = 500'
	sweep
	finds 1 'fail probe.sweep'
	says 'floor 500 (config)'
}

@test "an NCCL that fails, crashes or hangs as it starts gives way to the built-in kernel" {
	with_nccl 'deadline.probe = 4'
	for case in 'error 2:NCCL error 2 in ncclCommInitAll: Bootstrap : no socket' crash:crashed \
		'hang:did not get NCCL started in 2 s'; do
		write nvml/nccl_init "${case%%:*}"
		sweep
		finds 0
		same "$(engine)" builtin
		contains "$(report '.notes[]')" "nccl was left out: ${case#*:}"
	done
}

@test "root loads no library, plugin or config of NCCL's that others can replace" {
	needs_root
	cd "$BATS_TEST_TMPDIR"
	install -m 666 "$LIBRARY" open.so
	for line in "gpu.nccl_library = $PWD/open.so" "probe.environment = NCCL_"{NET_PLUGIN,CONF_FILE}"=$PWD/open.so"; do
		if [[ $line == gpu.* ]]; then with_driver "$line"; else with_nccl "$line"; fi
		sweep --over-network
		finds 3 'unknown probe.network'
		says "refusing $PWD/open.so as root"
	done
	sweep
	same "$status $(engine)" '0 builtin'
	same "$(report '.notes[]' | grep -c "^nccl was left out: refusing $PWD/open.so")" 1
	[[ ! -e $NODE/nvml/nccl_environment ]]
}

@test "--over-network names a slow NIC's rail at its first run, and only such a run clears it" {
	sim inject load-nic-slow 5
	sweep --over-network
	finds 1 'fail probe.network gpu5'
	says 'or its NIC mlx5_5 is slow: 24 GB/s in a pair where others reach 48' repair degraded
	contains "$(report .enforcement.reason)" '[until a network sweep passes]'
	sweep
	finds 0
	same "$(open_faults)" probe.network
	sim repair load-nic-slow 5
	sweep --over-network
	finds 0
	same "$(report '.probe.busbw_gb_s | round') $(open_faults)" '48 '
}

@test "--over-network names a slow GPU, and one that errs" {
	for fault in slow:'is slow' errs:'fails with each of 3 good GPUs; all-reduce error 700'; do
		sim inject "load-gpu-${fault%%:*}" 2
		sweep --over-network
		finds 1 'fail probe.network gpu2'
		says "${fault#*:}"
	done
}

@test "a NIC's error is told at once in NCCL's words, and on all NICs is unknown" {
	sim inject load-nic-errs 3
	sweep --over-network
	finds 1 'fail probe.network gpu3'
	says 'or its NIC mlx5_3 fails with each of 3 good GPUs; all-reduce NCCL error 6: NET/IB: Got completion'
	for rail in {0..7}; do sim inject load-nic-errs "$rail"; done
	sweep --over-network
	finds 3 'unknown probe.network'
}

@test "--over-network does not pass over TCP" {
	with_nccl 'probe.environment = NCCL_NET=Socket'
	sweep --over-network
	finds 3 'unknown probe.network'
	says 'leaves the NICs out'
	with_nccl
	for rail in {0..7}; do write "sys/class/infiniband/mlx5_$rail/ports/1/state" '1: DOWN'; done
	sweep --over-network
	finds 3 'unknown probe.network'
	says 'Failed to initialize any NET plugin'
}

@test "fleet rank runs only as a step" {
	nhc fleet rank 0 --size 1M
	refused "it is a step of 'gpu-nhc fleet sweep'"
	SLURM_JOB_ID=1 SLURM_PROCID=0 nhc fleet rank first --size 1M
	refused 'expected GPU [HCA:PORT]'
}

@test "our declarations are those of nccl.h" {
	[[ -f $NCCL_HOME/include/nccl.h ]] || skip 'set NCCL_HOME to a folder with include/nccl.h'
	cd "$BATS_TEST_TMPDIR"
	# All that it wants of CUDA's headers.
	echo 'typedef struct CUstream_st *cudaStream_t;' >cuda_runtime.h
	echo '#include <stddef.h>' >>cuda_runtime.h
	touch cuda_{fp16,bf16,fp8}.h
	cc -std=c11 -fsyntax-only -w -I. -I"$NCCL_HOME/include" -I"$SRCDIR/common" "$SRCDIR/tests/cli/nccl_abi.c"
}

# It sees no GPU even where there is one, as it is shown only the simulated ones.
@test "the real NCCL gives its version and an id, and without a GPU gives way to the built-in kernel" {
	real=$NCCL_HOME/lib/libnccl.so.2
	[[ -f $real ]] || skip 'set NCCL_HOME to a folder with lib/libnccl.so.2'
	# Root refuses one that others can replace, as conda's is.
	if [[ $real != /usr/* || -n $(find -L "$real" -perm /022) ]]; then
		install -m 755 "$real" "$BATS_TEST_TMPDIR"
		real=$BATS_TEST_TMPDIR/libnccl.so.2
	fi
	with_driver "gpu.nccl_library = $real" 'probe.environment = NCCL_SOCKET_IFNAME==lo NCCL_DEBUG=INFO'
	sweep
	finds 0
	same "$(engine)" builtin
	contains "$(report '.notes[]')" 'nccl was left out: NCCL error 1 in ncclCommInitAll: Cuda failure'
	SLURM_JOB_ID=1 SLURM_PROCID=0 nhc fleet rank 0 --size 1M </dev/null
	[[ $output =~ 'rank 0 n1 hello 0 '[0-9]+\ ([0-9a-f]{256})' NCCL 2.'[0-9]{2} ]]
	# Its maker listens on 127.0.0.1.
	contains "${BASH_REMATCH[1]}" 7f000001
	run ! grep -v '^rank 0 n1 ' <<<"$output"
}
