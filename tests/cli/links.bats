#!/usr/bin/env bats
# PCIe links, RDMA ports and topology.
load ../lib/node

DEVICES=$NODE/sys/bus/pci/devices

@test "each GPU has its NUMA node and its nearest NIC" {
	check
	same "$(report '[.gpus[].numa] | join(" ")')" '0 0 0 0 1 1 1 1'
	same "$(report -c '.gpus[3] | [.affinity, .nics]')" \
		'["PIX",[{"name":"mlx5_3","pci":"0000:5e:00.0"}]]'
}

@test "with nearer NICs gone, the class falls to PHB, NODE and SYS" {
	for nic in 0 2 3 4 5 6 7; do sim inject nic-missing "$nic"; done
	check
	same "$(report '[.gpus[].affinity] | join(" ")')" 'PHB PIX NODE NODE SYS SYS SYS SYS'
}

@test "the topology is cached until a reboot or a change of devices" {
	learn
	echo 0000000c | tee "$DEVICES"/0000:{10,11,12,13,14,21,22,23,24}:*/local_cpus
	check
	same "$(report '.gpus[0].numa')" 0
	sim reboot
	observe
	same "$(report '.gpus[0].numa')" 1
	sim inject nic-missing 0
	check
	same "$(report '.gpus[0].affinity')" PHB
}

@test "with nothing to compare with, a narrow link warns" {
	sim inject gpu-link-narrow 2
	check
	finds 0 'warn pci.width gpu2'
	says 'x8, both ends support x16'
}

@test "a link that has been wider fails, at a GPU, a NIC or a switch" {
	learn
	sim inject gpu-link-narrow 1
	sim inject switch-link-narrow 3 4
	sim inject nic-link-narrow 5
	check
	finds 1 'fail pci.width gpu1' 'fail pci.width switch' 'fail pci.width mlx5_5'
	says 'x8, expected x16' repair degraded
	same "$(report -c '.findings[1] | [.pci, .affects]')" \
		'["0000:5b:00.0",["0000:5d:00.0","0000:5e:00.0"]]'
}

@test "a link as good as the slot allows is healthy, and a downstream port is not judged" {
	sim inject gpu-link-narrow 3
	echo 8 | tee "$DEVICES"/0000:5c:00.0/{max,current}_link_width
	sim inject nic-link-slow 3 '8 GT/s'
	echo '8 GT/s' >"$DEVICES/0000:5c:01.0/max_link_speed"
	echo 4 >"$DEVICES/0000:12:00.0/current_link_width"
	check
	finds 0
}

@test "the widths and speeds of virtual devices give no verdict" {
	learn
	sim inject gpu-link-narrow 0 0
	sim inject gpu-link-narrow 1 255
	sim inject nic-link-slow 2 Unknown
	check
	finds 0
}

@test "the config sets the width, and so accepts a narrow one" {
	sim inject gpu-link-narrow 2
	configure 'pci.gpu_width = x16'
	check
	finds 1 'fail pci.width gpu2'
	configure 'pci.gpu_width = 8'
	check
	finds 0
}

@test "an idle GPU at Gen1 is healthy, and a busy one is not" {
	learn
	sim inject gpu-link-slow 4
	check
	finds 0
	sim set 4 utilization 98
	check
	finds 1 'fail pci.speed gpu4'
	says '2.5 GT/s, expected 32 GT/s'
}

@test "a GPU's slow link is not taken for mended while the GPU idles" {
	learn
	sim inject gpu-link-slow 4
	sim set 4 utilization 98
	observe_twice
	sim set 4 utilization 0
	observe
	observe
	same "$(open_faults)" pci.speed
}

@test "a slow link of a NIC or a switch fails even at idle" {
	learn
	sim inject switch-link-slow 0
	sim inject nic-link-slow 7
	check
	finds 1 'fail pci.speed switch' 'fail pci.speed mlx5_7'
}

@test "a port that was never up warns, and one that was fails" {
	sim inject port-down 1
	observe
	finds 0 'warn ib.state mlx5_1'
	sim inject port-down 2
	sim inject no-subnet-manager 3
	sim inject nic-missing 4
	check
	finds 1 'fail ib.state mlx5_'{2,3,4} 'warn ib.state mlx5_1'
	says 'down, Polling' repair degraded
	same "$(report '.findings[1, 2].message')" \
		$'waits for a subnet manager, nearest NIC of gpu3\ngone from the node, nearest NIC of gpu4'
}

@test "ib.ports says which ports matter" {
	sim inject port-down 1
	sim inject port-down 2
	sim inject port-slow 3
	configure 'ib.ports = mlx5_0, mlx5_1:1 mlx5_9' 'ib.rate = 400'
	check
	finds 1 'fail ib.state mlx5_1' 'fail ib.ports'
	contains "$(report '.findings[1].message')" 'mlx5_9 missing'
}

@test "a rate is judged against the config or the port's own best, and against other ports it only warns" {
	sim inject port-slow 1
	observe && finds 0 'warn ib.rate mlx5_1'
	sim inject port-slow 2 2.5
	check
	finds 1 'fail ib.rate mlx5_2' 'warn ib.rate mlx5_1'
	says 'slow at 2.5 Gb/s, expected 400'
	configure 'ib.rate = 400' 'ib.rate.mlx5_2 = 2.5'
	check
	finds 1 'fail ib.rate mlx5_1'
}

@test "a second port, a RoCE device without PCI and a virtual function are told apart" {
	class=$NODE/sys/class/infiniband
	cp -r "$class/mlx5_0/ports/"{1,2}
	mkdir "$class/rxe0"
	cp -r "$class/mlx5_1/ports" "$class/rxe0"
	echo Ethernet >"$class/rxe0/ports/1/link_layer"
	ln -s ../0000:14:00.0 "$DEVICES/0000:de:00.0/physfn"
	observe && finds 0 'warn ib.devices gpu7'
	echo '1: DOWN' | tee "$class"/{mlx5_0/ports/2,rxe0/ports/1,mlx5_7/ports/1}/state
	check
	finds 1 'fail ib.state mlx5_0:2' 'fail ib.state rxe0' 'warn ib.devices gpu7'
}

@test "a port whose state makes no sense is unknown" {
	echo garbage >"$NODE/sys/class/infiniband/mlx5_6/ports/1/state"
	check
	finds 3 'unknown ib.state mlx5_6'
}

@test "a port that ib.ports leaves out need not be readable" {
	configure 'ib.ports = mlx5_0'
	write sys/class/infiniband/mlx5_1/ports/1/state rubbish
	check
	finds 0
}
