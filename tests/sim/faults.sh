# shellcheck shell=bash
# The faults of a simulated node: inject_NAME and repair_NAME act on the selected rail.
# shellcheck disable=SC2154 # select_rail sets the variables

unset_knobs() { (cd "$node/nvml/$gpu" && rm -f "$@"); }

# knob_fault NAME KNOB VALUE: a fault that is one answer of the driver.
knob_fault() {
	eval "inject_$1() { set_knob $2 \"\${1:-$3}\"; }; repair_$1() { unset_knobs $2; }"
}

knob_fault gpu_lost handle 'error 15'
knob_fault gpu_unlisted open 'error 19'
knob_fault gpu_hang open hang
knob_fault gpu_stuck open stuck
knob_fault gpu_crash handle crash
knob_fault needs_reset recovery 1
knob_fault needs_reboot recovery 2
knob_fault ecc ecc_uncorrected 1
knob_fault remap_pending remap_pending 1
knob_fault remap_failed remap_failed 1
knob_fault sram_threshold sram_threshold 1
knob_fault power_brake clock_reasons 136
knob_fault thermal_slowdown clock_reasons 72
knob_fault hot temperature 95
knob_fault nvlink_down nvlinks_active 16
knob_fault fabric_not_ready fabric_state 2
knob_fault fabric_degraded fabric_mask 169
knob_fault fabric_failed fabric_status 999

# An H100 remaps rows, so these two make the GPU an older one that retires pages.
inject_retired_pages() { set_knob retirement_pending 0 && set_knob retired_double "${1:-64}"; }
repair_retired_pages() { unset_knobs retirement_pending retired_double; }
inject_retirement_pending() { set_knob retirement_pending 1; }
repair_retirement_pending() { unset_knobs retirement_pending; }

inject_driver_mismatch() { put "$node/nvml" 'init=error 18'; }
repair_driver_mismatch() { rm -f "$node/nvml/init"; }

inject_driver_unloaded() {
	put "$node/nvml" 'init=error 9'
	mv "$node/proc/driver/nvidia" "$node/unloaded"
}
repair_driver_unloaded() {
	rm -f "$node/nvml/init"
	mv "$node/unloaded" "$node/proc/driver/nvidia"
}

inject_gpu_unbound() {
	rm -r "$devices/$gpu/driver" "$node/proc/driver/nvidia/gpus/$gpu"
	inject_gpu_unlisted
}
repair_gpu_unbound() { bind_gpu && repair_gpu_unlisted; }

# As after a boot that did not find it.
inject_gpu_missing() {
	rm -r "${devices:?}/$gpu" "$node/sys/devices/$gpu_port_path/$gpu" "$node/nvml/$gpu" \
		"$node/proc/driver/nvidia/gpus/$gpu"
}
repair_gpu_missing() { plug_gpu "$rail"; }

inject_gpu_replaced() { inject_gpu_missing && plug_gpu f; }
repair_gpu_replaced() { inject_gpu_missing && plug_gpu "$rail"; }

# A kernel record cannot be taken back, so the repair of an Xid is a reboot.
inject_xid() { kernel_log "NVRM: Xid (PCI:${gpu%.0}): ${1:-48}, pid=4242, name=train, details"; }
repair_xid() { boot 600; }
inject_sxid() {
	kernel_log "nvidia-nvswitch0: SXid (PCI:0000:07:00.0): ${1:-20034}, Fatal, Link 12 is down"
}
repair_sxid() { boot 600; }

# All that a real node shows at once.
inject_off_the_bus() {
	inject_xid 79
	inject_gpu_lost
	printf '\xff%.0s' {1..64} >"$devices/$gpu/config"
	put "$devices/$gpu" current_link_width=63 current_link_speed=Unknown
}
repair_off_the_bus() { repair_gpu_lost && plug_gpu "$rail" && boot 600; }

inject_taint() { put "$node/proc/sys/kernel" "tainted=$((12289 | ${1:-16}))"; }
repair_taint() { put "$node/proc/sys/kernel" tainted=12289; }

