# shellcheck shell=bash
# The host of a simulated node: memory, two DIMMs, a management port and a bond of two more.
# shellcheck disable=SC2154 # hardware.sh sets the variables

# plug_interface NAME SLOT SPEED
plug_interface() {
	local function=pci0000:10/0000:10:0$2.0
	local folder=$node/sys/devices/$function/net/$1
	pci_device "$function" 0x020000 0x8086 0x159b
	put "$folder" type=1 flags=0x1003 carrier=1 "speed=$3" duplex=full mtu=9000 dev_port=0 \
		"address=02:5e:ed:00:00:0$2" carrier_down_count=1
	put "$folder/statistics" rx_crc_errors=17 rx_dropped=9000
	ln -sfn "../../../${function#*/}" "$folder/device"
	ln -sfn "../../devices/$function/net/$1" "$node/sys/class/net/$1"
}

create_host() {
	local dimm member controller=$node/sys/devices/system/edac/mc/mc0
	select_rail 0
	put "$node/proc" 'meminfo=MemTotal:       2113477632 kB' \
		$'mounts=/dev/sda1 / ext4 rw 0 0\nserver:/home /home nfs4 rw 0 0'
	put "$node/sys/class/dmi/id" "product_uuid=$(</proc/sys/kernel/random/uuid)" \
		'sys_vendor=Simulated Systems' product_name=SIM-8 product_serial=SYS0042 chassis_serial=CH0042 \
		'board_serial=To be filled by O.E.M.' bios_version=2.1
	put "$node/proc/2" comm=kthreadd
	put "$node/proc/sys/kernel" numa_balancing=0 hostname=sim osrelease=6.8.0-sim
	put "$node/etc" 'os-release=PRETTY_NAME="Simulated Linux 1"'
	put "$node/sys/devices/system/cpu/smt" active=1
	put "$controller" ce_count=8 ue_count=0 ce_noinfo_count=0 ue_noinfo_count=0
	for dimm in 0 1; do
		put "$controller/dimm$dimm" dimm_ce_count=4 dimm_ue_count=0 "dimm_label=CPU0_DIMM_A$dimm"
	done

	put "$node/sys/class/net/lo" type=772 flags=0x9 carrier=1 mtu=65536
	plug_interface eth0 5 25000
	put "$node/sys/class/net/bond0" type=1 flags=0x1403 carrier=1 speed=200000 mtu=9000
	put "$node/sys/class/net/bond0/bonding" 'slaves=eth1 eth2'
	for member in 1 2; do
		plug_interface "eth$member" $((member + 5)) 100000
		put "$node/sys/class/net/eth$member/bonding_slave" mii_status=up
	done
}
