#!/usr/bin/env bats
# AMD GPUs, from sysfs and from the tools. The healthy MI300X has corrected errors, a retired page
# and a history of power and heat limits.
# shellcheck disable=SC2034 # node.bash reads it
KIND=mi300x
load ../lib/hooks
load ../lib/live

CARD=sys/bus/pci/devices/0000:5d:00.0

@test "a healthy MI300X node passes with no config" {
	: >"$CONFIG"
	nhc check --json --sysroot "$NODE"
	finds 0
	same "$(report -c '.gpus[3] | [.vendor, .model, .minor, .smi_index, .partition, .xgmi_links, .xgmi_peers, .nics[0].name]')" \
		'["amd","AMD Instinct MI300X",160,4,"SPX/NPS1",7,7,"mlx5_3"]'
	same "$(report '.checks | [."gpu.ras", ."gpu.xgmi", ."gpu.throttling", ."gpu.lost"] | unique[]')" ok
}

@test "its power limit and versions are held to the config, and it has no ECC mode to compare" {
	write sys/module/amdgpu/version 6.8.5
	configure 'gpu.power_limit = 750' 'gpu.driver_version = 6.8.*' 'gpu.ecc_mode = off'
	check && finds 0
	same "$(report '.checks | [."gpu.power_limit", ."gpu.driver_version", ."gpu.ecc_mode"] | join(" ")')" 'ok ok skipped'
	configure 'gpu.power_limit = 500' 'gpu.driver_version = 6.10.*'
	check
	same "$(report '.findings[:2][].message')" $'GPU driver is 6.8.5, expected 6.10.*\npower limit is 750 W, expected 500'
}

@test "every AMD fault shows when it is injected, and not after its repair" {
	learn
	for fault in $("$SRCDIR/tests/sim/simnode" faults | grep ^amd-); do
		sim inject "$fault" 3
		check
		same "$fault: $(report '[.findings[].device] | unique | join(" ")')" "$fault: gpu3"
		sim repair "$fault" 3
		check && finds 0
	done
}

@test "an uncorrectable error is broken, and names the block and the part" {
	sim inject amd-ue 3
	check && finds 1 'fail gpu.ras gpu3'
	says 'uncorrectable errors in umc: 2' reboot broken
	same "$(report -c '.findings[0] | [.serial, .module]')" '["692400000003",3]'
}

@test "the ACA files count as the others do, and a deferred error warns" {
	rm "$NODE/$CARD"/ras/*_err_count
	write $CARD/ras/aca_gfx $'ue: 0\nce: 0\nde: 1'
	check && finds 0 'warn gpu.ras gpu3'
	write $CARD/ras/aca_gfx $'de: 0\nce: 0\nue: 1'
	check && finds 1 'fail gpu.ras gpu3'
}

@test "counts that cannot be asked for are unknown, not zero" {
	sim inject amd-ras-unreadable 3
	check && finds 3 'unknown gpu.ras gpu3'
}

@test "a pending page warns, and one that cannot be retired is broken" {
	sim inject amd-bad-page 3 P
	check && finds 0 'warn gpu.retired_pages gpu3'
	sim inject amd-bad-page 3 F
	check && finds 1 'fail gpu.remap_failed gpu3' 'warn gpu.retired_pages gpu3'
}

@test "retired pages fail at the driver's limit, not at NVIDIA's" {
	write $CARD/ras/gpu_vram_bad_pages "$(printf '0x%08x : 0x00001000 : R\n' {1..200})"
	check && finds 0
	write sys/module/amdgpu/parameters/bad_page_threshold 128
	check && finds 1 'fail gpu.retired_pages gpu3'
	says 'retired 200 pages, and the limit is 128'
}

@test "PROCHOT fails by its rise, and its history does not" {
	sim inject amd-prochot 3
	learn
	sim inject amd-prochot 3 200000
	observe && finds 1 'fail gpu.throttling gpu3'
}

# metrics_1_3 BYTES: the throttle status of an MI200, lowest byte first.
metrics_1_3() { { printf '\x78\x00\x01\x03' && head -c 108 /dev/zero && printf '%b' "$1"; } >"$NODE/$CARD/gpu_metrics"; }

@test "an MI200 fails on PROCHOT, warns on heat, and passes at its power limit" {
	metrics_1_3 '\x01\0\0\0\0\0\0\0'
	check && finds 0
	metrics_1_3 '\0\0\0\0\x10\0\0\0'
	check && finds 0 'warn gpu.slowdown gpu3'
	metrics_1_3 '\0\0\0\0\0\x80\0\0'
	check && finds 1 'fail gpu.slowdown gpu3'
	metrics_1_3 '\xff\xff\xff\xff\xff\xff\xff\xff'
	check && finds 0
}

@test "a revision of gpu_metrics that we do not know is noted, and a sleeping GPU is not woken" {
	printf '\x00\x01\x01\x63%300s' '' >"$NODE/$CARD/gpu_metrics"
	check && finds 0
	contains "$(report '.notes[]')" 'revision 1.99'
	write $CARD/power/runtime_status suspended
	check
	same "$(report '.notes, .gpus[3].temperature_c')" $'null\nnull'
}

@test "without link states, a GPU that KFD links to fewer peers fails" {
	rm "$NODE"/sys/bus/pci/devices/*/gpu_metrics
	check && finds 0
	rm -r "$NODE/sys/class/kfd/kfd/topology/nodes/6/io_links/1"
	check && finds 1 'fail gpu.xgmi gpu3'
	says '6 of 7 GPUs are linked to it'
}

