# shellcheck shell=bash
# Nodes of the clouds, Cray, Grace and Intel, as their drivers' source shows them, with the events that
# are normal there and their faults. Each kind changes what the rails of hardware.sh hold.
# shellcheck disable=SC2154,SC2034 # hardware.sh sets and reads the variables

# KIND|RAILS|GPU|NIC
PLATFORMS=(
	'h100|8|gpu|nic'
	'mi300x|8|amd_gpu|nic'
	'cpu|0||'
	'aws-p5|8|gpu|efas'
	'azure-nd|8|gpu|nic'
	'gcp-a3|8|gpu|gvnic'
	'cray-ex|4|a100|cassini'
	'gb200|4|gb200|connectx8'
	'intel-max|6|intel_max|'
	'gaudi|8|gaudi|'
)

# Sets kind, gpu_kind and nic_kind, and leaves only that kind's rails.
select_platform() {
	local row rails
	for row in "${PLATFORMS[@]}"; do
		IFS='|' read -r kind rails gpu_kind nic_kind <<<"$row"
		[[ $kind == "$1" ]] || continue
		RAILS=("${!SWITCH_BUSES[@]}")
		RAILS=("${RAILS[@]:0:rails}")
		return
	done
	echo "simnode: no kind '$1'" >&2
	exit 2
}

# bind_driver ADDRESS DRIVER
bind_driver() { ln -sfn "../../../bus/pci/drivers/$2" "$devices/$1/driver"; }

# add_to_class CLASS FUNCTION NAME: sets `entry` to its folder, which is under the function's.
add_to_class() {
	local path
	path=$(readlink "$devices/$2")
	entry=$devices/$2/$1/$3
	mkdir -p "$entry" "$node/sys/class/$1"
	ln -sfn "../../../$2" "$entry/device"
	ln -sfn "../../${path#../../../}/$1/$3" "$node/sys/class/$1/$3"
}

# add_netdev FUNCTION NAME [FILE=VALUE...]
add_netdev() {
	add_to_class net "$1" "$2"
	put "$entry" type=1 flags=0x1003 carrier=1 speed=200000 duplex=full mtu=9000 dev_port=0 \
		"address=02:5e:ed:01:${1:5:2}:${1:2:2}" carrier_down_count=1 "${@:3}"
}

# start_daemon PID NAME
start_daemon() { put "$node/proc/$1" "comm=$2"; }

add_nvswitches() {
	local slot
	for slot in a b c d; do
		pci_device "pci0000:10/0000:10:0$slot.0" 0x068000 0x10de 0x22a3
		bind_driver "0000:10:0$slot.0" nvidia-nvswitch
	done
	start_daemon 3100 nv-fabricmanage
}

# Every function of a guest has a PCI domain of its own, with no bridge above it.
vmbus_path() { printf 'LNXSYSTM:00/VMBUS:01/5eed%s/pci%s:00' "$1" "$1"; }

flatten_rail() {
	gpu=000$((rail + 1)):00:00.0
	nic=010$((rail + 1)):00:00.0
	gpu_port_path=$(vmbus_path "${gpu%%:*}")
	nic_port_path=$(vmbus_path "${nic%%:*}")
}

efa_address() { printf '0000:%02x:00.0' $((bus + 3 + $1)); }

plug_efas() {
	local index function path
	for index in 0 1 2 3; do
		function=$(efa_address "$index")
		printf -v path '%s/%s/0000:%02x:%02x.0' "$root_port_path" "$switch" $((bus + 1)) $((index + 1))
		pci_device "$path" 0x060400 0x1d0f 0x0200 $((bus + 1)) $((bus + 3 + index)) $((bus + 3 + index))
		pci_device "$path/$function" 0x020000 0x1d0f 0xefa1
		bind_driver "$function" efa
		add_to_class infiniband "$function" "rdmap$((bus + 3 + index))s0"
		put "$entry/ports/1" 'state=4: ACTIVE' 'rate=400 Gb/sec (4X NDR)' link_layer=Unknown
		put "$entry/ports/1/hw_counters" rx_drops=12 unresponsive_remote_events=3
		put "$entry/hw_counters" no_completion_cmds=0 cmds_err=7
	done
}

plug_gvnic() {
	((rail % 2)) || return 0
	pci_device "$nic_port_path/$nic" 0x020000 0x1ae0 0x0042
	bind_driver "$nic" gve
	add_netdev "$nic" "enp$rail"
}

plug_a100() {
	plug_gpu
	put "$node/nvml/$gpu" model=NVIDIA\ A100-SXM4-40GB capability=80 nvlink_count=12 fabric_state=0
}

