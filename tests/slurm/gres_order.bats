#!/usr/bin/env bats
# Which GPU a GRES index is under each AutoDetect, held against the list that slurmd itself makes.
# Minors 0 to 7 are gpu1, 0, 3, 2, 6, 7, 4, 5, so the first GPU is gpu0 in PCI order, gpu1 by the
# names of the files, and gpu7 as they are written here. Debian's Slurm has no NVML plugin, and
# fake_gpus.conf stands in for one.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # for inner shells; batch sets job in each test
export NODE_COUNT=1
load ../lib/jobs

MINORS=(1 0 3 2 6 7 4 5)
FILES='Name=gpu File=/dev/nvidia[5-7,0-4]'

# beside_gpus COMMAND...: where /dev, /proc and /sys show n1's GPUs, as Slurm's plugins need.
before_start() {
	script beside_gpus 'set -e' \
		'mount --bind "$CLUSTER/nodes/n1/proc/driver" /proc/driver' \
		'mount -t tmpfs none /sys/bus/pci/drivers' \
		'for gpu in /proc/driver/nvidia/gpus/*; do' \
		'	install -D <(echo 0) "/sys/bus/pci/drivers/nvidia/${gpu##*/}/local_cpulist"' \
		'done' \
		'mount --rbind /dev "$CLUSTER/dev" && mount -t tmpfs -o mode=755 none /dev' \
		'ln -s "$CLUSTER"/dev/* /dev' \
		'for minor in {0..7}; do ln -sfn "$CLUSTER/dev/null" "/dev/nvidia$minor"; done' \
		'exec "$@"'
}

# gres LINE...: slurmd starts anew with this gres.conf, and with what `detect` has listed.
gres() {
	local beside_gpus=(unshare --mount "$CLUSTER/bin/beside_gpus")
	"${beside_gpus[@]}" true || skip 'needs a mount namespace'
	printf '%s\n' "$@" >"$CLUSTER/gres.conf"
	rm -f "$CLUSTER/fake_gpus.conf"
	if [[ -f detected ]]; then cp detected "$CLUSTER/fake_gpus.conf"; fi
	stop_daemon n1
	start_daemon n1 "${beside_gpus[@]}" slurmd -D -N n1
	wait_until 60 timeout 10 srun true
	"${beside_gpus[@]}" slurmd -G -N n1 2>&1 | sed -n 's/.*Gres Name=gpu .*File=\([^ ]*\).*/\1/p' >listed
}

# detect GPU...: as NVML's plugin would, with each one's place in Links.
detect() {
	local gpu links place=0
	for gpu; do
		read -ra links < <(printf '0 %.0s' "$@" && echo)
		links[place++]=-1
		echo "h100|8|0-7|$(IFS=, && echo "${links[*]}")|/dev/nvidia${MINORS[gpu]}|(null)|nvidia_gpu_env"
	done >detected
}

# first_is GPU: to slurmd, and to the prolog; and a fault of that GPU stops the job.
first_is() {
	same "$(scontrol show hostnames "$(head -n 1 listed | sed 's|/dev/||')" | head -n 1)" "nvidia${MINORS[$1]}"
	finish --gres=gpu:1
	holds n1 "gpu$1"
	simnode inject n1 remap-failed "$1"
	batch "$WAITS" --gres=gpu:1
	drained n1 "gpu-nhc: gpu$1 row remap failed"
	[[ ! -e started.$job ]]
}

gres_advice() { nhc doctor n1 --json && report '.checks["doctor.gres"], (.findings[] | select(.check == "doctor.gres") | .message, .fix)'; }

# From now on Slurm seems to have NVML's plugin, which finds no library.
pretend_plugin() {
	mkdir -p "$CLUSTER/bin/pretend" && touch "$CLUSTER"/bin/pretend/{gres_gpu,gpu_nvml}.so
	script pretend/scontrol 'set -o pipefail' \
		"$(command -v scontrol) \"\$@\" | sed '/^PluginDir/s|=.*|= $CLUSTER/bin/pretend|'"
	write_config "$(with_system_tools "$CLUSTER/bin/pretend:$(dirname "$(command -v scontrol)")")"
}

@test "nvml with File=, on a Slurm that lacks the plugin: as written" {
	gres AutoDetect=nvml "$FILES"
	nhc gpus n1 --json
	same "$(report '[.gpus[].gres_index] | join(" ")')" '4 3 6 5 1 2 7 0'
	same "$(gres_advice)" ok
	first_is 7
}

@test "nvml with File=, when it has detected every GPU: PCI order, with no call to the controller" {
	detect {0..7}
	gres AutoDetect=nvml "$FILES"
	count_calls
	finish --gres=gpu:1
	same "$(<calls)" ''
	write_config
	first_is 0
}

@test "nvml that has missed one GPU: every GPU is checked, and doctor says how to settle it" {
	detect {1..7}
	gres AutoDetect=nvml "$FILES"
	same "$(head -n 1 listed)" /dev/nvidia0
	pretend_plugin
	start --gres=gpu:1
	holds_all n1 'slurmd did not detect every File in gres.conf'
	needs_root
	contains "$(gres_advice)" $'warn\nGRES indexes cannot be mapped'
	contains "$(gres_advice)" 'in gres.conf: AutoDetect=off'
}

@test "Flags that hide what was detected: every GPU is checked, and doctor knows before any job" {
	gres AutoDetect=nvml "$FILES Flags=nvidia_gpu_env"
	pretend_plugin
	contains "$(gres_advice)" 'Flags hides whether slurmd detected'
	finish --gres=gpu:1
	holds_all n1 'Flags hides'
	gres AutoDetect=off "$FILES Flags=nvidia_gpu_env"
	same "$(gres_advice)" ok
	first_is 7
}

@test "nvidia with File=: by name where the release knows it, and otherwise as written" {
	gres AutoDetect=nvidia "$FILES"
	if slurm_since 2411; then first_is 1; else first_is 7; fi
}

@test "full with File=, on a Slurm that lacks NVML's plugin: likewise" {
	gres AutoDetect=full "$FILES"
	nhc gpus n1 --json
	if slurm_since 2605; then first=1; else first=7; fi
	same "$(report ".gpus[$first].gres_index")" 0
	first_is "$first"
}

@test "full where there is NVML's plugin: the UUIDs tell, and without them every GPU is checked" {
	slurm_since 2605 || skip 'AutoDetect=full came with Slurm 26.05'
	gres AutoDetect=full "$FILES Flags=no_gpu_env"
	pretend_plugin
	contains "$(gres_advice)" 'may or may not have used NVML'
	finish --gres=gpu:1
	holds_all n1 'may or may not have used NVML'
	gres AutoDetect=full
	first_is 1
}

@test "AutoDetect after Name, and a value that no release knows, change nothing" {
	gres AutoDetect=cuda "$FILES AutoDetect=nvidia"
	first_is 7
}
