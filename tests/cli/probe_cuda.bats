#!/usr/bin/env bats
# probe cuda, the full GPU test, on the product's kernels in the stand-in driver.
load ../lib/builtin

@test "every GPU is tested at once, and a link that is slow only when idle passes" {
	sim inject gpu-link-slow 2 && sim set 2 loaded_speed '32.0 GT/s PCIe'
	probe cuda
	finds 0
	same "$(report '.probe.gpus | map(del(.device, .pci)) | unique | length') $(contexts)" '1 8'
	same "$(report '.probe.gpus[0] | [.passed, .tflop_s, .memory_gb_s, .host_to_device_gb_s, .device_to_host_gb_s, .pcie_gt_s, .sms_tested, .memory_tested_mib, .formats] | join(" ")')" \
		'true 620 3000 55 55 32 4 3 FP32,FP64,tensor FP64,TF32,FP16,BF16,INT8'
}

@test "a stuck bit, a bad cell, slow memory, a slow GPU, a slow link and a slow upload are each named" {
	with_driver 'pci.gpu_speed = 32'
	sim inject load-sm-stuck-bit 0 '9 1 77 5' && sim inject load-memory-cell 1 && sim inject gpu-link-slow 2
	sim inject load-memory-slow 3 && sim inject load-gpu-slow 4 && sim set 6 upload_gb_s 10
	probe cuda
	finds 1 'fail probe.cuda gpu'{0,1,2,3,4,6}
	same "$(report '[.findings[].severity] | join(" ")')" 'broken broken degraded degraded degraded degraded'
	for text in 'computes a wrong answer in BF16 on SM 77' 'loses a memory pattern in 1 word, bit 3' \
		', under load' 'has slow memory: 1500 GB/s, and its peers 3000' \
		'is slow: it multiplies at 310 TFLOP/s, and its peers 620' 'takes 10.0 GB/s from the host, and its peers 55.0'; do
		contains "$(messages)" "$text"
	done
}

@test "an error, a hang and wrong numbers are named, and hide no other GPU's result" {
	only 5 'deadline.probe = 4'
	sim inject load-gpu-errs 0 && sim inject load-gpu-hangs 1
	sim inject load-gpu-miscalculates 2 && sim inject load-gpu-diverges 3
	probe cuda
	finds 1 'fail probe.cuda gpu'{0,1,2,3}
	same "$(report '[.probe.gpus[].ending] | join(" ")')" 'error hung wrong wrong ok'
	same "$(report '[.findings[].action] | join(" ")')" 'reset_gpu reboot repair repair'
}

@test "a fault stays through health runs, and only a pass clears it" {
	only 2
	sim inject load-gpu-slow 1
	probe cuda && observe_twice
	same "$(open_faults)" probe.cuda
	sim repair load-gpu-slow 1
	probe cuda
	same "$status $(open_faults)" '0 '
}

@test "one failed try does not count" {
	only 3
	sim inject load-gpu-slow 0 'once 10' && sim inject load-gpu-errs 1 'once errs'
	probe cuda
	finds 0 'warn probe.cuda gpu'{0,1}
	says 'passed at the second try, after: is slow'
}

@test "the same fault on all GPUs is unknown, whether or not they passed before" {
	only 2 'deadline.probe = 2'
	for history in none passed; do
		for fault in load-sm-stuck-bit load-memory-cell load-gpu-{errs,hangs,slow} load-memory-slow; do
			[[ $history$fault != none*slow ]] || continue
			on_first 2 "$fault"
			probe cuda
			finds 3 'unknown probe.cuda gpu'{0,1}
			says 'all GPUs show this'
			rm -r "$NODE"/load/0*
		done
		probe cuda
		finds 0
	done
}

