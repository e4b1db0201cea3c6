#!/usr/bin/env bats
# The platforms that people run, with no config: each passes through its normal events, and fails for
# its faults.
# shellcheck disable=SC2034,SC2154 # hooks.bash reads GRES, and bats sets stderr
load ../lib/hooks

setup_file() { :; }
setup() { configure; }

# start KIND: a node that has been in service.
start() {
	sim create "$BUILDDIR/tests/sim/nvml.so" "$1"
	learn
	sim normal
	sim wait 300
	observe && finds 0
	observe && finds 0
}

# Saves the node and its state, for `again` to return to.
keep() { cp -a "$NODE" "$NODE.kept" && cp -a "$STATE" "$STATE.kept"; }
again() { rm -r "$NODE" && cp -a "$NODE.kept" "$NODE" && rm -rf "$STATE" && cp -a "$STATE.kept" "$STATE"; }

# As a diskless node has it.
forget() { rm -rf "$STATE"; }

@test "AWS p5: 32 EFAs, of which any one is missed, and a fabric manager" {
	start aws-p5
	same "$(report -c '[(.inventory.nics | length), (.gpus[0].nics | length)]')" '[32,4]'
	write sys/class/infiniband/rdmap20s0/ports/1/hw_counters/rx_drops 9000
	observe && finds 0 'warn ib.errors rdmap20s0'
	forget
	sim inject platform-efa-dead 1
	check && finds 1 'fail ib.errors rdmap36s0'
	says 'commands that the device did not answer: 1' reboot degraded
	sim inject platform-nic-without-rdma 1 efa
	check && finds 1 'fail ib.devices nic'
	says 'has no RDMA device, though 31 of 32 identical NICs work'
	same "$(report '.findings[0].pci')" 0000:24:00.0
	sim inject platform-nic-absent 1
	check && finds 0 'warn ib.devices gpu1'
	says 'has 3 NICs beside it (PIX), where its peers have 4'
	sim inject platform-fabric-manager-dead
	check && finds 1 'fail gpu.fabric' 'warn ib.devices gpu1'
	says 'nvidia-fabricmanager is not running' configure degraded
}

@test "Azure ND: the accelerated-networking function may leave, and an InfiniBand one may not" {
	start azure-nd
	same "$(report '.inventory.nics | length')" 8
	sim inject platform-nic-unbound 2
	check && finds 1 'fail ib.state mlx5_2'
	forget
	observe_twice && finds 1 'fail ib.devices nic'
	says 'has no driver, though 7 of 8 identical NICs work' reboot degraded
	sim repair nic-missing 2
	sim inject port-slow 5 100
	for _ in 1 2 3 4; do observe; done
	finds 0 'warn ib.rate mlx5_5'
	says 'slow at 100 Gb/s, where 7 similar ports run at 400'
	same "$(open_faults)" ''
	configure 'ib.rate.mlx5_5 = 100'
	check && finds 0
}

@test "Azure ND: nor is that function learned before its interface takes it on, or kept from an old state" {
	sim create "$BUILDDIR/tests/sim/nvml.so" azure-nd
	rm "$NODE/sys/class/net/enP30832s1/master"
	learn
	run ! grep 7870 "$STATE/state.json"
	jq '.inventory += [{ kind: "nic", device: "mlx5_an0", pci: "7870:00:02.0", port: 1, rate_mbps: 100000 }]' \
		"$STATE/state.json" >"$STATE/old" && mv "$STATE/old" "$STATE/state.json"
	observe && finds 0
	sim normal
	observe && finds 0
}

@test "GCP A3: a job rebuilds the rings, and only a lost carrier or a failed probe shows" {
	start gcp-a3
	write sys/class/net/enp3/carrier 0
	check && finds 1 'fail eth.carrier enp3'
	forget
	sim inject platform-nic-unbound 3
	check && finds 0 'warn ib.devices nic'
	says 'has no driver, though 3 of 4 identical NICs have one'
	write sys/bus/pci/devices/0000:5e:00.0/driver_override vfio-pci
	check && finds 0
}

@test "Cray EX: Slingshot's link, restarts and counters, and the peers of a GPU in MIG mode" {
	start cray-ex
	same "$(report -c '.inventory.nics[1] | [.name, .serial]')" '["cxi1","SIM0001"]'
	hook prolog 7 1 && same "$status" 0
	show 7 && finds 0
	keep
	sim set 2 nvlinks_active 7
	check && finds 1 'fail gpu.nvlink gpu2'
	again
	sim inject platform-slingshot-down 1
	hook prolog 8 1
	show 8 && finds 1 'fail ib.state cxi1'
	rm "$NODE/sys/class/cxi/cxi1/device/properties/link"
	write sys/class/cxi/cxi1/device/port/link starting
	check && finds 1 'fail ib.state cxi1'
	again
	sim inject platform-slingshot-restarts 1 4 600
	check && finds 0 'warn ib.flaps cxi1'
	sim inject platform-slingshot-restarts 1 5 600
	observe_twice && finds 1 'fail ib.flaps cxi1'
	sim inject platform-slingshot-restarts 1 10 3000
	check && says 'link restarts: 10 within 600 min'
	write sys/class/cxi/cxi1/device/link_restarts/time_0 1700000000
	write sys/class/cxi/cxi1/device/link_restarts/time_1 1700000000
	for _ in 1 2 3; do observe; done
	same "$(open_faults)" ''
	sim inject platform-slingshot-pcie 2
	write sys/class/cxi/cxi3/device/telemetry/hni_pcs_uncorrected_cw 6@1700000300.000000001
	check && finds 1 'fail ib.errors cxi2' 'warn ib.errors cxi3'
}