@test "cards that are bridged in unlike groups pass, until one loses a link that it had" {
	for card in "$NODE"/sys/bus/pci/devices/*/product_name; do echo 'AMD Instinct MI210' >"$card"; done
	rm "$NODE"/sys/bus/pci/devices/*/gpu_metrics
	rm -r "$NODE"/sys/class/kfd/kfd/topology/nodes/6/io_links/[12]
	learn
	rm -r "$NODE/sys/class/kfd/kfd/topology/nodes/6/io_links/3"
	check && finds 1 'fail gpu.xgmi gpu3'
}

@test "partitions are one GPU, though their addresses may be another device's" {
	for card in "$NODE"/sys/bus/pci/devices/*/current_compute_partition; do echo CPX >"$card"; done
	write sys/class/kfd/kfd/topology/nodes/10/properties $'simd_count 152\nlocation_id 23809\ndomain 0'
	check && finds 0
	same "$(report '.gpus | length')" 8
}

@test "a partition mode unlike the others' warns, and one unlike the config's fails" {
	sim inject amd-partition 3
	check && finds 0 'warn gpu.partition gpu3'
	configure 'gpu.partition = spx'
	check && finds 1 'fail gpu.partition gpu3'
	says 'partitioned as CPX/NPS1, expected spx' configure degraded
}

@test "a GPU that amdgpu gave up on is broken, and so is a node without amdgpu" {
	sim inject amd-unbound 3
	check && finds 1 'fail gpu.count gpu3'
	rm -r "$NODE"/sys/bus/pci/devices/*/{driver,ras} "$NODE/sys/class/kfd"
	check && finds 1 'fail gpu.driver'
}

@test "a running process is listed, and one that has ended warns" {
	write sys/class/kfd/kfd/proc/4242/vram_4003 $((3 << 30))
	write sys/class/kfd/kfd/proc/4242/vram_4002 0
	write proc/4242/comm train
	check && finds 0
	same "$(report -c '[.gpus[].processes // empty]')" '[[{"memory_mib":3072,"pid":4242}]]'
	rm -r "$NODE/proc/4242"
	check && finds 0 'warn gpu.processes gpu3'
}

@test "a Radeon card is a GPU, and a processor's own graphics are not" {
	for class in "$NODE"/sys/bus/pci/devices/*/class; do sed -i s/0x120000/0x030000/ "$class"; done
	write $CARD/mem_info_vram_vendor samsung
	check && finds 0
	same "$(report '.gpus[].pci')" 0000:5d:00.0
}

@test "amdgpu's fatal messages fail, and a job's own faults only warn" {
	learn
	for text in 'amdgpu: [gfxhub0] retry page fault (src_id:0 ring:0 vmid:3)' 'amdgpu: GPU reset begin!' \
		'{2}socket: 1, die: 0, 0 new uncorrectable hardware errors detected in umc block' \
		'{2}socket: 1, die: 0, 4 new correctable hardware errors detected in umc block'; do
		sim log "amdgpu 0000:5d:00.0: $text"
	done
	observe && finds 0 'warn kernel.log gpu3' 'warn kernel.log gpu3'
	sim log 'amdgpu 0000:4d:00.0: {3}socket: 2, die: 1, 1 new uncorrectable hardware errors detected in gfx block'
	sim log 'amdgpu 0000:5d:00.0: amdgpu: GPU reset(2) failed'
	observe && finds 1 'fail gpu.ras gpu2' 'fail kernel.log gpu3'
}

@test "with RAS files no tool judges the GPUs, and without them amd-smi does" {
	# shellcheck disable=SC2016 # for the tool's own shell
	tool amd-smi 'case $1 in
		static) printf "GPU: 0\n BUS:\n  BDF: 0000:13:00.0\nGPU: 1\n BUS:\n  BDF: 0000:5D:00.0\n" ;;
		metric) printf "GPU: 1\n ECC:\n  TOTAL_UNCORRECTABLE_COUNT: 4\n" ;;
		version) echo "AMDSMI Tool: 25.1.0 | ROCm version: 6.4.9" ;;
		esac'
	live check && finds 0
	same "$(report '.inventory.versions.amd_smi')" 25.1.0
	rm -r "$NODE"/sys/bus/pci/devices/*/ras
	live check && finds 1 'fail gpu.ras gpu3'
}

