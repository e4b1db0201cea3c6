#!/usr/bin/env bats
# The simulated node itself.
load ../lib/node

@test "every fault shows when it is injected, and not after its repair" {
	learn
	sim set 3 utilization 100
	# A replaced GPU is no fault, and the others that are left out have files of their own.
	for fault in $("$SRCDIR/tests/sim/simnode" faults | grep -vx 'gpu-replaced\|gpu-hang\|gpu-stuck\|amd-.*\|platform-.*\|cuda-.*\|load-.*\|unowned-memory'); do
		sim inject "$fault" 3
		check
		[[ $(report .status) != ok ]] || same "$fault is not seen" seen
		sim repair "$fault" 3
		sim set 3 utilization 100
		# Some repairs are a reboot, after which the counters need new baselines.
		observe
		same "$fault: $(report .status)" "$fault: ok"
	done
}
