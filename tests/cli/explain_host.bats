#!/usr/bin/env bats
# explain, on what describes the host: lspci, hwloc's XML and lscpu.
load ../lib/explain

# bridge ADDRESS BUS_BELOW DETAIL
bridge() { printf '%s PCI bridge: Example Switch\n\tBus: primary=00, secondary=%s, subordinate=ff\n\t\t%b\n' "$@"; }

# tree GPU_LANES ACS_SIGN: a GPU and a NIC under one switch.
tree() {
	bridge 00:01.0 01 'LnkCap:\tPort #0, Speed 32GT/s, Width x16'
	bridge 01:00.0 02 'LnkCap:\tPort #0, Speed 32GT/s, Width x16'
	bridge 02:00.0 03 "LnkCap:\tPort #1, Speed 32GT/s, Width x16\n\t\tACSCtl:\tSrcValid$2 ReqRedir$2 CmpltRedir$2"
	bridge 02:01.0 04 'LnkCap:\tPort #2, Speed 32GT/s, Width x16'
	printf '03:00.0 3D controller: NVIDIA Corporation GH100 (rev a1)\n\tPhysical Slot: 7\n'
	printf '\t\tLnkCap:\tPort #0, Speed 32GT/s, Width x16\n\t\tLnkSta:\tSpeed 2.5GT/s (downgraded), Width x%s\n' "$1"
	echo '04:00.0 Infiniband controller: Mellanox Technologies MT2910'
}

@test "in lspci a GPU of revision ff is lost, and a BMC's graphics are no GPU" {
	local list='02:00.0 VGA compatible controller: ASPEED Technology, Inc. ASPEED Graphics Family (rev 52)
18:00.0 3D controller: NVIDIA Corporation GH100 (rev a1)
2a:00.0 3D controller: NVIDIA Corporation GH100 (rev REV)'
	explain "${list/REV/a1}" && finds 0
	same "$(report '.gpus | length')" 2
	explain "${list/REV/ff}" && finds 1 'fail gpu.lost gpu1'
	survives_pasting "${list/REV/ff}"
}

@test "lspci -vv shows a narrow link and ACS, and an idle GPU's slow link passes" {
	explain "$(tree 16 -)" && finds 0
	explain "$(tree 8 -)" && finds 0 'warn pci.width gpu0'
	same "$(report '.findings[0].slot')" 7
	explain "$(tree 16 +)" && finds 0 'warn pci.acs gpu0'
}

# Two NUMA nodes. The first GPU shares a switch with the NIC, and the second only the machine.
topology() {
	local gpu='pci_type="0302 [10de:2330] [10de:16c1] a1"' bridge='type="Bridge" bridge_type="1-1" pci_type="0604 [1000:c030] [0000:0000] b0"'
	sets() { printf '%s="0x%s" ' cpuset "$1" complete_cpuset "$1" nodeset "$1" complete_nodeset "$1"; }
	package() {
		echo "<object type=\"Package\" os_index=\"$1\" $(sets "$2")>"
		echo "<object type=\"NUMANode\" os_index=\"$1\" $(sets "$2")/><object type=\"PU\" os_index=\"$1\" $(sets "$2")/>"
	}
	cat <<END
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="${1:-2.0}">
<object type="Machine" os_index="0" $(sets 3) allowed_cpuset="0x3" allowed_nodeset="0x3">
$(package 0 1)
<object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[00-04]">
<object $bridge depth="1" bridge_pci="0000:[01-04]" pci_busid="0000:00:01.0">
<object $bridge depth="2" bridge_pci="0000:[02-04]" pci_busid="0000:01:00.0">
<object $bridge depth="3" bridge_pci="0000:[03-03]" pci_busid="0000:02:00.0">
<object type="PCIDev" pci_busid="0000:03:00.0" $gpu/>
</object>
<object $bridge depth="3" bridge_pci="0000:[04-04]" pci_busid="0000:02:01.0">
<object type="PCIDev" pci_busid="0000:04:00.0" pci_type="0207 [15b3:1021] [15b3:0041] 00">
<object type="OSDev" name="mlx5_0" osdev_type="3"/>
</object></object></object></object></object></object>
$(package 1 2)
<object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[80-81]">
<object $bridge depth="1" bridge_pci="0000:[81-81]" pci_busid="0000:80:01.0">
<object type="PCIDev" pci_busid="0000:81:00.0" $gpu/>
</object></object></object>
</object>
</topology>
END
}

places() { report '[.gpus[] | "\(.numa) \(.affinity) \(.nics[0].name)"] | join(", ")'; }

@test "hwloc's XML gives each GPU's NUMA node and nearest NIC, also when it is cut short" {
	explain "$(topology)" && finds 0
	same "$(places)" '0 PIX mlx5_0, 1 SYS mlx5_0'
	explain "$(topology | sed '/0000:81:00.0/q')" && finds 0
	same "$(places)" '0 PIX mlx5_0, 1 SYS mlx5_0'
	contains "$(report '.notes[]')" 'truncated'
}

@test "a topology that hwloc cannot load is refused, and so are two" {
	explain "$(topology 9.0)" && refused hwloc
	explain "$(topology && topology)" && refused 'a second topology'
}

@test "lscpu is judged against the config" {
	local cpus=$'Architecture:  x86_64\nCPU(s):  64\nOn-line CPU(s) list:  0-30,32-63\nSocket(s):  2'
	explain "$cpus" && finds 0
	echo 'host.cpus = 64' >empty.conf
	explain "$cpus" && finds 1 'fail host.cpus cpu'
	says 'count is 63, expected 64'
}