@test "GB200 with ConnectX-8: planes, GPU memory and page cache are normal" {
	start gb200
	same "$(report -c '[.inventory.nics[].name]')" '["mlx5_0","mlx5_1","mlx5_2","mlx5_3"]'
	sim inject unowned-memory 1
	hook prolog 7 1 && hook epilog 7 1
	show 7 && finds 0
	sim set 1 recovery 3
	check && finds 0 'warn gpu.recovery gpu1'
	sim set 1 recovery 0
	write proc/meminfo 'MemTotal: 1300000000 kB'
	check && finds 1 'fail host.memory memory'
}

@test "GB200: what an earlier release learned of planes and GPU memory drains nothing, and is dropped" {
	sim create "$BUILDDIR/tests/sim/nvml.so" gb200
	learn
	jq '(.inventory[] | select(.device == "memory")) |= del(.own_memory) + { amount: 2113477632 } |
		(.counters[] | select(.device == "mlx5_0")) += { device: "smi0", value: 0 } |
		.inventory += [{ kind: "nic", device: "smi0:2", pci: "0000:14:00.0", port: 2, rate_mbps: 800000 }]' \
		"$STATE/state.json" >"$STATE/old" && mv "$STATE/old" "$STATE/state.json"
	configure 'ib.ports = mlx5_0 smi0 smi0:2' 'host.memory = 2015G'
	observe && finds 0
	same "$(jq -c '[.inventory[] | select(.port == 2 or .device == "memory") | .amount]' "$STATE/state.json")" '[1341725696]'
}

@test "GB200: NVLink 5, C2C, IMEX and IPoIB" {
	start gb200
	sim set 0 nvlink_effective 71
	check && finds 0
	sim set 1 nvlink_symbol_errors 1
	sim inject platform-c2c-down 2
	sim inject platform-ipoib-down 3
	sim inject platform-imex-stopped 0 failed
	check && finds 1 'fail gpu.c2c gpu2' 'fail gpu.imex' 'fail eth.carrier ib3' 'fail gpu.nvlink_errors gpu1'
	sim inject platform-imex-stopped 0 inactive
	sim inject port-down 3
	sim set all c2c_first 0
	sim set 1 nvlink_symbol_errors 0
	check && finds 1 'fail ib.state mlx5_3' 'warn gpu.c2c gpu'{0,1,2,3} 'warn gpu.imex'
}

@test "a baseline's eth.ports leaves IPoIB to the inventory" {
	start gb200
	sim inject platform-ipoib-down 2
	rm -r "$STATE" && nhc enforce --observe
	nhc baseline
	contains "$output" 'eth.ports = '
	configure "$output"
	sim inject platform-ipoib-down 3
	check && finds 1 'fail eth.carrier ib3' 'warn eth.carrier ib2'
}

@test "Intel Max: presence, the slot's link, and the driver's own files" {
	start intel-max
	same "$(report -c '.gpus[2] | [.vendor, .model, .minor]')" '["intel","Intel GPU Max 8086:0bd6",130]'
	configure 'pci.gpu_width = 16'
	check && finds 0
	GRES='Name=gpu File=/dev/dri/renderD[128-133]'
	sim inject platform-intel-error 1 engine_reset
	sim inject platform-intel-error 2 soc_fatal_hbm0_mca
	sim inject platform-intel-memory 3
	sim inject platform-xe-link 4
	sim inject switch-link-slow 5
	check && finds 1 'fail gpu.remap_failed gpu3' 'fail gpu.xe_link gpu4' 'fail pci.speed switch' \
		'fail gpu.ras gpu2' 'warn gpu.ras gpu1'
	hook prolog 7 0 && same "$status" 0
	hook prolog 8 2 && same "$status" "$REFUSED"
	sim inject platform-gpu-absent 0
	sim inject switch-link-narrow 1
	check
	contains "$(report -c '[.findings[] | [.check, .device]]')" '["gpu.count","gpu0"]'
	contains "$(report '.findings[].message')" 'PCIe link is x8, expected x16'
	same "$(report '.gpus[0].vendor')" intel
}

@test "Gaudi: its status, in the prolog too" {
	start gaudi
	same "$(report -c '.gpus[4] | [.vendor, .model, .minor]')" '["habana","Intel GAUDI2",6]'
	GRES='Name=gpu File=/dev/accel/accel[0-7]'
	sim inject platform-gaudi-status 1 Disabled
	sim inject platform-gaudi-status 2 'Needs reset'
	sim inject platform-gaudi-status 3 'In reset'
	sim inject platform-gpu-unbound 4
	sim inject gpu-link-narrow 5
	write sys/class/accel/accel4/device/hard_reset_cnt 3
	check && finds 1 'fail gpu.lost gpu1' 'fail gpu.count gpu4' 'fail gpu.recovery gpu2' 'fail pci.width gpu5' \
		'warn gpu.recovery gpu3' 'warn gpu.ras gpu6'
	hook prolog 7 1 && same "$status" 0
	hook prolog 8 0 && same "$status" "$REFUSED"
	nhc probe sweep
	contains "$output$stderr" 'is from a vendor that no load test supports'
}
