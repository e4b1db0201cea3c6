#!/usr/bin/env bats
# Which GPUs a run opens, how often, and what a slow or hung one costs. `make check-nvml` repeats
# these on NVIDIA's library.
# shellcheck disable=SC2154 # bats sets stderr
load ../lib/driver
load ../lib/trace

@test "a healthy prolog and a healthy health run are one session each" {
	prolog "$ALL"
	same "$status $stderr" '0 '
	same "$(sessions) $(count opens)" '1 24'
	forget && observe
	finds 0
	same "$(sessions) $(count opens)" '1 24'
}

@test "a hook opens only its job's GPUs, so one that hangs beside them costs it nothing" {
	needs_own_mounts
	sim inject gpu-hang 3
	for stage in prolog epilog; do
		forget && hook $stage 7 2,5
		same "$status $stderr" '0 '
		same "$(sessions): $(opened)" '1: 4d a3'
	done
	sim inject needs-reset 5
	forget && prolog 5
	same "$status $(logged)" "$REFUSED fail gpu.recovery gpu5"
	same "$(sessions): $(opened)" '1: a3'
}

@test "nor does its CUDA test open another" {
	needs_own_mounts
	configure "gpu.cuda_library = $NODE/libcuda.so.1"
	cp "$STAND_IN" "$NODE/libcuda.so.1"
	sim inject gpu-hang 3
	hook prolog 7 5 deep
	show 7
	same "$(report '.gpus[].cuda_passed'): $(opened)" 'true: a3'
}

@test "without root too, and the files stay as they were for everyone else" {
	needs_root
	setpriv --reuid=65534 --regid=65534 --clear-groups unshare --user --mount true || skip 'needs user namespaces'
	place=$(mktemp -d)
	cp -a "$NODE" "$BUILDDIR/gpu-nhc" "$place" && chmod 755 "$place" && chmod -R a+w "$place/node/nvml"
	printf '%s\n' "sysroot = $place/node" "gpu.nvml_library = $place/node/libnvidia-ml.so.1" \
		'gpu.ignore = 0000:5d:00.0' >"$place/conf"
	run --separate-stderr setpriv --reuid=65534 --regid=65534 --clear-groups "$place/gpu-nhc" check --json -c "$place/conf"
	seen=$(NODE=$place/node opened)
	run -1 grep -F "$place" /proc/self/mountinfo
	rm -r "$place"
	same "$seen" '13 23 4d 93 a3 cd dd'
}

@test "gpu.ignore hides a GPU, and the others keep the numbers that nvidia-smi gives them" {
	needs_own_mounts
	configure 'gpu.ignore = 0000:5d:00.0' "gpu.cuda_library = $NODE/libcuda.so.1"
	cp "$STAND_IN" "$NODE/libcuda.so.1"
	sim inject gpu-hang 3
	nhc gpus --json
	finds 0
	same "$(opened)" '13 23 4d 93 a3 cd dd'
	same "$(report '[.gpus[] | .smi_index // "-"] | join(" ")')" '0 1 2 - 4 5 6 7'
}

@test "a GPU that hangs on open is named, and the other seven are judged" {
	needs_own_mounts
	sim inject gpu-hang 3
	sim inject needs-reset 5
	prolog "$ALL"
	same "$status $(logged)" "$REFUSED fail gpu.recovery gpu5 unknown gpu.lost gpu3"
	same "$(sessions)" 9
}

@test "a GPU that hangs or crashes when it is read is not opened a second time" {
	needs_own_mounts
	configure 'deadline.hook = 6'
	sim inject remap-failed 5
	for order in hang crash; do
		sim set 3 every_call $order
		rm -rf "$STATE" && forget && prolog "$ALL"
		same "$status $(logged)" "$REFUSED fail gpu.remap_failed gpu5 unknown gpu.lost gpu3"
		(($(grep -c 5d "$NODE/nvml/opens") <= 3))
	done
}

@test "a second reading does not queue behind a GPU that hangs" {
	needs_own_mounts
	sim set 3 every_call hang
	sim set 1 recovery $'once 1\n0'
	sim inject needs-reset 2
	prolog "$ALL"
	same "$status $(logged)" "$REFUSED fail gpu.recovery gpu2 unknown gpu.lost gpu3"
	# One for all, four for those behind gpu3, and one for the two that are read again.
	same "$(sessions)" 6
}

@test "a GPU that is stuck on open is not opened again, and the others share a session" {
	needs_own_mounts && needs_strace
	configure 'deadline.health = 10'
	sim inject gpu-stuck 3
	observe
	finds 3 'unknown gpu.lost gpu3'
	forget && sim wait 60 && observe
	finds 1 'fail gpu.lost gpu3'
	same "$(sessions): $(opened)" '1: 13 23 4d 93 a3 cd dd'
}

@test "eight slow GPUs are read side by side once their session has stalled" {
	needs_own_mounts
	sim set all remap_failed 'sleep 1500'
	prolog "$ALL"
	same "$status $stderr" '0 '
}

@test "with a second to start each GPU the prolog gets its verdict, and confirms it, in one session" {
	go_cold 1000
	sim inject needs-reset 7
	prolog "$ALL"
	same "$status $(logged)" "$REFUSED fail gpu.recovery gpu7"
	same "$(sessions) $(count starts)" '1 8'
}

@test "so it does when the starts outlast deadline.hook" {
	go_cold 1500
	sim inject remap-failed 7
	prolog "$ALL"
	same "$status $(logged)" "$REFUSED fail gpu.remap_failed gpu7"
	same "$(count starts)" 8
}

