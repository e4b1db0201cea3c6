#!/usr/bin/env bats
# Healthy parts that look like faults, beside the faults that they look like; and NICs of other makes.
load ../lib/hooks
load ../lib/live

ETH0=sys/class/net/eth0

@test "rebuilt rings are no lost link, where the driver counts the real losses" {
	statistics() { printf 'NIC statistics:\n     rx_packets: 9\n     link_down_events_phy: %s\n' "$1" | saved ethtool_stats.eth0; }
	statistics 2
	learn
	write $ETH0/carrier_down_count 9
	observe && finds 0
	statistics 5
	observe && finds 1 'fail eth.flaps eth0'
	says 'link losses: 3 within 360 min'
}

@test "where it does not, they only warn, unless the site says otherwise" {
	learn
	write $ETH0/carrier_down_count 9
	check && finds 0 'warn eth.flaps eth0'
	configure 'counter.carrier_down_count.fail = 3'
	check && finds 1 'fail eth.flaps eth0'
}

@test "on a live node, each driver is asked for its losses in its own way" {
	ln -s ../../../bus/pci/drivers/mlx5_core "$NODE/$ETH0/device/driver"
	ln -s ../../../bus/pci/drivers/bnxt_en "$NODE/sys/class/net/eth1/device/driver"
	tool ethtool "case \"\$*\" in
		'-S eth0') printf 'NIC statistics:\n     link_down_events_phy: 4\n' ;;
		'-I eth1') printf 'Settings for eth1:\n\tLink detected: yes\n\tLink Down Events: 6\n' ;;
		*) exit 1 ;;
		esac"
	live check && finds 0
	same "$(report -c '[.inventory.interfaces[] | select(.name != "bond0") | .counters.link_down_events]')" '[4,6,null]'
}

@test "no driver is asked for its losses while their check is paused" {
	ln -s ../../../bus/pci/drivers/mlx5_core "$NODE/$ETH0/device/driver"
	tool ethtool "echo \"\$*\" >>$BATS_TEST_TMPDIR/asked; exit 1"
	times_asked() { grep -cx -- '-S eth0' "$BATS_TEST_TMPDIR/asked"; }
	live check && same "$(times_asked)" 1
	configure && nhc pause --for 1h --checks eth.flaps && same "$status" 0
	live check && same "$(times_asked)" 1
}

@test "Broadcom's and AMD's RoCE counters, one of which its firmware cannot give" {
	thor=sys/class/infiniband/mlx5_1/ports/1/hw_counters
	pollara=sys/class/infiniband/mlx5_2/ports/1/hw_counters
	rm -r "$NODE/$thor/../counters" "$NODE/$pollara/../counters"
	write $thor/res_rx_pci_err 0
	write $pollara/tx_rdma_ack_timeout 10
	write $pollara/req_rx_pkt_seq_err 0
	learn
	write $pollara/req_rx_pkt_seq_err 18446744073709551615
	check && finds 0
	write $thor/res_rx_pci_err 1
	write $pollara/tx_rdma_ack_timeout 500
	check && finds 1 'fail ib.errors mlx5_1' 'warn ib.errors mlx5_2'
}

@test "fabric cards that all lack a driver only warn, and ib.ports says what is wanted" {
	for rail in {0..7}; do sim inject platform-nic-unbound "$rail"; done
	check && same "$status" 0
	same "$(report -c '[.findings[] | [.check, .message]] | [length, unique]')" \
		'[8,[["ib.devices","is a fabric NIC (15b3:1021) with no driver"]]]'
	sim repair nic-missing 0
	check && same "$status" 1
	configure 'ib.ports = mlx5_0'
	check && finds 0
}

@test "one failed read of one link's counter is no rise" {
	sim set 3 nvlink_crc 500000
	learn
	for failure in 'error 999' 'error 3'; do
		sim set 3 second_link_crc "$failure"
		observe && finds 0
		sim set 3 second_link_crc 0
		observe && finds 0
	done
	sim set 3 nvlink_crc 600000
	observe && finds 1 'fail gpu.nvlink_errors gpu3'
}

