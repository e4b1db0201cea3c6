EXTRA_DIST += tests/vm

.PHONY: check-vm
check-vm: all tests/sim/nvml.so
	$(srcdir)/tests/vm/fetch-kernel "$${VM_KERNEL:-vm-kernel}"
	@$(AM_TESTS_ENVIRONMENT) $(LOG_COMPILER) $(srcdir)/tests/vm/kernel.bats
