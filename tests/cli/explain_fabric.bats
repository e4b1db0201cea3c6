#!/usr/bin/env bats
# explain, on the output of InfiniBand and Ethernet tools.
load ../lib/explain

# ca NAME STATE PHYSICAL_STATE RATE
ca() {
	printf "CA '%s'\n\tCA type: MT4129\n\tFirmware version: 28.1.1\n\tPort 1:\n\t\tState: %s\n" "$1" "$2"
	printf '\t\tPhysical state: %s\n\t\tRate: %s\n\t\tLink layer: InfiniBand\n' "$3" "$4"
}

@test "in ibstat a down port warns, and fails if the config expects it" {
	explain "$(ca mlx5_0 Active LinkUp 400 && ca mlx5_1 Active LinkUp 400)" && finds 0
	explain "$(ca mlx5_0 Active LinkUp 400 && ca mlx5_1 Down Polling 10)"
	finds 0 'warn ib.state mlx5_1'
	printf '%s\n' 'ib.ports = mlx5_0 mlx5_1' 'ib.rate = 400' >empty.conf
	explain "$(ca mlx5_0 Active LinkUp 200 && ca mlx5_1 Down Polling 10)"
	finds 1 'fail ib.state mlx5_1' 'fail ib.rate mlx5_0'
	survives_pasting "$(ca mlx5_0 Active LinkUp 200 && ca mlx5_1 Down Polling 10)"
}

@test "ibstat that gives up on a device is unknown" {
	explain "$(ca mlx5_0 Active LinkUp 400)
ibpanic: [812] main: stat of IB device 'mlx5_1' failed: Input/output error"
	finds 3 'unknown ib.state mlx5_1'
}

@test "ibv_devinfo's rate is its lanes times their speed" {
	local info=$'hca_id:\tmlx5_0\n\tfw_ver:\t\t28.1.1\n\t\tport:\t1\n\t\t\tstate:\tPORT_ACTIVE (4)
\t\t\tactive_width:\tLANES (2)\n\t\t\tactive_speed:\t100.0 Gbps (128)'
	echo 'ib.rate = 400' >empty.conf
	explain "${info/LANES/4X}" && finds 0
	explain "${info/LANES/2X}" && finds 1 'fail ib.rate mlx5_0'
}

@test "one reading of counters can only warn, and congestion does not" {
	local port=/sys/class/infiniband/mlx5_2/ports/1/counters
	explain "$port/symbol_error:0"$'\n'"$port/port_xmit_wait:99999999" && finds 0
	explain "$port/symbol_error:4000" && finds 0 'warn ib.errors mlx5_2'
	says 'only a second reading'
	explain "$port/link_downed:255" && says 'cannot detect link losses'
}

# fabric KIND: a switch with four hosts, of which the last has a cable of this kind.
fabric() {
	printf 'Switch\t40 "S-00000000000000aa"\t\t# "leaf1" enhanced port 0 lid 1 lmc 0\n'
	printf '[%s]\t"H-00000000000000b%s"[1](b1) \t\t# "gpu0%s mlx5_0" lid 9 %s\n' \
		1 1 1 4xNDR 2 2 2 4xNDR 3 3 3 4xNDR 4 4 4 "$1"
}

@test "ibnetdiscover's slow cable is named by both of its ends" {
	explain "$(fabric 4xNDR)" && finds 0
	explain "$(fabric 2xNDR)" && finds 0 'warn ib.fabric'
	says 'leaf1 port 4 to gpu04 mlx5_0 runs at 2xNDR, where most run at 4xNDR'
}

# settings SPEED DUPLEX CARRIER
settings() { printf 'Settings for eth0:\n\tSpeed: %s\n\tDuplex: %s\n\tLink detected: %s\n' "$@"; }

@test "ethtool shows the carrier, the duplex and the speed" {
	explain "$(settings 25000Mb/s Full yes)" && finds 0
	explain "$(settings Unknown! 'Unknown! (255)' no)" && finds 0 'warn eth.carrier eth0'
	explain "$(settings 100Mb/s Half yes)" && finds 0 'warn eth.speed eth0'
	echo 'eth.speed = 100' >empty.conf
	explain "$(settings 25000Mb/s Full yes)" && finds 1 'fail eth.speed eth0'
}

@test "in ethtool -S, CRC errors count and corrected bits do not" {
	explain $'NIC statistics:\n     rx_corrected_bits_phy: 9000000\n     rx_crc_errors_phy: 0' && finds 0
	printf 'NIC statistics:\n     rx_crc_errors_phy: 52000\n' >ethtool_stats.eth4.txt
	explain_files ethtool_stats.eth4.txt && finds 0 'warn eth.errors eth4'
}

@test "LLDP gives the switch and its port" {
	explain '{"lldp": {"interface": {"eth0": {"chassis": {"leaf7": {"id": {"type": "mac", "value": "02:00:00:00:00:01"}}},
		"port": {"id": {"type": "ifname", "value": "Ethernet12/1"}}}}}}'
	same "$(report -c '.inventory.interfaces[] | [.name, .switch, .switch_port]')" '["eth0","leaf7","Ethernet12/1"]'
}