@test "a GPU in the compute mode PROHIBITED gets no CUDA test, and no probe" {
	configure "gpu.cuda_library = $NODE/libnvidia-ml.so.1"
	sim set 3 compute_mode 2
	hook prolog 7 3 deep && same "$status" 0
	show 7 && finds 0
	contains "$output" 'gpu3 had no CUDA test, as its compute mode is PROHIBITED'
	nhc probe cuda --json && finds 0 'warn probe.cuda'
	contains "$output" 'is in the compute mode PROHIBITED'
}

@test "an A100 board starts no program without its fabric manager, unless it is all in MIG mode" {
	sim model 'NVIDIA A100-SXM4-80GB'
	check && finds 0
	write sys/bus/pci/devices/0000:07:00.0/class 0x068000
	write sys/bus/pci/devices/0000:07:00.0/vendor 0x10de
	observe && finds 1 'fail gpu.fabric'
	says 'nvidia-fabricmanager is not running' configure broken
	hook prolog 7 3 && same "$status" "$REFUSED"
	write proc/900/comm nv-fabricmanage
	observe_twice && observe && finds 0
	rm -r "$NODE/proc/900"
	sim set all mig 1
	check && finds 0
}

@test "half of a cube mesh is healthy, and a whole board with a link down is not" {
	links() {
		local index=0 count link
		for count; do
			echo "GPU $index: Tesla V100-SXM2-32GB (UUID: GPU-5eed0000-0000-4000-8000-00000000000$((index++)))"
			for link in {0..5}; do
				if ((link < count)); then echo "	 Link $link: 25.781 GB/s"; else echo "	 Link $link: <inactive>"; fi
			done
		done >"$BATS_TEST_TMPDIR/links"
		nhc explain --json "$BATS_TEST_TMPDIR/links"
	}
	links 5 4 5 4 && finds 0
	links 6 6 5 5 && same "$(report -c '[.findings[] | [.status, .check]]')" '[["fail","gpu.nvlink"],["fail","gpu.nvlink"]]'
}

@test "an accelerator of an unknown make is named as not judged, and a BMC's screen is not" {
	for pair in 07=0x120000 08=0x030000; do
		write "sys/bus/pci/devices/0000:${pair%=*}:00.0/class" "${pair#*=}"
		write "sys/bus/pci/devices/0000:${pair%=*}:00.0/vendor" 0x1e52
		write "sys/bus/pci/devices/0000:${pair%=*}:00.0/device" 0x401e
	done
	check && finds 0
	same "$(report '.notes[] | select(test("accelerator"))')" \
		'the accelerator at 0000:07:00.0 (1e52:401e) is not checked, as its vendor is not supported'
}

@test "a root port's count of fatal errors fails, unless a disk below it may have made them" {
	root_port=sys/devices/pci0000:10/0000:10:01.0
	write $root_port/aer_rootport_total_err_fatal 1
	check && finds 1 'fail pci.aer switch'
	disk=$root_port/0000:11:00.0/0000:12:02.0/0000:15:00.0
	write $disk/class 0x010802
	ln -s "../../../${disk#sys/}" "$NODE/sys/bus/pci/devices"
	check && finds 0 'warn pci.aer switch'
}

@test "a snapshot keeps whether the fabric manager ran, and one from before that was read does not say" {
	printf '\x90\x0e\x00VA\x0bSMDL=SW_MNG\x78' >"$NODE/sys/bus/pci/devices/0000:4e:00.0/vpd"
	snapshot=$BATS_TEST_TMPDIR/snapshot
	nhc collect "$snapshot"
	: >"$CONFIG"
	nhc check --json --sysroot "$snapshot" && finds 1 'fail gpu.fabric' 'warn ib.devices gpu2'
	jq 'del(.sources["nvidia-services"])' "$snapshot/facts.json" >"$snapshot/older" && mv "$snapshot/older" "$snapshot/facts.json"
	nhc check --json --sysroot "$snapshot" && finds 0 'warn ib.devices gpu2'
}

@test "planes are no ports in saved text either" {
	for device in mlx5_0 smi0; do
		printf "CA '%s'\n\tNumber of ports: 1\n\tPort 1:\n\t\tState: Down\n\t\tPhysical state: Polling\n" "$device"
	done >"$BATS_TEST_TMPDIR/ibstat"
	nhc explain --json "$BATS_TEST_TMPDIR/ibstat" && finds 0 'warn ib.state mlx5_0'
}
