#!/usr/bin/env bats
# The NVIDIA checks, through the real NVML reader. Each fault has its healthy look-alike.
load ../lib/node

@test "a healthy node passes every check that applies, and check writes nothing" {
	check
	finds 0
	same "$(report '[.schema, .node, .status, .driver_version] | join(" ")')" '1 n1 ok 580.105.08'
	same "$(report '.checks | with_entries(select(.value != "ok")) | keys[]' | xargs)" \
		"eth.optics gpu.c2c gpu.cuda gpu.driver_version gpu.ecc_mode gpu.firmware_version gpu.imex $(
		)gpu.leftovers gpu.partition gpu.power_limit gpu.ras gpu.retired_pages gpu.sxid gpu.xe_link gpu.xgmi $(
		)host.clock_sync host.files host.filesystem host.free_memory host.free_space host.inodes host.ipmi $(
		)host.load host.modules host.mounts host.numa_nodes host.nvme host.nvme_count host.nvme_errors $(
		)host.processes host.services host.space host.swap ib.fabric ib.firmware_version ib.pkey probe.cuda $(
		)probe.fleet probe.network probe.rdma probe.sweep probe.train site.probe site.script"
	[[ ! -e $STATE ]]
}

@test "GPUs are numbered in PCI order, whatever their minors" {
	check
	same "$(report '[.gpus[].minor] | join(" ")')" '1 0 3 2 6 7 4 5'
	same "$(report -c '.gpus[3] | [.index, .pci, .model]')" '[3,"0000:5d:00.0","NVIDIA H100 80GB HBM3"]'
}

@test "a lost GPU is broken" {
	sim inject gpu-lost 3
	sim set 5 handle 'error 999'
	sim set 6 every_call 'error 15'
	check
	finds 1 'fail gpu.lost gpu3' 'fail gpu.lost gpu5' 'fail gpu.lost gpu6'
	says lost reboot broken
	same "$(report '.findings[0].pci')" 0000:5d:00.0
}

@test "a GPU whose config space is all ones is lost, though NVML still answers" {
	sim inject off-the-bus 3
	sim repair gpu-lost 3
	check
	finds 1 'fail gpu.xid gpu3' 'fail gpu.lost gpu3'
}

@test "a GPU that this process may not open is skipped, and said to be" {
	sim set 3 handle 'error 4'
	sim set 4 sram_threshold 'error 4'
	check
	finds 0
	contains "$(report '.notes[]')" 'may not open'
	contains "$(report '.notes[]')" 'need root'
}

@test "a driver that does not match its library is one finding for the node" {
	sim inject driver-mismatch
	check
	finds 1 'fail gpu.driver'
	says 'versions differ' reboot broken
}

@test "a missing driver is a fault only where there is a GPU" {
	sim inject driver-unloaded
	check
	finds 1 'fail gpu.driver'
	says 'not loaded' configure
	rm "$NODE"/sys/bus/pci/devices/0000:{13,23,4d,5d,93,a3,cd,dd}:00.0
	check
	finds 0
}

@test "an unexplained failure to start NVML is unknown, not a fault" {
	echo 'error 999' >"$NODE/nvml/init"
	check
	finds 3 'unknown gpu.driver'
}

@test "the driver's recovery action is obeyed" {
	sim inject needs-reset 1
	sim inject needs-reboot 2
	sim set 3 recovery 4
	sim set 4 recovery 5
	sim set 5 every_call 'error 16'
	check
	finds 1 'fail gpu.recovery gpu'{1,2,3,5} 'warn gpu.recovery gpu4'
	same "$(report '[.findings[].action] | join(" ")')" 'reset_gpu reboot reset_gpu reset_gpu none'
}

@test "an older driver's calls and reset flags are used" {
	sim set all new_calls 'error 13'
	sim set all recovery 'error 3'
	sim set all reset_status 0
	sim set 1 reset_status 1
	sim set 2 drain_and_reset_status 1
	sim inject fabric-not-ready 3
	sim inject hot 4
	sim inject power-brake 5
	check
	finds 1 'fail gpu.recovery gpu'{1,2} 'fail gpu.fabric gpu3' 'fail gpu.temperature gpu4' \
		'fail gpu.slowdown gpu5'
}

@test "a volatile uncorrectable ECC error is broken" {
	sim inject ecc 2 3
	check
	finds 1 'fail gpu.ecc gpu2'
	says '3 uncorrectable' reset_gpu broken
}

@test "a failed remap is broken, and a pending one degraded" {
	sim inject remap-failed 1
	sim set 2 unrepairable 1
	sim inject remap-pending 3
	sim set 4 repair_pending 1
	check
	finds 1 'fail gpu.remap_failed gpu'{1,2} 'fail gpu.remap_pending gpu'{3,4}
	same "$(report '[.findings[0, 2] | .severity, .action] | join(" ")')" \
		'broken repair degraded reset_gpu'
}