@test "without amd-smi, rocm-smi stands in, whose numbers are KFD's" {
	rm -r "$NODE"/sys/bus/pci/devices/*/{ras,hwmon}
	tool rocm-smi 'echo "4  6  0x74a1, 4003  77.0°C  130.0W  NPS1, SPX, 0  132Mhz  900Mhz  0%  auto  750.0W  0%  0%"'
	live check && finds 0
	same "$(report -c '[.gpus[] | select(.temperature_c) | .pci, .temperature_c]')" '["0000:5d:00.0",77]'
}

@test "a narrow link fails, and a bridge on the card may idle with its GPU" {
	write sys/bus/pci/devices/0000:5b:00.0/vendor 0x1002
	learn
	sim inject switch-link-slow 3
	sim inject gpu-link-narrow 3
	check && finds 1 'fail pci.width gpu3'
}

@test "AutoDetect maps a job's GPU only while the render nodes are in PCI order" {
	GRES=AutoDetect=rsmi hook prolog 7 3
	show 7
	same "$(report '.gpus | length')" 8
	contains "$(report '.notes[].text')" 'their render nodes are not in PCI order'
	minor=128
	while read -r file; do
		sed -i "s/^drm_render_minor .*/drm_render_minor $((minor++))/" "$file"
	done < <(grep -r '^location_id [1-9]' "$NODE/sys/class/kfd/kfd/topology/nodes" | sort -nk2 | cut -d: -f1)
	GRES=AutoDetect=rsmi hook prolog 8 3
	show 8
	same "$(report '.gpus[].device')" gpu3
}

# metrics_1_9 PROCHOT_TICKS LINK_STATE...: the self-describing gpu_metrics, with attributes of each width.
metrics_1_9() {
	perl -e 'sub attribute { my ($id, $type, $form, @values) = @_; pack "Q< $form*", 3 << 24 | $type << 20 | $id << 10 | @values, @values }
		my ($prochot, @links) = @ARGV;
		print pack("v C C l<", 0, 1, 9, 6), attribute(0, 2, "v", 41), attribute(38, 0, "C", 1), attribute(10, 4, "V", $prochot),
			attribute(12, 4, "V", 2000), attribute(29, 6, "Q<", (1) x 8), attribute(31, 2, "v", @links)' "$@" >"$NODE/$CARD/gpu_metrics"
}

@test "gpu_metrics 1.9 shows a down XGMI link and PROCHOT, and one that is cut short shows nothing" {
	metrics_1_9 0 65535 1 1 1 1 1 1 1
	learn
	same "$(report -c '[.gpus[3].xgmi_links, .notes]')" '[7,null]'
	metrics_1_9 90000 65535 1 1 0 1 1 1 1
	check && finds 1 'fail gpu.xgmi gpu3' 'fail gpu.throttling gpu3'
	truncate -s -3 "$NODE/$CARD/gpu_metrics"
	check && finds 0
	contains "$(report '.notes[]')" 'revision 1.9'
}

@test "the bad-page limit is the one in force, which debugfs shows" {
	printf '0x%08x : 0x00001000 : R\n' {1..130} >"$NODE/$CARD/ras/gpu_vram_bad_pages"
	write sys/module/amdgpu/parameters/bad_page_threshold -1
	check && finds 0
	mkdir -p "$NODE/$CARD/drm/card4"
	for folder in 4 0000:5d:00.0; do
		rm -rf "$NODE/sys/kernel/debug"
		write "sys/kernel/debug/dri/$folder/ras/bad_page_cnt_threshold" 128
		check && finds 1 'fail gpu.retired_pages gpu3'
		says 'retired 130 pages, and the limit is 128'
	done
}

@test "a link is judged under load, and a Radeon's width only then" {
	learn
	sim inject gpu-link-slow 3
	write $CARD/gpu_busy_percent 3
	check && finds 0
	sim inject gpu-link-narrow 3 1
	check && finds 1 'fail pci.width gpu3'
	write $CARD/pp_dpm_pcie $'0: 2.5GT/s, x1 310Mhz *\n1: 16.0GT/s, x16 619Mhz'
	check && finds 0
	write $CARD/gpu_busy_percent 97
	check && finds 1 'fail pci.width gpu3' 'fail pci.speed gpu3'
}

@test "so is that of a Radeon whose levels are not shown" {
	for card in "$NODE"/sys/bus/pci/devices/*/ras; do
		echo 0x030000 >"$card/../class"
		echo samsung >"$card/../mem_info_vram_vendor"
	done
	learn
	sim inject gpu-link-narrow 3 1
	check && finds 0
	same "$(report '.gpus | length')" 8
}

@test "a GPU that the first release's state flags as AMD's is missed as one" {
	learn
	jq '.inventory[] |= if .vendor then del(.vendor) + { amd: true } else . end' "$STATE/state.json" >"$STATE/old"
	mv "$STATE/old" "$STATE/state.json"
	sim inject platform-gpu-absent 3
	check && finds 1 'fail gpu.count gpu3'
	same "$(report '.gpus[3].vendor')" amd
}
