EXTRA_DIST += tests/vm

.PHONY: check-vm
check-vm: all tests/sim/nvml.so
	$(srcdir)/tests/vm/fetch-kernel "$${VM_KERNEL:-vm-kernel}"
	@$(AM_TESTS_ENVIRONMENT) $(LOG_COMPILER) $(srcdir)/tests/vm/kernel.bats

# The suite is SLURM_SUITE, as for check-slurm.
SLURM_VM_FILES = tests/vm/slurm.bats tests/vm/slurm_run_in_job.bats tests/vm/slurm_cgroup_v1.bats

.PHONY: check-slurm-vm
check-slurm-vm: suite-plugin
	$(srcdir)/tests/vm/fetch-kernel "$${VM_KERNEL:-vm-kernel}"
	@$(suite_environment) cd $(srcdir) && tests/lib/run-tests 2 $(SLURM_VM_FILES)
