#!/usr/bin/env bats
# Which devices the worker takes for a job's. No controller answers here, so only its exit
# status and what it opened are seen; tests/slurm has the rest.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/hooks

ALL='0000:13:00.0 0000:23:00.0 0000:4d:00.0 0000:5d:00.0 0000:93:00.0 0000:a3:00.0 0000:cd:00.0 0000:dd:00.0'

gres() { printf '%s\n' "$@" >"$BATS_TEST_TMPDIR/gres.conf"; }

# prolog [GRES_INDEXES]
prolog() {
	: >"$NODE/nvml/calls"
	: >"$NODE/nvml/opens"
	run --separate-stderr env -i SLURMD_NODENAME=n1 SLURM_JOB_ID=7 ${1:+SLURM_JOB_GPUS="$1"} \
		${1:+CUDA_VISIBLE_DEVICES="$1"} "$BUILDDIR/gpu-nhc-job" prolog -c "$CONFIG" <&-
}

# opens GRES_INDEXES ADDRESSES
opens() { prolog "$1" && same "$status $stderr" '0 ' && same "$(opened_gpus)" "$2"; }

@test "as a plain Prolog it takes the job's --gpu-fault, and the site's rules from plugstack.conf" {
	echo "PlugStackConfig=$BATS_TEST_TMPDIR/stack" >"$BATS_TEST_TMPDIR/slurm.conf"
	echo AutoDetect=nvml >"$BATS_TEST_TMPDIR/gres.conf"
	echo 'required /x/spank_gpu_nhc.so default_fault=cancel allow_fault=requeue' >"$BATS_TEST_TMPDIR/stack"
	for asked in '=cancel' requeue=requeue signal:USR1=cancel 'tell;id=cancel'; do
		value=${asked%=*}
		env -i SLURMD_NODENAME=n1 SLURM_JOB_ID=7 SLURM_JOB_UID=$EUID SLURM_JOB_GPUS=0 \
			${value:+"SPANK__SLURM_SPANK_OPTION_gpu_nhc_gpu_fault=$value"} "$BUILDDIR/gpu-nhc-job" prolog -c "$CONFIG"
		same "$(gojq -r .response "$STATE/jobs/running/7.json")" "${asked#*=}"
	done
}

@test "with AutoDetect=nvml, an index is a position in PCI order" {
	gres AutoDetect=nvml
	opens 0,3 '0000:13:00.0 0000:5d:00.0'
}

@test "with AutoDetect=nvidia, it is a position in the order of the minors" {
	gres AutoDetect=nvidia
	opens 0,4 '0000:23:00.0 0000:cd:00.0'
}

@test "with File=, it is a position in the list, and then a minor" {
	gres 'Name=gpu File=/dev/nvidia[6-7]' 'Name=shard Count=8' 'name=GPU file="/dev/nvidia2"'
	opens 0,2 '0000:5d:00.0 0000:93:00.0'
}

@test "with both, the listed GPUs are in PCI order" {
	gres AutoDetect=nvml 'Name=gpu File=/dev/nvidia[4-7]'
	opens 0 0000:93:00.0
}

@test "MIG instances in gres.conf count one each, and stand for their GPU" {
	gres 'Name=gpu MultipleFiles=/dev/nvidia2,/dev/nvidia-caps/nvidia-cap'{12,13} \
		'Name=gpu MultipleFiles=/dev/nvidia6,/dev/nvidia-caps/nvidia-cap7'
	opens 1 0000:5d:00.0
	opens 2 0000:93:00.0
}

@test "other nodes' lines, comments, continuations and includes are followed" {
	echo "NodeName=n[1-2] AutoDetect=off Name=gpu \\" >"$BATS_TEST_TMPDIR/more.conf"
	echo '  File = /dev/nvidia[2-3] # not File=/dev/nvidia7' >>"$BATS_TEST_TMPDIR/more.conf"
	gres AutoDetect=nvml 'NodeName=n3 Name=gpu Type=other File=/dev/nvidia[0-7]' 'Include more.conf'
	opens 0 0000:5d:00.0
}

