# NVIDIA's real library over a stand-in for the kernel's driver. NVIDIA_RELEASES holds a folder for
# each release, and may be shared between builds.
NVIDIA_RELEASES = $(abs_top_builddir)/nvidia/releases
driver_sources = tests/nvml/controls.c tests/nvml/driver.c tests/nvml/interpose.c \
	tests/sim/device.c tests/sim/knobs.c
drivers = nvidia/470.so nvidia/535.so nvidia/550.so

EXTRA_DIST += tests/nvml tests/slurm/real_nvml.bats

# The real library has the stand-in's own name, so it is asked for by its path: the linker takes
# that from an empty library.
$(drivers): $(driver_sources) tests/nvml/driver.h tests/sim/device.h tests/sim/knobs.h
	$(AM_V_GEN)release=$$(basename $@ .so) && real='$(NVIDIA_RELEASES)'/$$release && \
	$(srcdir)/tests/nvml/fetch-release "$$real" "$$release" && $(MKDIR_P) nvidia && \
	$(CC) -shared -Wl,-soname,"$$real/libnvidia-ml.so" -o $@.empty -x c /dev/null && \
	sources= && for file in $(driver_sources); do sources="$$sources $(srcdir)/$$file"; done && \
	$(CC) $(AM_CPPFLAGS) -isystem "$$real/include" -DREAL_LIBRARY="\"$$real/libnvidia-ml.so\"" \
		-DRELEASE="\"$$release.0\"" \
		$(COMMON_CFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -shared \
		-o $@ $$sources -Wl,--no-as-needed $@.empty && rm $@.empty

.PHONY: check-nvml check-nvml-470 check-nvml-535 check-nvml-550 check-nvml-slurm clean-nvidia
check-nvml: check-nvml-535 check-nvml-550 check-nvml-470 check-nvml-slurm

NVML_FILES = tests/cli/sessions.bats tests/nvml/library.bats tests/nvml/kit.bats
run_on_release = $(AM_TESTS_ENVIRONMENT) cd $(srcdir) && NVIDIA_RELEASES='$(NVIDIA_RELEASES)' \
	NVIDIA_RELEASE=$$(echo $@ | tr -dc 0-9) tests/lib/run-tests 3

check-nvml-535 check-nvml-550: test-programs $(drivers)
	@$(run_on_release) $(NVML_FILES)

check-nvml-470: test-programs $(drivers)
	@$(run_on_release) tests/nvml/470.bats

check-nvml-slurm: suite-plugin $(drivers)
	@$(suite_environment) cd $(srcdir) && tests/slurm/with-root "$$SUITE_ROOT" \
		tests/lib/run-tests 1 tests/slurm/real_nvml.bats

distclean-local: clean-nvidia
clean-nvidia:
	rm -rf nvidia