@test "a GPU without peers is held to its own past, with the same driver and power limit" {
	only 1
	sim inject load-gpu-errs 0
	probe cuda
	finds 3 'unknown probe.cuda gpu0'
	sim repair load-gpu-errs 0 && probe cuda && sim inject load-gpu-errs 0
	probe cuda
	finds 1 'fail probe.cuda gpu0'
	sim repair load-gpu-errs 0 && sim inject load-gpu-slow 0 70
	for _ in 1 2; do
		probe cuda
		says 'at 434 TFLOP/s, and in earlier tests 620' repair
	done
	cp -a "$STATE" "$STATE.slow"
	sim set 0 power_limit_mw 400000
	probe cuda
	finds 0
	rm -r "$STATE" "$NODE"/nvml/*/power_limit_mw && mv "$STATE.slow" "$STATE"
	write nvml/version 999.1
	probe cuda
	finds 0
}

@test "a GPU with a lower power limit, or in a narrower slot, is not compared with the others" {
	only 4
	sim inject load-gpu-slow 0 && sim set 0 power_limit_mw 350000
	sim set 1 upload_gb_s 27
	for width in max current; do echo 8 >"$NODE/sys/bus/pci/devices/0000:23:00.0/../${width}_link_width"; done
	echo 8 >"$NODE/sys/bus/pci/devices/0000:23:00.0/current_link_width"
	probe cuda
	finds 0
}

@test "clocks, power, heat and corrected errors only warn; an uncorrectable error fails" {
	sim set 4 sm_clock 1000 && sim set 1 power_mw 200000 && sim set 2 temperature 80
	sim inject load-memory-ecc 3 && sim inject load-memory-ecc 0 ecc_uncorrected
	probe cuda
	finds 1 'fail probe.cuda gpu0' 'fail gpu.ecc gpu0' 'warn probe.cuda gpu'{1,2,3,4}
	says 'had uncorrectable ECC errors in the test: 1' repair broken
	contains "$(messages)" 'had corrected ECC errors in the test: 1'
	contains "$(messages)" 'runs under load at 1000 MHz, and its peers'
	contains "$(messages)" 'reaches 80 C under load, and its peers'
}

@test "a GPU from before Ampere gets the other module" {
	sim model 'Tesla T4' && only 2 && sim set all loaded_speed '8.0 GT/s PCIe'
	probe cuda
	finds 0
	same "$(report '.probe.gpus[0] | "\(.formats) \(.rate_format) \(.tflop_s)"')" 'FP32,FP64 FP32 60'
}

@test "an AMD node is tested through HIP, and says so when that is missing" {
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	sim inject load-gpu-slow 1 && sim inject load-sm-stuck-bit 6
	probe cuda
	finds 1 'fail probe.cuda gpu'{1,6}
	configure
	probe cuda
	finds 3 'unknown probe.cuda'
	says 'libamdhip64 is not installed; gpu.hip_library can name it'
}

@test "as root, a library that another user can replace is not loaded" {
	needs_root
	rm -r "$NODE" && sim create "$BUILDDIR/tests/sim/nvml.so" mi300x
	install -D -o 65534 "$NODE/libnvidia-ml.so.1" "$NODE/libamdhip64.so.6"
	configure "probe.environment = LD_LIBRARY_PATH=$NODE"
	probe cuda
	finds 3 'unknown probe.cuda'
	says libamdhip64.so.6
	[[ ! -e $NODE/load/runs ]]
	chown 0 "$NODE/libamdhip64.so.6"
	probe cuda
	finds 0
}

@test "--for burns for so long, catches a fault on the way, and sets no baseline" {
	only 2
	began=${EPOCHREALTIME/./}
	probe cuda --for 1s
	finds 0
	same "$(((${EPOCHREALTIME/./} - began) / 1000000 >= 1)) $(jq '[.gpu_tests[].best] | add' "$STATE/state.json")" '1 null'
	is_burning() { (($(contexts) == 4)); }
	{ wait_until 20 is_burning && sleep 0.5 && sim set 1 cuda_kernel 'error 719'; } 3>&- &
	probe cuda --for 3s
	finds 1 'fail probe.cuda gpu1'
	probe cuda --for 5 && refused 'like 10m'
	probe sweep --for 5s && refused --for
}
