#!/usr/bin/env bats
# The kernels and our declarations of CUDA and HIP, against the makers' own tools. CUDA_HOME is a
# toolkit of CUDA 12.8 or 12.9, ROCM_PATH has the libraries of ROCm 6, and HIP's headers are the
# system's. .ci/run provides them all.
load ../lib/node

BUILTIN=$SRCDIR/common/load/builtin
TOOLKIT=${CUDA_HOME:-/usr/local/cuda}
HIP_LIBRARY=${ROCM_PATH:-/opt/rocm}/lib/libamdhip64.so.6
REGISTERS_OF_AN_SM=65536

setup_file() { :; }
setup() { cd "$BATS_TEST_TMPDIR" || return; }

needs_toolkit() {
	header=$(find "$TOOLKIT/" -name cuda.h -print -quit 2>/dev/null) || true
	if [[ ! -x $TOOLKIT/bin/ptxas ]] || ! grep -qs '^#define CUDA_VERSION 120[89]' "$header"; then
		skip 'set CUDA_HOME to a toolkit of CUDA 12.8 or 12.9'
	fi
}

needs_hip_headers() {
	cc -E -P -D__HIP_PLATFORM_AMD__ - <<<'#include <hip/hip_runtime_api.h>' >hip.h || skip 'needs libamdhip64-dev'
}

# Root loads only what no other user can replace, and the package may lie in a user's folder.
needs_hip_library() {
	[[ -f $HIP_LIBRARY ]] || skip 'set ROCM_PATH to the libraries of ROCm 6'
	mkdir lib && ln -s "${HIP_LIBRARY%/*}"/* lib
	cp --remove-destination "$HIP_LIBRARY" lib
	HIP_LIBRARY=$PWD/lib/${HIP_LIBRARY##*/}
}

# expand 'X(PARAMETERS)=TEXT' TABLE...: the tables of gpu_api.h, a word to a line.
expand() { cc -E -P "-D$1" -imacros "$BUILTIN/gpu_api.h" - <<<"$(printf '%s(X) ' "${@:2}")" | xargs -n1; }

number() { sed -n "s/^#define $1 \([0-9]*\)U$/\1/p" "$BUILTIN/$2"; }
kernels() { sed -n 's/^\.visible \.entry \(.*\)($/\1/p' "$BUILTIN/kernels-sm_80.ptx" | sort; }

@test "the committed PTX is what clang gives from the source" {
	hash "${PTX_CLANG:-clang-19}" || skip 'needs clang-19'
	"$BUILTIN/compile-ptx" .
	for file in "$BUILTIN"/*.ptx; do diff -u "$file" "${file##*/}"; done
}

# assembles_from SM: that PTX for every later GPU. Registers are handed out in eights.
assembles_from() {
	local threads=$(($(number BLOCKS_PER_SM session.c) * $(number BLOCK_THREADS kernels.h)))
	local target registers
	for target in $("$TOOLKIT/bin/ptxas" --help | grep -Eo "'sm_[0-9]+'" | tr -dc '0-9\n' | sort -nu); do
		((target >= $1)) || continue
		echo "sm_$target"
		"$TOOLKIT/bin/ptxas" -v -arch "sm_$target" -o "sm_$target" "$BUILTIN/kernels-sm_$1.ptx" 2>said
		same "$(grep -c ' 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads' said)" "$(kernels | wc -l)"
		registers=$(sed -n 's/.*Used \([0-9]*\) registers.*/\1/p' said | sort -n | tail -n 1)
		echo "$registers registers"
		((registers && (registers + 7) / 8 * 8 * threads <= REGISTERS_OF_AN_SM))
	done
	[[ -s sm_$1 && -s sm_120 ]]
}

@test "ptxas takes the PTX for sm_52 from Maxwell to Blackwell, and a launch's blocks all fit at once" {
	needs_toolkit
	assembles_from 52
}

