# shellcheck shell=bash
# The faults of a simulated node: inject_NAME and repair_NAME act on the selected rail.
# shellcheck disable=SC2154 # select_rail sets the variables

unset_knobs() { (cd "$node/nvml/$gpu" && rm -f "$@"); }

# knob_fault NAME KNOB VALUE: a fault that is one answer of the driver.
knob_fault() {
	eval "inject_$1() { set_knob $2 \"\${1:-$3}\"; }; repair_$1() { unset_knobs $2; }"
}

knob_fault gpu_lost handle 'error 15'
knob_fault gpu_unlisted handle 'error 6'
knob_fault gpu_hang handle hang
knob_fault gpu_stuck handle stuck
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
	set_knob handle 'error 6'
}
repair_gpu_unbound() { bind_gpu && unset_knobs handle; }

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
