#!/usr/bin/env bats
# NVIDIA's library: what our use of it costs, and that the stand-in NVML behaves like it.
load ../lib/driver

# alike FUNCTION: it prints the same, and something, with either library.
alike() {
	local each seen=()
	for each in "$LIBRARY" "$STAND_IN"; do
		use_library "$each" && rm -rf "$STATE" && forget
		seen+=("$("$@")")
	done
	[[ -n ${seen[0]} ]] && same "${seen[1]}" "${seen[0]}"
}

# The library by itself: start it, and read these GPUs.
bare() {
	"$BUILDDIR/tests/bench/floor" "$NODE/libnvidia-ml.so.1" /dev/null "$@" || return
	sort "$NODE/nvml/opens" | uniq -c | xargs
}

@test "either library opens every GPU as it starts, and a GPU twice more to read it" {
	alike bare 0000:4d:00.0
	same "$(opened) $(count opens)" '13 23 4d 5d 93 a3 cd dd 10'
}

# Left out is what the driver gives in calls that NVIDIA does not publish, and the newer fields.
gpu_facts() {
	rm -rf "$BATS_TEST_TMPDIR/snapshot" && nhc collect "$BATS_TEST_TMPDIR/snapshot"
	jq -c '[.sources[].facts[]?.gpus[]? | select(.access) | {pci, model, uuid, serial, firmware,
		compute_capability, tool_index, minor, access, recovery, mig, ecc_uncorrected, remap_pending,
		remap_failed, sram_threshold, nvlinks, fabric_state, fabric_error, persistence, memory_used_mib,
		memory_total_mib, processes_listed, processes, ecc: .counters.ecc_corrected}] | sort_by(.pci)[]' \
		"$BATS_TEST_TMPDIR/snapshot/facts.json"
}

@test "either gives the same facts of a healthy node" {
	sim set 2 process $$
	sim set 2 memory_used $((3 << 30))
	alike gpu_facts
	same "$(gpu_facts | jq 'select([.[]] | index(null) | not).pci')" '"0000:4d:00.0"'
}

verdicts() {
	check
	report '.findings[] | [.status, .check, .device, .message] | join(" ")'
	report '[.gpus[].smi_index] | tostring'
}

@test "either gives the same verdicts of faults, each for the right GPU" {
	learn
	rail=0
	for fault in needs-reset gpu-lost remap-failed remap-pending sram-threshold ecc fabric-failed gpu-unlisted; do
		sim inject $fault $((rail++))
	done
	alike verdicts
	check
	same "$(report '[.findings[] | select(.status == "fail").device] | unique | length')" 8
}

@test "so it does of the other faults that the stand-in driver knows" {
	sim set 0 recovery 4
	sim set 1 open 'error 5'
	sim set 2 handle 'error 16'
	sim inject nvlink-down 3
	sim inject fabric-not-ready 4
	sim inject persistence-off 5
	sim inject ended-process 6
	alike verdicts
	check
	same "$(report '[.findings[].device] | unique | length')" 7
	sim inject driver-mismatch
	alike verdicts
}

# The driver gives clocks and power in calls that NVIDIA does not publish, so of the real library
# this shows only that their absence does no harm.
sampled() {
	nhc probe cuda --json
	report '.probe.gpus[] | [.passed, .ecc_uncorrected, .ecc_corrected] | tostring'
}

@test "either is sampled by the GPU test, in the child that loads the GPU" {
	for rail in {1..7}; do sim inject gpu-missing "$rail"; done
	install "$STAND_IN" "$NODE/libcuda.so.1"
	configure "gpu.cuda_library = $NODE/libcuda.so.1"
	alike sampled
	same "$(sampled)" '[true,0,0]'
}

@test "a healthy run of eight GPUs makes under 1,000 driver calls, and no more opens than the library must" {
	mapfile -t gpus < <(cd "$NODE/nvml" && printf '%s\n' 0*)
	least=$(bare "${gpus[@]}")
	for command in "prolog $ALL" "hook epilog 1 $ALL" observe; do
		forget && $command
		echo "# $NVIDIA_RELEASE, ${command%% [01]*}: $(count opens) opens, $(count controls) calls" >&3
		same "$status $(sort "$NODE/nvml/opens" | uniq -c | xargs)" "0 $least"
		(($(count controls) > 500 && $(count controls) < 1000))
	done
}

# peak_kib LIMIT COMMAND...: of it and its children, with so many open files allowed.
peak_kib() {
	prlimit --nofile="$1" /usr/bin/time --format=%M --output="$BATS_TEST_TMPDIR/peak" "${@:2}" >/dev/null
	tail -n 1 "$BATS_TEST_TMPDIR/peak"
}

@test "the library's memory does not grow with the limit on open files" {
	most=$(prlimit --nofile=1048576 true 2>/dev/null && echo 1048576 || ulimit -Hn)
	((most >= 16384)) || skip 'needs a high limit on open files'
	low=$(peak_kib 1024 "$BUILDDIR/gpu-nhc" check -c "$CONFIG")
	high=$(peak_kib "$most" "$BUILDDIR/gpu-nhc" check -c "$CONFIG")
	echo "# $NVIDIA_RELEASE: $low KiB at 1024 files, $high KiB at $most" >&3
	((high - low < most * 52 / 1024 / 2))
}