plug_cassini() {
	pci_device "$nic_port_path/$nic" 0x020000 0x1590 0x0371
	bind_driver "$nic" cxi_ss1
	add_netdev "$nic" "hsn$rail"
	add_to_class cxi "$nic" "cxi$rail"
	put "$devices/$nic/properties" link=1 speed=400000 pcie_uncorr_err=0 pcie_corr_err=40
	put "$devices/$nic/link_restarts" time_{0..9}=0
	put "$devices/$nic/telemetry" hni_pcs_uncorrected_cw=5@1700000000.000000001
	put "$devices/$nic/fru" "serial_number=SIM000$rail"
}

# Each GPU's memory is a NUMA node.
plug_gb200() {
	plug_gpu
	put "$node/nvml/$gpu" 'model=HGX GB200' capability=100 c2c_count=5 c2c_crc=3 nvlink_symbol_errors=0 \
		nvlink_rx_errors=0 nvlink_integrity=0 nvlink_effective=70
	put "$node/sys/devices/system/node/node$((rail + 2))" cpumap=00000000 \
		"meminfo=Node $((rail + 2)) MemTotal:       192937984 kB"
}

plug_connectx8() {
	local plane
	plug_nic
	put "$port" 'rate=800 Gb/sec (4X XDR)'
	put "$port/../.." hw_rev=0x0
	add_to_class infiniband "$nic" "smi$rail"
	put "$entry" "node_guid=5eed:0000:0000:000$rail"
	for plane in 1 2 3 4; do
		put "$entry/ports/$plane" 'state=4: ACTIVE' 'rate=200 Gb/sec (1X XDR)' link_layer=InfiniBand
		put "$entry/ports/$plane/counters" symbol_error=0 port_rcv_errors=0
	done
	add_netdev "$nic" "ib$rail" type=32 mtu=2044
}

# The rail's switch is the card's own, and the link below that is not a real one.
plug_intel_max() {
	local tile
	put "$devices/$switch" vendor=0x8086 device=0x0bdd
	put "$node/sys/devices/$gpu_port_path" vendor=0x8086 device=0x0bdf max_link_width=1
	pci_device "$gpu_port_path/$gpu" 0x038000 0x8086 0x0bd6
	put "$devices/$gpu" current_link_width=1 max_link_width=1 'current_link_speed=2.5 GT/s PCIe' \
		'max_link_speed=2.5 GT/s PCIe'
	bind_driver "$gpu" i915
	mkdir -p "$devices/$gpu/i915.iaf.$rail"
	add_to_class drm "$gpu" "renderD$((128 + rail))"
	add_to_class drm "$gpu" "card$rail"
	put "$entry" device_memory_health=OK
	for tile in 0 1; do
		put "$entry/gt/gt$tile/error_counter" fatal_guc=0 soc_fatal_hbm0_mca=0 correctable_slm=9 \
			gsc_nonfatal_sram_ecc=0 engine_reset=4 driver_guc_communication=0
		put "$node/sys/kernel/debug/iaf/i915.iaf.$rail/sd.$tile/port.1" 'port_show=Port Health              : HEALTHY'
		put "$node/sys/kernel/debug/iaf/i915.iaf.$rail/sd.$tile/port.8" 'port_show=Port Health              : OFF'
	done
}

plug_gaudi() {
	pci_device "$gpu_port_path/$gpu" 0x120000 0x1da3 0x1020
	bind_driver "$gpu" habanalabs
	add_to_class accel "$gpu" "accel${MINORS[rail]}"
	put "$devices/$gpu" status=Operational "pci_addr=$gpu" device_type=GAUDI2 "module_id=$rail" hard_reset_cnt=2
}

ACCELERATED_VF=7870:00:02.0

plug_accelerated_vf() {
	pci_device "$(vmbus_path 7870)/$ACCELERATED_VF" 0x020000 0x15b3 0x101a
	bind_driver "$ACCELERATED_VF" mlx5_core
	add_to_class infiniband "$ACCELERATED_VF" mlx5_an0
	put "$entry/ports/1" 'state=4: ACTIVE' 'rate=100 Gb/sec (4X EDR)' link_layer=Ethernet
	add_netdev "$ACCELERATED_VF" enP30832s1
	ln -sfn "$(realpath --relative-to="$entry" "$node/sys/class/net/eth0")" "$entry/master"
}