@test "retired pages fail at the limit, or when one is pending" {
	sim inject retired-pages 1 62
	sim inject retired-pages 2 60
	sim set 2 retired_single 3
	sim inject retirement-pending 3
	check
	finds 1 'fail gpu.retired_pages gpu'{2,3}
	says 'retired 63 pages' repair
	configure 'gpu.retired_pages = 64'
	check
	finds 1 'fail gpu.retired_pages gpu3'
}

@test "the SRAM threshold fails" {
	sim inject sram-threshold 7
	check
	finds 1 'fail gpu.sram gpu7'
}

@test "a hardware slowdown fails; software limits and one that is gone a second later do not" {
	sim inject power-brake 0
	sim inject thermal-slowdown 1
	sim set 2 clock_reasons 8
	sim set 3 clock_reasons 'once 8'
	sim set 4 clock_reasons $((0x4 | 0x20))
	check
	finds 1 'fail gpu.slowdown gpu'{0,1,2}
	says 'power brake' repair degraded
}

@test "only the failing GPU is read a second time" {
	sim inject power-brake 3
	check
	same "$(grep : "$NODE/nvml/calls" | sort | uniq -d)" 0000:5d:00.0
}

@test "temperature is judged by the device's own limits" {
	sim inject hot 0 89
	sim inject hot 1 88
	sim inject hot 2 87
	sim inject hot 3 80
	sim set 3 slowdown_temperature 78
	sim set 4 memory_temperature 96
	check
	finds 1 'fail gpu.temperature gpu'{0,3} 'warn gpu.temperature gpu'{1,4}
}

@test "a T.Limit is a margin, not a temperature" {
	sim set all slowdown_temperature 'error 3'
	sim set all operating_temperature 'error 3'
	sim inject hot 5 90
	check
	finds 1 'fail gpu.temperature gpu5'
	says 'margin is -3 C'
}

@test "an SXM GPU with fewer NVLinks than its peers fails; sleeping links and MIG do not" {
	sim inject nvlink-down 1
	sim inject nvlink-down 2 10
	sim set 2 nvlinks_asleep 8
	sim inject nvlink-down 3 0
	sim set 3 mig 1
	check
	finds 1 'fail gpu.nvlink gpu1'
	says '16 of 18' reset_gpu degraded
}

@test "PCIe cards may differ in NVLinks, until they have been seen with more" {
	sim set all model 'NVIDIA H100 PCIe'
	sim set all nvlinks_active 12
	sim inject nvlink-down 7 0
	learn
	sim inject nvlink-down 0 0
	check
	finds 1 'fail gpu.nvlink gpu0'
}

@test "NVLinks that are down on every GPU fail against the config" {
	sim set all nvlinks_active 0
	configure 'gpu.nvlink = 18'
	check
	finds 1 'fail gpu.nvlink gpu'{0..7}
}

@test "each condition of the fabric's mask is judged, unless there is a summary" {
	rail=0
	for mask in 0xa9 0x9a 0x6a 0xa6 0x2 0x1aa; do sim set $((rail++)) fabric_mask $((mask)); done
	sim set 6 fabric_mask $((0xa9)) && sim set 6 fabric_health 3
	check
	finds 1 'fail gpu.fabric gpu'{0,1,2} 'warn gpu.fabric gpu'{3,6}
	same "$(report '[.findings[].message] | join(", ")')" "fabric bandwidth is degraded, $(
		)fabric has an unhealthy route, fabric is recovering from an access timeout, $(
		)fabric is recovering a route, fabric has limited capacity"
}

@test "the fabric's state, status and health are judged" {
	sim inject fabric-not-ready 0
	sim inject fabric-failed 1
	sim set 2 fabric_health 2
	sim set 3 fabric_health 3
	sim set 4 fabric_state 0
	check
	finds 1 'fail gpu.fabric gpu'{0,1,2} 'warn gpu.fabric gpu3'
}

@test "a fabric that is still training after a boot only warns" {
	sim inject fabric-not-ready 0
	sim reboot
	check
	finds 0 'warn gpu.fabric gpu0'
	sim wait 300
	check
	finds 1 'fail gpu.fabric gpu0'
}

@test "a card without ECC, remapping, NVLink or a fabric passes" {
	for knob in ecc_uncorrected ecc_corrected remap_pending remap_failed repair_pending unrepairable \
		sram_threshold nvlink_count fabric_state mig slowdown_margin; do
		sim set all "$knob" 'error 3'
	done
	check
	finds 0
	same "$(report '.checks | [."gpu.ecc", ."gpu.nvlink", ."gpu.fabric"] | unique[]')" skipped
}

