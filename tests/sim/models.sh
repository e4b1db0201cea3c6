# shellcheck shell=bash
# Other NVIDIA GPUs in the simulated node's rails, healthy and idle.
# shellcheck disable=SC2154 # hardware.sh sets the variables

# MODEL|COMPUTE CAPABILITY|ECC|PCIE GT/S|NVLINKS|OF THOSE ACTIVE. Cards that take a bridge have none,
# but for the two that are sold in bridged pairs.
MODELS=(
	'NVIDIA GeForce GTX TITAN X|5.2|no|8|0|0'
	'Tesla P100-PCIE-16GB|6.0|yes|8|0|0'
	'Tesla P40|6.1|yes|8|0|0'
	'NVIDIA GeForce GTX 1080 Ti|6.1|no|8|0|0'
	'NVIDIA Titan V|7.0|no|8|0|0'
	'NVIDIA Tesla V100-PCIE-16GB|7.0|yes|8|0|0'
	'Tesla T4|7.5|yes|8|0|0'
	'NVIDIA GeForce RTX 2080 Ti|7.5|no|8|2|0'
	'NVIDIA A100-PCIe-40GB|8.0|yes|16|12|0'
	'NVIDIA A100 80GB PCIe|8.0|yes|16|12|0'
	'NVIDIA A100-SXM4-40GB|8.0|yes|16|12|12'
	'NVIDIA A100-SXM4-80GB|8.0|yes|16|12|12'
	'NVIDIA A800 40GB Active|8.0|yes|16|8|0'
	'NVIDIA A30|8.0|yes|16|4|0'
	'NVIDIA GeForce RTX 3090|8.6|no|16|4|0'
	'NVIDIA A40|8.6|yes|16|4|0'
	'NVIDIA RTX A5500|8.6|no|16|4|0'
	'NVIDIA RTX A6000|8.6|no|16|4|0'
	'NVIDIA RTX 6000 Ada Generation|8.9|no|16|0|0'
	'NVIDIA L40|8.9|yes|16|0|0'
	'NVIDIA L40S|8.9|yes|16|0|0'
	'NVIDIA H100 NVL|9.0|yes|32|18|12'
	'NVIDIA H100 [NVL]|9.0|yes|32|18|0'
	'NVIDIA H200 [NVL]|9.0|yes|32|18|18'
	'NVIDIA RTX PRO 6000 Blackwell Max-Q|12.0|yes|32|0|0'
)

lacks() { for knob; do set_knob "$knob" 'error 3'; done; }

# become_model NAME
become_model() {
	local row model capability ecc speed links active
	for row in "${MODELS[@]}"; do
		IFS='|' read -r model capability ecc speed links active <<<"$row"
		[[ $model == "$1" ]] && break
	done
	[[ $model == "$1" ]] || { echo "simnode: no model '$1'; see 'simnode models'" >&2 && exit 2; }
	local generation=${capability/./}

	rm -r "$node/nvml/$gpu"
	plug_gpu
	# Only the first two cards have a bridge between them.
	[[ $model == *SXM* ]] || ((rail < 2)) || active=0
	put "$node/nvml/$gpu" "model=$model" "capability=$generation" "nvlink_count=$links" \
		"nvlinks_active=$active" fabric_state=0
	put "$devices/$gpu" "max_link_speed=$speed.0 GT/s PCIe" "current_link_speed=$speed.0 GT/s PCIe"
	((links)) || lacks nvlink_count
	((generation >= 90)) || lacks unrepairable repair_pending
	((generation >= 89)) || lacks slowdown_margin
	if [[ $ecc == no ]]; then
		lacks ecc_uncorrected ecc_corrected sram_threshold remap_pending serial memory_temperature
		put "$devices/$gpu" class=0x030000
	elif ((generation < 80)); then
		lacks sram_threshold remap_pending
		put "$node/nvml/$gpu" retirement_pending=0 retired_single=2
	fi
	if ((generation != 80 && generation != 90)); then
		lacks mig
		put "$node/nvml/$gpu" performance_state=8 clock_reasons=5
		put "$devices/$gpu" 'current_link_speed=2.5 GT/s PCIe'
	fi
	((generation >= 70)) || lacks recovery new_calls
}
