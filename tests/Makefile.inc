check_PROGRAMS = tests/cli/hiprtc tests/sim/hold tests/sim/nvml.so
tests_cli_hiprtc_LDADD = libcommon.a $(CORE_LIBS)
tests_sim_hold_CFLAGS = $(COMMON_CFLAGS) -fPIE
tests_sim_hold_LDADD =
ptx_sources = tests/sim/ptx.c tests/sim/ptx.h tests/sim/ptx_mma.c tests/sim/ptx_mma.h \
	tests/sim/ptx_parse.c tests/sim/ptx_program.h
tests_sim_nvml_so_SOURCES = tests/sim/cuda.c tests/sim/device.c tests/sim/device.h \
	tests/sim/gpu.c tests/sim/gpu.h tests/sim/hip.c tests/sim/kernels.c \
	tests/sim/knobs.c tests/sim/knobs.h tests/sim/nccl.c tests/sim/nvml.c \
	tests/sim/ptx_launch.c $(ptx_sources)
tests_sim_nvml_so_CFLAGS = $(COMMON_CFLAGS) -fPIC -fvisibility=hidden
tests_sim_nvml_so_LDFLAGS = -shared
tests_sim_nvml_so_LDADD =

# Of the makers' tools and the scripts. Sanitizers would find nothing of the product in them.
TOOL_TESTS = tests/cli/kernels.bats tests/cli/interpreted.bats tests/cli/nvml_abi.bats \
	tests/cli/quickstart.bats

# The slow ones first, so that a parallel run ends sooner.
BATS_TESTS = \
	$(SLURM_TESTS) \
	tests/network/integrations.bats \
	tests/network/metrics.bats \
	tests/network/tools.bats \
	tests/cli/sick_driver.bats \
	tests/cli/site_checks.bats \
	tests/cli/site_guards.bats \
	tests/cli/sessions.bats \
	$(TOOL_TESTS) \
	tests/cli/amd.bats \
	tests/cli/archive.bats \
	tests/cli/bad_config.bats \
	tests/cli/catalog.bats \
	tests/cli/chassis.bats \
	tests/cli/collect.bats \
	tests/cli/config.bats \
	tests/cli/config_command.bats \
	tests/cli/controls.bats \
	tests/cli/counters.bats \
	tests/cli/cuda.bats \
	tests/cli/ethernet.bats \
	tests/cli/explain.bats \
	tests/cli/explain_amd.bats \
	tests/cli/explain_benchmarks.bats \
	tests/cli/explain_fabric.bats \
	tests/cli/explain_fabric_health.bats \
	tests/cli/explain_host.bats \
	tests/cli/explain_jobs.bats \
	tests/cli/explain_nvidia.bats \
	tests/cli/explain_pasted.bats \
	tests/cli/field_tables.bats \
	tests/cli/fleet_history.bats \
	tests/cli/fleet_probe.bats \
	tests/cli/fleet_report.bats \
	tests/cli/fleet_status.bats \
	tests/cli/gpu.bats \
	tests/cli/gpus.bats \
	tests/cli/hangs.bats \
	tests/cli/host.bats \
	tests/cli/import_agrees.bats \
	tests/cli/import_nhc.bats \
	tests/cli/kernel.bats \
	tests/cli/kernel_platforms.bats \
	tests/cli/lasting.bats \
	tests/cli/limits.bats \
	tests/cli/links.bats \
	tests/cli/live.bats \
	tests/cli/look_alikes.bats \
	tests/cli/manners.bats \
	tests/cli/mishaps.bats \
	tests/cli/models.bats \
	tests/cli/pause.bats \
	tests/cli/platforms.bats \
	tests/cli/probe_builtin.bats \
	tests/cli/probe_cuda.bats \
	tests/cli/probe_devices.bats \
	tests/cli/probe_nccl.bats \
	tests/cli/probe_sweep.bats \
	tests/cli/records.bats \
	tests/cli/samples.bats \
	tests/cli/sim.bats \
	tests/cli/site.bats \
	tests/cli/snapshot.bats \
	tests/cli/state.bats \
	tests/cli/topology.bats \
	tests/cli/usage.bats \
	tests/cli/user_text.bats \
	tests/cli/user_xids.bats \
	tests/cli/watch.bats \
	tests/cli/wording.bats \
	tests/cli/worker.bats

# Each is built from the source file of its name.
UNIT_TESTS = \
	tests/unit/command.t \
	tests/unit/facts_json.t \
	tests/unit/hit.t \
	tests/unit/job_gres.t \
	tests/unit/load.t \
	tests/unit/path_walk.t \
	tests/unit/policy.t \
	tests/unit/ptx.t \
	tests/unit/search.t \
	tests/unit/sel.t \
	tests/unit/sequences.t \
	tests/unit/tables.t \
	tests/unit/text.t \
	tests/unit/topology.t
