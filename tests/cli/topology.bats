#!/usr/bin/env bats
# Correlation by topology, the settings that slow collectives, and topo.
load ../lib/node

DEVICES=sys/bus/pci/devices

@test "devices that leave the bus together are one finding on their switch" {
	learn
	sim inject switch-dead 2
	observe && finds 1 'fail pci.switch switch'
	says 'gpu2 mlx5_2 fail together' repair broken
	same "$(report -c '.findings[0] | [.pci, .affects]')" '["0000:4b:00.0",["0000:4d:00.0","0000:4e:00.0"]]'
	same "$(report -c '.findings[0].symptoms[0] | [.check, .serial, .slot, .module]')" '["gpu.count","1650000000042","22",6]'
	same "$(report .enforcement.reason)" \
		'gpu-nhc: switch suspect: gpu2 mlx5_2 fail together behind it (0000:4b:00.0); repair'
	sim repair switch-dead 2
	observe && observe && finds 0
	same "$(open_faults)" ''
}

@test "links that narrow together blame the switch, as degraded" {
	learn
	sim inject gpu-link-narrow 2
	sim inject nic-link-narrow 2
	check && finds 1 'fail pci.switch switch'
	says 'fail together' repair degraded
}

@test "failures behind different switches are not joined" {
	learn
	sim inject gpu-lost 2
	sim inject nic-missing 3
	check && finds 1 'fail gpu.lost gpu2' 'fail ib.state mlx5_3'
}

@test "a port that is down beside a lost GPU blames the switch only if its NIC has left the bus too" {
	learn
	sim inject off-the-bus 2
	sim inject port-down 2
	check && finds 1 'fail gpu.xid gpu2' 'fail gpu.lost gpu2' 'fail ib.state mlx5_2'
	printf '\xff%.0s' {1..64} >"$NODE/$DEVICES/0000:4e:00.0/config"
	check && finds 1 'fail pci.switch switch'
}

@test "a GPU is named with its nearest NIC when that is down" {
	learn
	sim inject port-down 5
	check && finds 1 'fail ib.state mlx5_5'
	says 'nearest NIC of gpu5'
	same "$(report '.findings[0].affects[]')" 0000:a3:00.0
}

@test "a lost GPU is still named by its serial number, slot and module" {
	learn
	sim inject gpu-lost 3
	check
	same "$(report -c '.findings[0] | [.serial, .slot, .module]')" '["1650000000042","23",5]'
}

@test "a port that manages the NVSwitches is nobody's NIC, and is not read" {
	printf '\x90\x0e\x00VA\x0bSMDL=SW_MNG\x78' >"$NODE/$DEVICES/0000:4e:00.0/vpd"
	sim inject port-down 2
	check && finds 1 'fail gpu.fabric' 'warn ib.devices gpu2'
	write proc/900/comm nv-fabricmanage
	for _ in read cached; do
		observe && finds 0 'warn ib.devices gpu2'
		same "$(report -c '[.gpus[2].nics[].name], .inventory.nics[2].counters')" $'["mlx5_3"]\nnull'
	done
}

@test "a Slingshot NIC can be the nearest" {
	rm "$NODE/sys/class/infiniband/mlx5_2"
	mkdir -p "$NODE/sys/class/cxi/cxi0"
	ln -s ../../../bus/pci/devices/0000:4e:00.0 "$NODE/sys/class/cxi/cxi0/device"
	check && finds 0
	same "$(report '.gpus[2].nics[].name')" cxi0
}

@test "ACS redirect warns between a GPU and its NIC, and not at a root port" {
	cp "$NODE/$DEVICES/0000:4c:01.0/config" "$BATS_TEST_TMPDIR/config"
	sim inject acs 2
	check && finds 0 'warn pci.acs gpu2'
	says 'reaches mlx5_2 through the CPU, as ACS redirects at 0000:4c:01.0'
	tail -c +65 "$NODE/$DEVICES/0000:4c:01.0/config" >>"$NODE/$DEVICES/0000:40:01.0/config"
	sim repair acs 2
	check && finds 0
}

@test "each other setting that slows collectives warns" {
	for fault in iommu numa-balancing persistence-off odd-firmware odd-nic-firmware; do sim inject "$fault" 2; done
	check
	finds 0 'warn gpu.persistence' 'warn gpu.firmware gpu2' 'warn pci.iommu' 'warn ib.firmware mlx5_2' \
		'warn host.numa_balancing'
}

@test "other models may have other firmware, and one NUMA node needs no balancing switched off" {
	for fault in numa-balancing odd-firmware odd-nic-firmware; do sim inject "$fault" 2; done
	sim set 2 model 'NVIDIA H200'
	write sys/class/infiniband/mlx5_2/board_id OTHER
	write sys/devices/system/node/online 0
	check && finds 0
}

@test "topo shows the tree with its links and faults, and the matrix" {
	learn
	sim inject gpu-link-narrow 1
	nhc topo
	same "$status" 1
	contains "$output" '0000:10:02.0        root port  -            -
`-0000:21:00.0      switch     x16 32 GT/s  -
  |-0000:22:00.0    port       -            -
  | `-0000:23:00.0  gpu1       x8 32 GT/s   fail: pci.width'
	contains "$output" 'gpu1 0    PHB    PIX    NODE   NODE   SYS    SYS    SYS    SYS'
	nhc topo --json
	same "$(report -c '.tree[] | select(.status != "ok") | [.device, .parent, .width]')" '["gpu1","0000:22:00.0",8]'
	same "$(report '.gpus[1].distances.mlx5_4')" SYS
}