@test "an error or rubbish in one reading is unknown, never a fault" {
	sim set 0 ecc_uncorrected 'error 999'
	sim set 1 ecc_uncorrected -1
	sim set 2 remap_failed 77
	sim set 3 temperature 4000
	sim set 4 serial 'error 999'
	check
	finds 3 'unknown gpu.remap_failed gpu2' 'unknown gpu.ecc gpu'{0,1} 'unknown gpu.temperature gpu3'
}

@test "a GPU that only some of sysfs, procfs and NVML list fails" {
	sim inject gpu-unbound 1
	sim inject gpu-unlisted 2
	rm "$NODE/sys/bus/pci/devices/0000:5d:00.0"
	check
	finds 1 'fail gpu.count gpu'{1,2,3}
	same "$(report '[.findings[].message | sub(".*(?<end>driver|NVML|bus)$"; .end)] | join(" ")')" \
		'driver NVML bus'
}

@test "a GPU that has been seen and vanishes is named, and the others keep their numbers" {
	learn
	sim inject gpu-missing 3
	sim inject remap-failed 4
	check
	finds 1 'fail gpu.count gpu3' 'fail gpu.remap_failed gpu4'
	says 'gone from the PCI bus' reboot broken
}

@test "gpu.count is an expectation, and a shortfall against it alone is degraded" {
	sim inject gpu-missing 3
	check
	finds 0
	configure 'gpu.count = 8'
	check
	finds 1 'fail gpu.count'
	says '7 of the 8' repair degraded
	configure 'gpu.count = 4'
	check
	finds 0 'warn gpu.count'
}

@test "a GPU that is ignored, or given to a virtual machine, is counted and not judged" {
	sim inject off-the-bus 3
	sim inject gpu-unbound 4
	ln -s ../vfio-pci "$NODE/sys/bus/pci/devices/0000:93:00.0/driver"
	configure 'gpu.ignore = 0000:5d:00.0' 'gpu.count = 8'
	check
	finds 0
	contains "$(report '.notes[]')" 'gpu4 is not checked'
}

@test "a GPU that the driver excludes, or leaves to nouveau, is not judged" {
	sim inject gpu-unlisted 0
	sed -i '/Excluded/s/No/Yes/' "$NODE/proc/driver/nvidia/gpus/0000:13:00.0/information"
	sim inject gpu-unbound 1
	ln -s ../nouveau "$NODE/sys/bus/pci/devices/0000:23:00.0/driver"
	check
	finds 0
	sim inject driver-unloaded
	check
	finds 1 'fail gpu.driver'
}

@test "Gres= is not compared where it may count accelerators that we do not" {
	mkdir "$STATE"
	echo '{ "version": 1, "slurm_gpus": 9 }' >"$STATE/state.json"
	check
	finds 1 'fail gpu.count'
	mkdir "$NODE/sys/bus/pci/devices/0000:f0:00.0"
	echo 0x8086 >"$NODE/sys/bus/pci/devices/0000:f0:00.0/vendor"
	echo 0x038000 >"$NODE/sys/bus/pci/devices/0000:f0:00.0/class"
	check
	finds 0
}

@test "a site's table makes a new model an NVLink board" {
	sim set all model 'NVIDIA Z900'
	sim inject nvlink-down 1
	check
	finds 0
	echo '{ "schema": 1, "entries": [{ "name": "z", "model": "Z900", "nvlink_board": true }] }' \
		>"$BATS_TEST_TMPDIR/platforms.json"
	configure "gpu.platforms = $BATS_TEST_TMPDIR/platforms.json"
	check
	finds 1 'fail gpu.nvlink gpu1'
}

@test "a failure that only the second reading shows is not confirmed" {
	sim inject power-brake 2
	sim set 2 nvlinks_active 16
	sim set 2 mig 'once 1'
	check
	finds 1 'fail gpu.slowdown gpu2' 'warn gpu.nvlink gpu2'
	contains "$(report '.findings[1].message')" 'in one reading only'
}

@test "GPUs that only NVML shows, as in a container, are judged" {
	rm -r "${NODE:?}/sys" "$NODE/proc/driver"
	sim inject ecc 6
	check
	finds 1 'fail gpu.ecc gpu6'
}

@test "text from a device reaches the report without control codes" {
	sim set 0 model $'H100\e[2J\xff'
	check
	same "$(report '.gpus[0].model')" 'H100?[2J?'
}

@test "an answer that cannot be read is no pass, and so closes no fault" {
	sim set 3 fabric_status 54321
	check
	finds 3 'unknown gpu.fabric gpu3'
}
