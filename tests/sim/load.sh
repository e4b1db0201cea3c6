# shellcheck shell=bash
# The stand-in test programs in a node's bin/, and the faults that only a load shows.
# shellcheck disable=SC2154 # select_rail sets the variables

install_tools() {
	local name
	mkdir -p "$node"/{bin,load}
	install -m 666 /dev/null "$node/load/runs"
	install -m 755 "$here"/tools/{collective,perftest,python3} "$node/bin"
	for name in all_reduce all_gather reduce_scatter broadcast reduce alltoall; do
		ln "$node/bin/collective" "$node/bin/${name}_perf"
	done
	for name in write read; do ln "$node/bin/perftest" "$node/bin/ib_${name}_bw"; done
}

# load_fault NAME DEVICE KNOB VALUE
load_fault() {
	eval "inject_load_$1() { put \"\$node/load/$2\" \"$3=\${1:-$4}\"; }
		repair_load_$1() { rm -f \"\$node/load/$2/$3\"; }"
}

# shellcheck disable=SC2016 # expanded when the fault is injected
{
	load_fault gpu_slow '$gpu' percent 50
	load_fault gpu_errs '$gpu' behaviour errs
	load_fault gpu_hangs '$gpu' behaviour hangs
	load_fault gpu_miscalculates '$gpu' behaviour miscalculates
	load_fault gpu_diverges '$gpu' behaviour diverges
	load_fault sm_stuck_bit '$gpu' stuck_bit 13
	load_fault memory_slow '$gpu' memory_percent 50
	load_fault memory_cell '$gpu' stuck_cell 8
	load_fault memory_ecc '$gpu' ecc_cell ecc_corrected
	load_fault nic_slow 'mlx5_$rail' percent 50
	load_fault nic_errs 'mlx5_$rail' behaviour errs
	load_fault nic_apart 'mlx5_$rail' behaviour apart
}

# link_fault KNOB [PEER]: the link to that GPU, or to the next.
link_fault() {
	local own=$gpu
	select_rail "${2:-$(((rail + 1) % 8))}"
	put "$node/load/$own" "$1=$gpu"
}

inject_load_link_slow() { link_fault slow_link "$@"; }
inject_load_link_corrupts() { link_fault bad_link "$@"; }
repair_load_link_slow() { rm -f "$node/load/$gpu/slow_link"; }
repair_load_link_corrupts() { rm -f "$node/load/$gpu/bad_link"; }