@test "the fabric probe that our own open has started is waited for, in the same session" {
	go_cold 100
	sim set all probe_ms 5500
	prolog "$ALL"
	same "$status $stderr" '0 '
	same "$(sessions) $(count starts)" '1 8'
}

@test "a probe that never ends still fails" {
	go_cold 100
	sim inject fabric-not-ready 2
	prolog 2
	same "$status $(logged) $(sessions)" "$REFUSED fail gpu.fabric gpu2 1"
}

@test "a prolog that waits for the fabric after a boot keeps its session" {
	sim reboot
	sim set 2 fabric_state 1
	(wait_until 30 grep -q 4d "$NODE/nvml/opens" && sleep 2.5 && rm "$NODE/nvml/0000:4d:00.0/fabric_state") 3>&- &
	prolog 2
	wait $!
	same "$status $stderr $(sessions)" '0  1'
}

@test "a confirming read that times out does not erase the first" {
	sim inject remap-failed 3
	sim inject needs-reset 3
	sim set 3 sram_threshold $'once sleep 4500\nhang'
	prolog 3
	same "$status $(logged)" "$REFUSED fail gpu.recovery gpu3 fail gpu.remap_failed gpu3 unknown gpu.lost gpu3"
}

@test "nor does one that gets errors, and a snapshot of that is judged alike" {
	for error in 10 15; do
		sim set 3 recovery $'once 1\nerror '$error
		sim set 3 remap_failed $'once 1\nerror '$error
		rm -rf "$BATS_TEST_TMPDIR/snapshot"
		nhc collect "$BATS_TEST_TMPDIR/snapshot"
		run --separate-stderr "$BUILDDIR/gpu-nhc" check --json --sysroot "$BATS_TEST_TMPDIR/snapshot"
		same "$error: $(report '[.findings[] | select(.status == "fail").check] - ["gpu.lost"] | sort | join(" ")')" \
			"$error: gpu.recovery gpu.remap_failed"
	done
}

@test "nor one of a port or a link" {
	learn
	sim inject port-down 1
	sim inject nic-link-narrow 2
	# While the first reading waits for this GPU, those two have long been read.
	sim set 0 sram_threshold 'once sleep 2300'
	(
		wait_until 30 test ! -e "$NODE/nvml/0000:13:00.0/sram_threshold" && sleep 1.5
		for file in "$NODE"/sys/class/infiniband/mlx5_1/ports/1/state "$NODE"/sys/bus/pci/devices/0000:4e:00.0/current_link_width; do
			rm "$file" && mkdir "$file"
		done
	) 3>&- &
	check
	wait $!
	finds 1 'fail pci.width mlx5_2' 'fail ib.state mlx5_1'
}

@test "a failure to open is confirmed by opening again" {
	sim set 3 open 'error 5'
	prolog 3
	same "$status $(logged) $(sessions)" "$REFUSED fail gpu.lost gpu3 2"
}

@test "a GPU that is not listed, as its open failed, drains only if it fails again" {
	sim set 3 open 'once error 12'
	prolog 3
	same "$status $stderr" '0 '
	sim set 3 open 'error 12'
	forget && prolog 3
	same "$status $(logged) $(sessions)" "$REFUSED fail gpu.count gpu3 2"
}

@test "a failure to open is confirmed by one of another kind" {
	sim set 3 open $'once error 12\nerror 5'
	prolog 3
	same "$status $(logged)" "$REFUSED fail gpu.lost gpu3"
	rm -r "$STATE" && sim set 3 open $'once error 5\nerror 12'
	prolog 3
	same "$status $(logged)" "$REFUSED fail gpu.count gpu3"
}

@test "the health mask is judged where the driver gives no summary" {
	[[ ${NVIDIA_RELEASE:-550} == 550 ]] || skip 'that release has no mask'
	sim inject fabric-degraded 2
	check
	finds 1 'fail gpu.fabric gpu2'
	says 'bandwidth is degraded' repair degraded
}

unstart() { sed -i 's/96.00.11.00.01/??.??.??.??.??/' "$NODE"/proc/driver/nvidia/gpus/*/information; }

@test "in a confidential machine no GPU is started before nvidia-persistenced has done so" {
	configure "gpu.cuda_library = $NODE/libcuda.so.1"
	cp "$STAND_IN" "$NODE/libcuda.so.1"
	cp "$NODE/dev/kmsg" "$BATS_TEST_TMPDIR/kmsg"
	unstart
	for sign in 'sim log "Memory Encryption Features active: Intel TDX" 6' \
		'sim log "AMD Memory Encryption Features active: SEV SEV-ES" 6' \
		"mkdir -p $NODE/sys/devices/platform/sev-guest"; do
		cp "$BATS_TEST_TMPDIR/kmsg" "$NODE/dev/kmsg" && eval "$sign"
		observe
		finds 3 'unknown gpu.lost gpu'{0..7}
		says nvidia-persistenced
		prolog 2 && nhc gpus
		same "$(opened)" ''
		rm -r "$STATE"
	done
	write run/nvidia-persistenced/socket ''
	check
	finds 0
}

@test "a GPU that has been started is read there, and one that has not on any other machine" {
	sim log 'Memory Encryption Features active: AMD SEV SEV-ES SEV-SNP' 6
	check
	finds 0
	sim reboot && sim wait 86400 && unstart
	sim log 'Memory Encryption Features active: AMD SME' 6
	sim log 'Memory Encryption Features active: Intel TDX' 14
	check
	finds 0
}
