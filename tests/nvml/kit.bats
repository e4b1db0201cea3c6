#!/usr/bin/env bats
# The GPU kit on NVIDIA's library, beside NVIDIA's nvidia-smi.
load ../lib/driver

# nvidia-smi waits on every GPU to measure its PCIe traffic, so the node keeps only two.
@test "every value that both have is the same, on a sound GPU and on a faulty one" {
	cd "$BATS_TEST_TMPDIR"
	"$SRCDIR/kit/pack" kit.tar.gz "$BUILDDIR"/{gpu-nhc,gpu-nhc-job,kit/gpu-kit} && tar -xzf kit.tar.gz
	mkdir bin
	install <(printf '%s\n' '#!/bin/sh' \
		"LD_LIBRARY_PATH=$NODE exec $NVIDIA_RELEASES/$NVIDIA_RELEASE/nvidia-smi \"\$@\"") bin/nvidia-smi
	for rail in {2..7}; do sim inject gpu-missing "$rail"; done
	for knob in remap_pending=1 remap_failed=1 sram_threshold=1 ecc_uncorrected=3 recovery=4 persistence=0 \
		nvlinks_active=11 fabric_status=1 memory_used=$((3 << 30)) process=$$; do
		sim set 1 "${knob%=*}" "${knob#*=}"
	done

	PATH=$PWD/bin:$PATH run gpu-kit/run --no-probes --sysroot "$NODE" --nvml "$NODE/libnvidia-ml.so.1"
	contains "$output" ' same, 0 differ,'
	run ! grep -E 'only nvidia-smi|performance_state' <<<"$output"
	same_rows=$(sed -n 's/^  same  *//p' gpu-kit-report-*Z/report.txt | tr -s ' ')
	for row in "driver driver_version $NVIDIA_RELEASE.0 |" '13:00.0 remap_failed 0 | No' '13:00.0 nvlinks 18 |' \
		'13:00.0 ecc_corrected 1234 |' '13:00.0 fabric_error 0 | Success' '13:00.0 compute_capability 9.0 |' \
		'23:00.0 '{{remap_pending,remap_failed,sram_threshold}' 1 | Yes','ecc_uncorrected 3 |','recovery 4 | Yes'} \
		'23:00.0 '{'persistence 0 | Disabled','nvlinks 11 |','fabric_error 1 |','tool_index 1 | 1'} \
		'23:00.0 '{'memory_used_mib 3072 |','process_count 1 |','process_mib 1024 |'}; do
		contains "$same_rows" "$row"
	done
}
