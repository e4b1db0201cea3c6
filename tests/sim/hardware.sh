# shellcheck shell=bash
# The healthy hardware of a simulated node. Each of its eight rails is a PCIe switch with one GPU
# and one NIC. Two rails share a host bridge, and four a NUMA node.

node= # the node's folder
kind= # see platforms.sh, which sets these too
gpu_kind='' nic_kind='' RAILS=()

SWITCH_BUSES=(0x11 0x21 0x4b 0x5b 0x91 0xa1 0xcb 0xdb)
ROOT_BUSES=(10 40 90 c0)
# As on real machines, the minors are not in PCI order.
MINORS=(1 0 3 2 6 7 4 5)
CPU_MASKS=(00000003 0000000c)

# Sets the addresses and folders of one rail.
select_rail() {
	rail=$1
	bus=$((SWITCH_BUSES[rail]))
	root_bus=${ROOT_BUSES[rail / 2]}
	printf -v switch '0000:%02x:00.0' "$bus"
	printf -v gpu '0000:%02x:00.0' $((bus + 2))
	printf -v nic '0000:%02x:00.0' $((bus + 3))
	printf -v root_port_path 'pci0000:%s/0000:%s:%02x.0' "$root_bus" "$root_bus" $((rail % 2 + 1))
	printf -v gpu_port_path '%s/%s/0000:%02x:00.0' "$root_port_path" "$switch" $((bus + 1))
	printf -v nic_port_path '%s/%s/0000:%02x:01.0' "$root_port_path" "$switch" $((bus + 1))
	[[ $kind != azure-nd ]] || flatten_rail
	devices=$node/sys/bus/pci/devices
	port=$node/sys/devices/$nic_port_path/$nic/infiniband/mlx5_$rail/ports/1
}

# put FOLDER NAME=VALUE...
put() {
	local folder=$1 pair
	shift
	[[ -d $folder ]] || mkdir -p "$folder"
	for pair; do printf '%s\n' "${pair#*=}" >"$folder/${pair%%=*}"; done
}

