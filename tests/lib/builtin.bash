# A simulated node that has only its driver, and no test program.
load ../lib/node

with_driver() { configure gpu.{cuda,hip}"_library = $NODE/libnvidia-ml.so.1" "$@"; }

setup() { cp -a "$BATS_FILE_TMPDIR/healthy" "$NODE" && with_driver; }

probe() { nhc probe "$@" --json; }
messages() { report '.findings[].message'; }
contexts() { grep -c '^context ' "$NODE/nvml/calls"; }

# only COUNT [LINE...]: the node's first GPUs, and no others.
only() {
	local gpus=("$NODE"/nvml/0*)
	gpus=("${gpus[@]##*/}")
	with_driver "gpu.ignore = ${gpus[*]:$1}" "${@:2}"
}

# on_first COUNT FAULT [VALUE]
on_first() {
	local gpu
	for ((gpu = 0; gpu < $1; gpu++)); do sim inject "$2" "$gpu" "${@:3}"; done
}