@test "so it does that for sm_80, from Ampere on" {
	needs_toolkit
	assembles_from 80
}

@test "our CUDA prototypes, constants and errors are those of cuda.h" {
	needs_toolkit
	enumerators=$(grep -Eo '\bCU_[A-Z_]+ =' "$SRCDIR/common/accel/nvidia/cuda_driver.h" | sed 's/CU_\(.*\) =/ENUMERATOR(\1)/' | xargs)
	contains "$enumerators" 'ENUMERATOR(ERROR_NO_DEVICE)'
	read -ra jansson < <(pkg-config --cflags jansson)
	cc -std=c11 -fsyntax-only -w -D_GNU_SOURCE "-DENUMERATORS=$enumerators" -I"${header%/*}" \
		-I"$SRCDIR/common" "${jansson[@]}" "$SRCDIR/tests/cli/cuda_abi.c"
}

@test "our HIP prototypes and constants are those of its headers" {
	needs_hip_headers
	cc -std=c11 -fsyntax-only -w -DHIP -D__HIP_PLATFORM_AMD__ -I"$SRCDIR/common" "$SRCDIR/tests/cli/cuda_abi.c"
}

@test "each of our error numbers means in HIP what it means in CUDA, or nothing" {
	needs_hip_headers
	for row in $(expand 'X(name, number, ...)=name=number' GPU_ERRORS); do
		grep -zPo "hipError\w+(?=\s*=\s*${row#*=},)" hip.h | tr '\0' '\n' | sed -n "1s/^/${row%=*} /p"
	done >pairs
	diff - pairs <<-END
		CUDA_ERROR_OUT_OF_MEMORY hipErrorOutOfMemory
		CUDA_ERROR_NOT_INITIALIZED hipErrorNotInitialized
		CUDA_ERROR_NO_DEVICE hipErrorNoDevice
		CUDA_ERROR_ECC_UNCORRECTABLE hipErrorECCNotCorrectable
		CUDA_ERROR_ILLEGAL_ADDRESS hipErrorIllegalAddress
		CUDA_ERROR_LAUNCH_FAILED hipErrorLaunchFailure
		CUDA_ERROR_UNKNOWN hipErrorUnknown
	END
}

@test "the real HIP library has every function" {
	needs_hip_library
	{
		expand 'X(member, cuda, hip, ...)=hip' GPU_FUNCTIONS
		expand 'X(symbol, ...)=symbol' HIP_ONLY_FUNCTIONS HIPRTC_FUNCTIONS
	} | sort >wanted
	contains "$(xargs <wanted)" 'hipMalloc'
	readelf --dyn-syms --wide "$HIP_LIBRARY" | awk '$7 != "UND" { sub(/@@.*/, "", $8); print $8 }' | sort >present
	same "$(comm -23 wanted present)" ''
}

@test "the real hiprtc compiles the kernels for MI100, MI200, MI300 and a Radeon" {
	needs_hip_library
	for target in gfx908=90008 gfx90a=90010 gfx942=90402 gfx1100=110000; do
		"$BUILDDIR/tests/cli/hiprtc" "$HIP_LIBRARY" "${target#*=}" >code
		grep -qa "amdgcn-amd-amdhsa--${target%=*}" code
		same "$(readelf --dyn-syms --wide code | sed -n 's/.* \(.*\)\.kd$/\1/p' | sort)" "$(kernels)"
	done
}

@test "with the real HIP library and no GPU, the GPU test and the sweep are unknown" {
	needs_hip_library
	[[ ! -e /dev/kfd ]] || skip 'this machine has a GPU of AMD'
	sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	configure "gpu.hip_library = $HIP_LIBRARY"
	for test in cuda sweep; do
		nhc probe "$test" --json
		same "$status $(report '[.findings[] | "\(.status) \(.check)"] | unique[]')" "3 unknown probe.$test"
		says ' in hipInit'
		same "$(open_faults)" ''
	done
}