tests_unit_ptx_t_SOURCES = tests/unit/ptx.c $(ptx_sources)
tests_unit_sequences_t_SOURCES = tests/unit/sequences.c tests/unit/world.c tests/unit/world.h
tests_unit_sequences_t_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=survey_read,--wrap=command_run \
	-Wl,--wrap=deadline_sleep_until,--wrap=fsync,--wrap=log_error,--wrap=log_notice
LDADD = libcommon.a $(CORE_LIBS) $(CMOCKA_LIBS)
AM_CPPFLAGS += $(CMOCKA_CFLAGS)

TESTS = $(BATS_TESTS)
if HAVE_CMOCKA
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
else
check-local:
	@echo 'SKIP: the unit tests, as cmocka was not found'
endif

CLEANFILES += tests/slots/*
AM_TESTS_ENVIRONMENT = export SRCDIR='$(abs_top_srcdir)' BUILDDIR='$(abs_top_builddir)';
LOG_COMPILER = $(srcdir)/tests/lib/run-test
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh

EXTRA_DIST += \
	$(BATS_TESTS) \
	$(LONG_TESTS) \
	tests/cli/cuda_abi.c \
	tests/cli/history-v1.json \
	tests/cli/job-v1.json \
	tests/cli/nccl_abi.c \
	tests/cli/nvml_abi.c \
	tests/cli/state-v1.json \
	tests/cli/state-v2.json \
	tests/demo \
	tests/lib \
	tests/network/alerts.yml \
	tests/network/webhook \
	tests/sim/amd.sh \
	tests/sim/faults.sh \
	tests/sim/hardware.sh \
	tests/sim/host.sh \
	tests/sim/load.sh \
	tests/sim/models.sh \
	tests/sim/platforms.sh \
	tests/sim/simnode \
	tests/sim/tools \
	tests/unit/unit.h

# These take long, or need a quiet machine; the latter come last.
LONG_TESTS = tests/slurm/install.bats tests/kit/kit.bats tests/kit/loads.bats \
	$(SLURM_LAST_TESTS) tests/cli/burst.bats

.PHONY: check-long
check-long: all tests/sim/nvml.so tests/sim/hold
	@$(AM_TESTS_ENVIRONMENT) cd $(srcdir) && tests/lib/run-tests 3 $(LONG_TESTS)

.PHONY: demo
demo: all tests/sim/nvml.so
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/lib/isolate $(srcdir)/tests/demo

EXTRA_PROGRAMS = tests/bench/floor tests/fuzz/fuzzer
tests_bench_floor_LDADD = libcommon.a $(CORE_LIBS)
EXTRA_DIST += tests/bench/controller tests/bench/events.sh tests/bench/fleet-status tests/bench/logs.sh \
	tests/bench/peers.sh tests/bench/response tests/bench/run
CLEANFILES += $(EXTRA_PROGRAMS)

# After `all`, whose own make would build libcommon.a at the same time.
.PHONY: bench test-programs
test-programs: all tests/sim/nvml.so
	@$(MAKE) $(AM_MAKEFLAGS) tests/bench/floor

bench: test-programs nvidia/550.so
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/bench/run

tests_fuzz_fuzzer_SOURCES = tests/fuzz/fuzz.h tests/fuzz/main.c tests/fuzz/targets.c \
	nhc/fleet/history_jobs.c nhc/fleet/history_json.c nhc/fleet/history_parts.c \
	nhc/fleet/members.c nhc/fleet/remarks.c nhc/fleet/reports.c nhc/fleet/summary.c
tests_fuzz_fuzzer_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
tests_fuzz_fuzzer_LDADD = libcommon.a $(CORE_LIBS) $(CLI_LIBS)
EXTRA_DIST += tests/fuzz/run tests/fuzz/seeds

# libFuzzer needs clang, and so a build of its own.
.PHONY: fuzzer fuzz
fuzzer:
	test -f fuzz/Makefile || { $(MKDIR_P) fuzz && cd fuzz && $(abs_top_srcdir)/configure --quiet \
		--without-slurm --enable-sanitizers CC=clang CFLAGS='-O1 -g -fsanitize=fuzzer-no-link'; }
	$(MAKE) -C fuzz install_paths.h && $(MAKE) -C fuzz tests/fuzz/fuzzer

fuzz: all tests/sim/nvml.so fuzzer
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/fuzz/run fuzz/tests/fuzz/fuzzer

EXTRA_DIST += tests/slurm/soak.bats

.PHONY: soak
soak: all tests/sim/nvml.so
	@$(AM_TESTS_ENVIRONMENT) $(LOG_COMPILER) $(srcdir)/tests/slurm/soak.bats

EXTRA_DIST += tests/packages

.PHONY: check-packages
check-packages: all tests/sim/nvml.so deb rpm
	@$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/packages/overlay \
		$(LOG_COMPILER) $(srcdir)/tests/packages/install.bats

include tests/slurm/Makefile.inc
include tests/vm/Makefile.inc
include tests/nvml/Makefile.inc