# binary_file FILE SIZE OFFSET=VALUE...: zeroes, but for these little-endian numbers.
binary_file() {
	local -a bytes=()
	local pair at value escaped
	for ((at = 0; at < $2; at++)); do bytes[at]=0; done
	for pair in "${@:3}"; do
		for ((at = ${pair%=*}, value = ${pair#*=}; value; at++, value >>= 8)); do
			bytes[at]=$((value & 255))
		done
	done
	printf -v escaped '\\x%02x' "${bytes[@]}"
	printf '%b' "$escaped" >"$1"
}

# config_space FILE VENDOR [PRIMARY SECONDARY SUBORDINATE]: hwloc reads a bridge's buses from it.
config_space() { binary_file "$1" 64 "0=$2" "14=$(($# > 2))" "24=${3:-0}" "25=${4:-0}" "26=${5:-0}"; }

# set_acs PORT CONTROL: the capability, behind another one in the extended config space.
set_acs() {
	local config=$node/sys/devices/$1/config
	binary_file "$config.more" 216 192=0x11010001 208=0x0001000d "214=$2"
	truncate -s 64 "$config" && cat "$config.more" >>"$config" && rm "$config.more"
}

# set_aer FOLDER KIND COUNT
set_aer() { put "$1" "aer_dev_$2=RxErr 0"$'\n'"TOTAL_ERR_${2^^} $3"; }

# pci_device PATH CLASS VENDOR DEVICE [PRIMARY SECONDARY SUBORDINATE]
pci_device() {
	put "$node/sys/devices/$1" "class=$2" "vendor=$3" "device=$4" \
		"numa_node=$((rail / 4))" "local_cpus=${CPU_MASKS[rail / 4]}" \
		current_link_width=16 max_link_width=16 \
		'current_link_speed=32.0 GT/s PCIe' 'max_link_speed=32.0 GT/s PCIe'
	set_aer "$node/sys/devices/$1" correctable 5
	set_aer "$node/sys/devices/$1" nonfatal 1
	set_aer "$node/sys/devices/$1" fatal 0
	config_space "$node/sys/devices/$1/config" "$3" "${@:5}"
	ln -sfn "../../../devices/$1" "$devices/${1##*/}"
	put "$node/sys/kernel" "uevent_seqnum=${EPOCHREALTIME//[^0-9]/}"
}

bind_gpu() {
	ln -sfn ../../../../../../bus/pci/drivers/nvidia "$devices/$gpu/driver"
	put "$node/proc/driver/nvidia/gpus/$gpu"
	printf '%s: \t %s\n' Model 'NVIDIA H100 80GB HBM3' 'GPU UUID' "$(<"$node/nvml/$gpu/uuid")" \
		'Video BIOS' 96.00.11.00.01 'Bus Location' "$gpu" 'Device Minor' "${MINORS[rail]}" \
		'GPU Excluded' No >"$node/proc/driver/nvidia/gpus/$gpu/information"
	: >"$node/dev/nvidia${MINORS[rail]}"
}

plug_gpu() {
	pci_device "$gpu_port_path/$gpu" 0x030200 0x10de 0x2330
	put "$node/nvml/$gpu" "minor=${MINORS[rail]}" \
		"uuid=GPU-5eed0000-0000-4000-8000-00000000000${1:-$rail}"
	put "$devices/$gpu/iommu_group" type=identity
	put "$node/sys/bus/pci/slots/$((rail + 20))" "address=${gpu%.0}"
	bind_gpu
}

plug_nic() {
	pci_device "$nic_port_path/$nic" 0x020700 0x15b3 0x1021
	bind_driver "$nic" mlx5_core
	put "$port" 'state=4: ACTIVE' 'phys_state=5: LinkUp' 'rate=400 Gb/sec (4X NDR)' \
		link_layer=InfiniBand
	put "$port/counters" symbol_error=3 link_downed=1 link_error_recovery=0 port_rcv_errors=14 \
		local_link_integrity_errors=0 excessive_buffer_overrun_errors=0 port_xmit_wait=1000
	put "$port/pkeys" 0=0xffff 1=0x0000 2=0x0000 3=0x0000
	put "$port/hw_counters" local_ack_timeout_err=131 np_cnp_sent=5000
	put "$port/../.." "node_guid=5eed:0000:0000:000$rail" fw_ver=28.40.1000 board_id=SIM_01
	printf '\x82\x03\x00NIC\x90\x10\x00PN\x02X7SN\x08MT00000%s\x78' "$rail" >"$devices/$nic/vpd"
	ln -sfn "../../../$nic" "$port/../../device"
	ln -sfn "../../devices/$nic_port_path/$nic/infiniband/mlx5_$rail" \
		"$node/sys/class/infiniband/mlx5_$rail"
}

# add_bystanders COUNT: PCI functions that are no job's. One in six is a NIC's virtual function.
add_bystanders() {
	local index address path
	select_rail 0
	for ((index = 0; index < $1; index++)); do
		printf -v address '0001:%02x:%02x.0' $((index / 32)) $((index % 32))
		path=pci${address%:*}/$address
		if ((index % 6)); then
			pci_device "$path" 0x010802 0x144d 0xa80a
			continue
		fi
		pci_device "$path" 0x020700 0x15b3 0x101e
		ln -s "../../$nic_port_path/$nic" "$node/sys/devices/$path/physfn"
		put "$node/sys/devices/$path/infiniband/mlx5_$((100 + index))/ports/1" 'state=1: DOWN'
		ln -s "../../../$address" "$node/sys/devices/$path/infiniband/mlx5_$((100 + index))/device"
		ln -s "../../devices/$path/infiniband/mlx5_$((100 + index))" "$node/sys/class/infiniband"
	done
}

create_cpus() {
	local system=$node/sys/devices/system cpu package
	put "$system/cpu" online=0-3 possible=0-3
	put "$system/node" online=0-1 has_cpu=0-1
	for cpu in 0 1 2 3; do
		package=$((cpu / 2))
		put "$system/cpu/cpu$cpu/topology" "physical_package_id=$package" "core_id=$cpu" \
			"core_siblings=${CPU_MASKS[package]}" "thread_siblings=0000000$((1 << cpu))"
		put "$system/node/node$package" "cpumap=${CPU_MASKS[package]}" \
			"meminfo=Node $package MemTotal: 1048576 kB"
		printf 'processor\t: %s\n\n' "$cpu" >>"$node/proc/cpuinfo"
	done
}

uptime_seconds() {
	local seconds
	IFS=. read -r seconds _ <"$node/proc/uptime"
	echo "$seconds"
}

set_uptime() { echo "$1.00 0.00" >"$node/proc/uptime"; }

kernel_log() {
	local log=$node/dev/kmsg
	echo "${2:-4},$(wc -l <"$log"),$(uptime_seconds)000000,-;$1" >>"$log"
}

# A healthy NVIDIA node is tainted P, O and E.
boot() {
	put "$node/proc/sys/kernel/random" "boot_id=$(</proc/sys/kernel/random/uuid)"
	put "$node/proc/sys/kernel" tainted=12289
	set_uptime 1
	: >"$node/dev/kmsg"
	kernel_log 'NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  580.105.08' 5
	set_uptime "$1"
}

set_knob() { put "$node/nvml/$gpu" "$1=$2"; }

plug_bridges() {
	local last=$((bus + 3))
	[[ $nic_kind != efas ]] || last=$((bus + 6))
	pci_device "$root_port_path" 0x060400 0x8086 0x352a "0x$root_bus" "$bus" "$last"
	pci_device "$root_port_path/$switch" 0x060400 0x1000 0xc030 "$bus" $((bus + 1)) "$last"
	pci_device "$gpu_port_path" 0x060400 0x1000 0xc030 $((bus + 1)) $((bus + 2)) $((bus + 2))
	pci_device "$nic_port_path" 0x060400 0x1000 0xc030 $((bus + 1)) $((bus + 3)) $((bus + 3))
	set_acs "$gpu_port_path" 1
	set_acs "$nic_port_path" 1
}

# create_node LIBRARY [KIND]
create_node() {
	select_platform "${2:-h100}"
	mkdir -p "$node"/{dev,proc,sys/bus/pci/{devices,drivers},sys/class/infiniband}
	put "$node" "kind=$kind"
	install -m 755 "$1" "$node/libnvidia-ml.so.1"
	create_cpus
	create_host
	for rail in "${RAILS[@]}"; do
		select_rail "$rail"
		[[ $kind == azure-nd ]] || plug_bridges
		"plug_$gpu_kind"
		[[ -z $nic_kind ]] || "plug_$nic_kind"
	done
	complete_platform
	[[ -d $node/nvml ]] || put "$node/nvml" 'init=error 9'
	boot 86400
}