# link_fault NAME DEVICE ATTRIBUTE BAD GOOD
link_fault() {
	eval "inject_$1() { put \"\$devices/\$$2\" \"$3=\${1:-$4}\"; }
		repair_$1() { put \"\$devices/\$$2\" '$3=$5'; }"
}

link_fault gpu_link_narrow gpu current_link_width 8 16
link_fault nic_link_narrow nic current_link_width 8 16
link_fault switch_link_narrow switch current_link_width 8 16
link_fault gpu_link_slow gpu current_link_speed '2.5 GT/s PCIe' '32.0 GT/s PCIe'
link_fault nic_link_slow nic current_link_speed '8.0 GT/s PCIe' '32.0 GT/s PCIe'
link_fault switch_link_slow switch current_link_speed '8.0 GT/s PCIe' '32.0 GT/s PCIe'

inject_port_down() { put "$port" 'state=1: DOWN' 'phys_state=2: Polling' 'rate=10 Gb/sec (4X SDR)'; }
repair_port_down() { plug_nic; }
inject_no_subnet_manager() { put "$port" 'state=2: INIT'; }
repair_no_subnet_manager() { plug_nic; }
inject_port_slow() { put "$port" "rate=${1:-200} Gb/sec (2X NDR)"; }
repair_port_slow() { plug_nic; }

inject_nic_missing() {
	rm -r "${devices:?}/$nic" "$node/sys/devices/$nic_port_path/$nic" \
		"$node/sys/class/infiniband/mlx5_$rail"
}
repair_nic_missing() { plug_nic; }

# The switch of the rail, and with it both of its devices.
inject_switch_dead() { inject_gpu_missing && inject_nic_missing; }
repair_switch_dead() { repair_gpu_missing && repair_nic_missing; }

knob_fault pcie_replays pcie_replays 9000
knob_fault nvlink_errors nvlink_recoveries 5
knob_fault persistence_off persistence 0
knob_fault odd_firmware firmware 96.00.10.00.09
knob_fault braked_for_a_while brake_ns 90000000000
knob_fault unowned_memory memory_used $((20 << 30))
knob_fault cuda_bad_memory cuda_flips 1
knob_fault cuda_wrong_answer cuda_miscalculates 1

# A pid that no kernel gives out.
inject_ended_process() { set_knob process 4242424 && set_knob leaks 1; }
repair_ended_process() { unset_knobs process leaks; }

# file_fault NAME FOLDER FILE BAD GOOD, where FOLDER may name the rail's variables.
file_fault() {
	eval "inject_$1() { put \"$2\" \"$3=\${1:-$4}\"; }; repair_$1() { put \"$2\" '$3=$5'; }"
}

# shellcheck disable=SC2016 # expanded when the fault is injected
{
	file_fault symbol_errors '$port/counters' symbol_error 500 3
	file_fault port_flaps '$port/counters' link_downed 4 1
	file_fault odd_nic_firmware '$port/../..' fw_ver 28.39.1000 28.40.1000
	file_fault iommu '$devices/$gpu/iommu_group' type DMA-FQ identity
	file_fault numa_balancing '$node/proc/sys/kernel' numa_balancing 1 0
	file_fault cpu_offline '$node/sys/devices/system/cpu' online 0-2 0-3
	file_fault memory_missing '$node/proc' meminfo 'MemTotal: 2047431456 kB' 'MemTotal: 2113477632 kB'
	file_fault dimm_errors '$node/sys/devices/system/edac/mc/mc0/dimm1' dimm_ce_count 5000 4
	file_fault dimm_uncorrectable '$node/sys/devices/system/edac/mc/mc0/dimm1' dimm_ue_count 1 0
	file_fault eth_down '$node/sys/class/net/eth0' carrier 0 1
	file_fault eth_slow '$node/sys/class/net/eth0' speed 1000 25000
	file_fault eth_half_duplex '$node/sys/class/net/eth0' duplex half full
	file_fault eth_mtu '$node/sys/class/net/eth0' mtu 1500 9000
	file_fault eth_flaps '$node/sys/class/net/eth0' carrier_down_count 4 1
	file_fault eth_crc '$node/sys/class/net/eth0/statistics' rx_crc_errors 5000 17
	file_fault bond_member '$node/sys/class/net/eth2/bonding_slave' mii_status down up
}

inject_aer_storm() { set_aer "$devices/$switch" correctable "${1:-5000}"; }
repair_aer_storm() { set_aer "$devices/$switch" correctable 5; }
inject_aer_fatal() { set_aer "$node/sys/devices/$gpu_port_path" fatal 1; }
repair_aer_fatal() { set_aer "$node/sys/devices/$gpu_port_path" fatal 0; }
inject_acs() { set_acs "$nic_port_path" 0x1d; }
repair_acs() { set_acs "$nic_port_path" 1; }
