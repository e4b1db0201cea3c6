# shellcheck shell=bash
# An MI300X in the selected rail, as amdgpu shows it in sysfs, and its faults.
# shellcheck disable=SC2154 # hardware.sh sets the variables

KFD=sys/class/kfd/kfd

# write_metrics PROCHOT_TICKS HEAT_TICKS LINKS_UP: gpu_metrics in revision 1.7.
write_metrics() {
	local link fields=("2=1" "3=7" "44=$1" "48=900000" "52=$2" "278=65535")
	for ((link = 0; link < $3; link++)); do fields+=("$((264 + 2 * link))=1"); done
	binary_file "$devices/$gpu/gpu_metrics" 280 "${fields[@]}"
}

# Nodes 0 and 1 are the CPUs.
link_peers() {
	local peer links=$node/$KFD/topology/nodes/$((9 - rail))/io_links
	rm -rf "$links"
	put "$links/0" $'properties=type 2\nnode_to 0'
	for peer in 0 1 2 3 4 5 6 7; do
		[[ $peer == "$rail" ]] ||
			put "$links/$((peer + 1))" $'properties=type 11\nnode_to '$((9 - peer))
	done
}

# As on real machines, KFD's order is not the bus's.
plug_amd_gpu() {
	local block card=$devices/$gpu
	pci_device "$gpu_port_path/$gpu" 0x120000 0x1002 0x74a1
	ln -sfn ../../../../../../bus/pci/drivers/amdgpu "$card/driver"
	put "$card" 'product_name=AMD Instinct MI300X' "serial_number=69240000000$rail" \
		"unique_id=5eed00000000000$rail" vbios_version=113-SIM-100 "xgmi_physical_id=$rail" \
		current_compute_partition=SPX current_memory_partition=NPS1 pcie_replay_count=3 \
		mem_info_vram_total=206141652992 mem_info_vram_used=297771008 xgmi_error=1
	for block in umc gfx xgmi_wafl; do put "$card/ras" "${block}_err_count=ue: 0"$'\n''ce: 12'; done
	put "$card/ras" 'gpu_vram_bad_pages=0x00000a10 : 0x00001000 : R'
	put "$card/hwmon/hwmon$rail" temp2_label=junction temp2_input=41000 temp2_crit=100000 \
		temp3_label=mem temp3_input=35000 temp3_crit=105000 \
		freq1_label=sclk freq1_input=2100000000 power1_input=690000000 power1_cap=750000000
	write_metrics 0 2000 7
	put "$node/$KFD/topology/nodes/$((9 - rail))" "gpu_id=$((4000 + rail))" \
		"properties=$(printf '%s\n' 'simd_count 1216' "location_id $(((bus + 2) << 8))" \
			'domain 0' 'gfx_target_version 90402' "drm_render_minor $((128 + 8 * (7 - rail)))")"
	link_peers
}

inject_amd_ue() { put "$devices/$gpu/ras" $'umc_err_count=ue: 2\nce: 12\nde: 0'; }
inject_amd_ras_unreadable() { put "$devices/$gpu/ras" 'gfx_err_count=Query currently inaccessible'; }
inject_amd_bad_page() { echo "0x00000b20 : 0x00001000 : ${1:-F}" >>"$devices/$gpu/ras/gpu_vram_bad_pages"; }
inject_amd_worn_out() { printf '0x%08x : 0x00001000 : R\n' {1..1965} >"$devices/$gpu/ras/gpu_vram_bad_pages"; }
inject_amd_hot() { put "$devices/$gpu/hwmon/hwmon$rail" temp2_input=101000; }
inject_amd_prochot() { write_metrics "${1:-90000}" 2000 7; }
inject_amd_xgmi_down() { write_metrics 0 2000 6; }
inject_amd_unbound() { rm -r "$devices/$gpu"/{driver,ras,hwmon} "$node/$KFD/topology/nodes/$((9 - rail))"; }
inject_amd_partition() { put "$devices/$gpu" "current_compute_partition=${1:-CPX}"; }

for fault in $(compgen -A function inject_amd_); do eval "repair_${fault#inject_}() { plug_amd_gpu; }"; done