# What is not in the rails.
complete_platform() {
	select_rail 0
	case $kind in
	aws-p5 | gcp-a3) add_nvswitches ;;
	azure-nd) add_nvswitches && plug_accelerated_vf ;;
	gb200)
		put "$node/sys/devices/system/node" online=0-5 has_cpu=0-1
		put "$node/etc/nvidia-imex" $'nodes_config.cfg=192.0.2.1\n192.0.2.2'
		mkdir -p "$node/etc/systemd/system/multi-user.target.wants"
		ln -s /usr/lib/systemd/system/nvidia-imex.service "$node/etc/systemd/system/multi-user.target.wants"
		start_daemon 3200 nvidia-imex
		;;
	esac
}

# unbind FUNCTION: as a failed probe leaves it.
unbind() {
	rm -rf "$devices/$1"/{driver,infiniband,net,cxi}
	find "$node/sys/class" -xtype l -delete
}

# raise FILE BY
raise() { echo $(($(<"$1") + $2)) >"$1"; }

# What is normal on the platform, and must drain nothing.
normal_events() {
	local file
	select_rail 0
	case $kind in
	aws-p5) # The kernel's driver takes the place of Amazon's.
		for file in "$node"/sys/class/infiniband/*/ports/1/rate; do echo '100 Gb/sec (4X EDR)' >"$file"; done ;;
	azure-nd) # The host is serviced.
		unbind "$ACCELERATED_VF" && rm -r "${devices:?}/$ACCELERATED_VF" "$node/sys/devices/$(vmbus_path 7870)" ;;
	gcp-a3) # A job's daemon has the rings rebuilt.
		for file in "$node"/sys/class/net/enp*/carrier_down_count; do raise "$file" 4; done ;;
	cray-ex) # A GPU goes into MIG mode, and the others lose their links to it.
		put "$node/nvml/$gpu" mig=1 nvlinks_active=0
		for rail in 1 2 3; do select_rail "$rail" && set_knob nvlinks_active 8; done ;;
	gb200) # The driver takes over the GPUs' memory, and a plane counts errors of its own.
		for rail in "${RAILS[@]}"; do
			put "$node/sys/devices/system/node/node$((rail + 2))" "meminfo=Node $((rail + 2)) MemTotal: 0 kB"
		done
		put "$node/proc" "meminfo=MemTotal: $((2113477632 - 4 * 192937984)) kB"
		raise "$node/sys/class/infiniband/smi0/ports/1/counters/symbol_error" 500
		;;
	intel-max) put "$devices/$gpu/drm/card0" device_memory_health=EC_PENDING ;;
	gaudi) put "$devices/$gpu" 'status=In reset after device release' ;;
	esac
}

# These faults have no repair.
inject_platform_nic_unbound() { unbind "$nic"; }
inject_platform_nic_without_rdma() { unbind "$nic" && bind_driver "$nic" "$1"; }
inject_platform_nic_absent() { unbind "$nic" && rm -r "$(realpath "$devices/$nic")" "${devices:?}/$nic"; }
inject_platform_gpu_unbound() { rm "$devices/$gpu/driver"; }
inject_platform_gpu_absent() { rm -r "$(realpath "$devices/$gpu")" "${devices:?}/$gpu"; }
inject_platform_fabric_manager_dead() { rm -r "$node/proc/3100"; }
inject_platform_efa_dead() { put "$node/sys/class/infiniband/rdmap$((bus + 3))s0/hw_counters" no_completion_cmds=1; }
inject_platform_ipoib_down() { put "$node/sys/class/net/ib$rail" carrier=0; }
inject_platform_slingshot_down() { put "$devices/$nic/properties" link=0 speed=0; }
inject_platform_slingshot_pcie() { put "$devices/$nic/properties" pcie_uncorr_err=1; }
inject_platform_c2c_down() { set_knob c2c_first 0; }
inject_platform_intel_memory() { put "$devices/$gpu/drm/card$rail" "device_memory_health=${1:-DEGRADED}"; }
inject_platform_intel_error() { raise "$devices/$gpu/drm/card$rail/gt/gt1/error_counter/$1" 1; }
inject_platform_xe_link() { put "$node/sys/kernel/debug/iaf/i915.iaf.$rail/sd.1/port.1" 'port_show=Port Health              : DEGRADED'; }
inject_platform_gaudi_status() { put "$devices/$gpu" "status=$1"; }

# COUNT SECONDS_APART: the latest a minute ago.
inject_platform_slingshot_restarts() {
	local index
	for ((index = 0; index < $1; index++)); do
		put "$devices/$nic/link_restarts" "time_$index=$((EPOCHSECONDS - 60 - index * $2))"
	done
}

# failed or inactive
inject_platform_imex_stopped() {
	rm -rf "$node/proc/3200"
	put "$node/commands" "imex_service.txt=$1"
}