@test "where the indexes cannot be mapped, every GPU is checked" {
	opens 0 "$ALL"
	gres 'Name=gpu Type=a File=/dev/nvidia[0-3]' 'Name=gpu Type=b File=/dev/nvidia[4-7]'
	opens 0 "$ALL"
	gres 'Include gres.conf'
	opens 0 "$ALL"
	gres AutoDetect=nvml
	opens '1;reboot' "$ALL"
	mkdir -p "$NODE/proc/driver/nvidia/capabilities/gpu0/mig/gi1"
	sim set 1 mig 1
	opens 12 "$ALL"
	sim inject ecc 6
	prolog 0
	same "$status" "$REFUSED"
	contains "$stderr" 'the node has MIG instances'
}

@test "a job is refused when Slurm hands out a GPU that the node has never shown" {
	sim inject gpu-missing 3
	for conf in AutoDetect=nvml 'Name=gpu File=/dev/nvidia[0-7]'; do
		rm -rf "$STATE"
		gres "$conf"
		prolog 7
		same "$status" "$REFUSED"
		contains "$stderr" "7 of the 8 GPUs in Slurm's Gres"
	done
}

@test "files in gres.conf beyond the node's Gres= are no expectation" {
	mkdir "$STATE"
	echo '{ "version": 1, "slurm_gpus": 8 }' >"$STATE/state.json"
	gres 'Name=gpu File=/dev/nvidia[0-15]'
	opens 0 "$ALL"
}

@test "a job is refused for a GPU that only NVML shows" {
	rm -r "${NODE:?}/sys" "$NODE/proc/driver"
	gres AutoDetect=nvml
	sim inject ecc 0
	prolog 0
	same "$status" "$REFUSED"
}

@test "a known GPU that vanishes refuses its own job, and shifts no other's" {
	learn
	gres AutoDetect=nvml
	sim inject gpu-missing 3
	opens 4 0000:93:00.0
	prolog 3
	same "$status" "$REFUSED"
}

@test "only the nearest NIC is checked, even once it has vanished" {
	learn
	gres AutoDetect=nvml
	sim inject port-down 1
	sim inject nic-missing 2
	opens 0 0000:13:00.0
	prolog 2
	same "$status $(open_faults)" '0 ib.state'
	contains "$stderr" 'mlx5_2 gone from the node'
}

@test "a job with no GPU does not load NVML, and is refused only for the node's own faults" {
	sim inject xid 3 79
	prolog
	same "$status $(<"$NODE/nvml/calls")" '0 '
	contains "$stderr" 'gpu3 Xid 79'
	sim inject taint
	prolog
	same "$status" "$REFUSED"
}

@test "an NVSwitch's fault refuses every GPU job" {
	gres AutoDetect=nvml
	sim inject sxid
	prolog
	same "$status" 0
	prolog 5
	same "$status" "$REFUSED"
}

@test "a hung driver, a bad config and a state that cannot be kept let the job run" {
	gres AutoDetect=nvml
	configure 'deadline.hook = 2'
	sim inject gpu-hang 3
	prolog 3
	same "$status" 0
	contains "$stderr" 'unknown gpu.lost'
	rm -r "$STATE" && touch "$STATE"
	prolog 0
	same "$status" 0
	contains "$stderr" "cannot save the node's state"
	sim inject ecc 0
	configure 'gpu.cuont = 8'
	prolog 0
	same "$status" 0
	contains "$stderr" "NOT CHECKED: $CONFIG:5: unknown key"
}

@test "a worker that crashes lets the job run" {
	gres AutoDetect=nvml
	sim inject gpu-hang 3
	SLURM_JOB_ID=7 SLURM_JOB_GPUS=3 "$BUILDDIR/gpu-nhc-job" prolog -c "$CONFIG" 2>"$BATS_TEST_TMPDIR/log" &
	wait_until 30 grep -qs 5d "$NODE/nvml/opens"
	kill -SEGV $!
	wait $!
	contains "$(<"$BATS_TEST_TMPDIR/log")" 'the worker crashed'
}
